"""Finding the faults in coding genes for which NCBI's table2asn rejects a submission."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from marlow.formats.annotation import read_stated, stated_transcript
from marlow.formats.fasta import read_genome
from marlow.formats.files import FilePath
from marlow.formats.gff3_output import phases
from marlow.formats.overwriting import refuse_overwrite
from marlow.formats.rows import spreadsheet_text
from marlow.formats.sequence_names import require_shared_names
from marlow.formats.stated_cds import StatedCds
from marlow.genes import genetic_code as codes

SHORTEST_INTRON = 10
#: Fewer Ns in a row are unknown bases, not a gap in the assembly.
SHORTEST_GAP = 10


class Fault(NamedTuple):
    """One reason to reject a transcript."""

    seqid: str
    transcript: str
    #: Such as "inner-stop"; docs/pipelines.md lists them.
    rule: str
    detail: str

    def as_row(self) -> str:
        """Tab-separated, with the user's IDs kept as text."""
        return "\t".join(map(spreadsheet_text, self))


def validate(genome: FilePath, annotation: FilePath, *, genetic_code: int = 1) -> list[Fault]:
    """The faults of an annotation's coding genes, taken as written: nothing is mended first."""
    refuse_overwrite([], [genome, annotation])
    codes.genetic_code(genetic_code)
    sequences = dict(read_genome(genome))
    stated = read_stated(annotation, sequences)
    require_shared_names(str(annotation), {cds.seqid for cds in stated}, "the genome", sequences)
    lists_codons = {cds.source for cds in stated if cds.start_codon or cds.stop_codon}
    faults = []
    for cds in sorted(stated, key=lambda cds: (cds.seqid, cds.pieces, cds.id)):
        found = _faults(cds, sequences.get(cds.seqid), genetic_code, cds.source in lists_codons)
        faults += [Fault(cds.seqid, cds.id, *fault) for fault in found]
    return faults


def _faults(
    cds: StatedCds, letters: bytes | None, table: int, lists_codons: bool
) -> Iterator[tuple[str, str]]:
    if letters is None:
        yield "unknown-sequence", "the genome has no such sequence"
        return
    transcript = stated_transcript(cds)
    edges = sorted({p for start, end in [*transcript.cds, *cds.exons] for p in (start, end - 1)})
    if edges[-1] >= len(letters):
        yield "past-the-end", f"ends at {edges[-1] + 1}, but the sequence at {len(letters)}"
        return
    for place in edges:
        around = letters[max(place - SHORTEST_GAP + 1, 0) : place + SHORTEST_GAP]
        if b"N" * SHORTEST_GAP in around.upper():  # Any such run covers the middle base.
            yield "ends-in-gap", f"an exon begins or ends in a gap, at {place + 1}"
    if cds.flaw:
        return  # A pseudogene or a stated exception need not translate.
    introns = {(a[1], b[0]) for pieces in (transcript.cds, cds.exons) for a, b in pairwise(pieces)}
    for start, end in sorted(introns):
        if start != end and end - start < SHORTEST_INTRON:
            yield "short-intron", f"{end - start} bases between {start} and {end + 1}"

    # GTF has no attribute for a partial end: it leaves out the codon's row.
    open5 = transcript.partial5 or (lists_codons and not cds.start_codon)
    open3 = transcript.partial3 or (lists_codons and not cds.stop_codon)
    phase = cds.phase if open5 else 0
    for piece, right in zip(cds.pieces, phases(cds.pieces, cds.strand, phase), strict=True):
        if (given := cds.piece_phases.get(piece, right)) != right:
            yield "bad-phase", f"the CDS at {piece[0] + 1} has phase {given}, and needs {right}"
    bases = codes.coding_sequence(letters, cds.strand, transcript)[phase:]
    yield from _translation_faults(bases, table, open5, open3)


def _translation_faults(
    bases: bytes, table: int, open5: bool, open3: bool
) -> Iterator[tuple[str, str]]:
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    residues, spare = codes.genetic_code(table).translate(bases), len(bases) % 3
    if not open5 and bases[:3].decode() not in tables[table].start_codons:
        yield "missing-start", f"begins with {bases[:3].decode()}, and is not marked partial"
    if "*" in (inner := residues if spare else residues[:-1]):
        yield "inner-stop", f"{inner.count('*')} in all, the first at codon {inner.index('*') + 1}"
    if not open3 and (spare or not residues.endswith("*")):
        ending = "within a codon" if spare else f"with {bases[-3:].decode()}"
        yield "missing-stop", f"ends {ending}, and is not marked partial"
