"""Finding the faults in coding genes for which NCBI's table2asn rejects a submission."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from marlow.data import genetic_code as codes
from marlow.data.annotation import Annotation, Interval, Transcript, along, hull, joined
from marlow.data.cds_exceptions import Edited, Recoded
from marlow.data.sequences import SHORTEST_GAP, UNKNOWN_GAP
from marlow.formats.annotation.circular import twice_around
from marlow.formats.annotation.exception_tags import SHORTEST_INTRON, causes_of
from marlow.formats.annotation.insdc_words import EXCEPTIONS, OTHER_PROTEIN
from marlow.formats.annotation.reading import (
    collection_paused,
    name_of,
    read_stated,
    require_genes,
)
from marlow.formats.annotation.settling import stated_transcript, stop_after
from marlow.formats.annotation.stated_cds import StatedCds
from marlow.formats.files import FilePath
from marlow.formats.genomes import GenomeSource, genome_sequences, path_of
from marlow.formats.overwriting import refuse_overwrite
from marlow.formats.rows import spreadsheet_text
from marlow_kernels.cds_pieces import phases, short_gaps

SHORTEST_PROTEIN = 4
_UNKNOWN_GAP = re.compile(rb"(?<!N)N{%d}(?!N)" % UNKNOWN_GAP)
#: A rule and its detail.
_Findings = Iterator[tuple[str, str]]


class Fault(NamedTuple):
    """One reason to reject a transcript."""

    seqid: str
    transcript: str
    #: Such as "inner-stop"; docs/reference/submission.md lists them.
    rule: str
    detail: str

    def as_row(self) -> str:
        """Tab-separated, with the user's IDs kept as text."""
        return "\t".join(map(spreadsheet_text, self))


@collection_paused()
def validate(
    genome: GenomeSource, annotation: FilePath | Annotation, *, genetic_code: int = 1
) -> list[Fault]:
    """The faults of an annotation's coding genes. `genetic_code` is for those that state none."""
    refuse_overwrite([], [path_of(genome), path_of(annotation)])
    codes.genetic_code(genetic_code)
    sequences = genome_sequences(genome)
    stated = read_stated(annotation, sequences, genetic_code)
    require_genes(stated, name_of(annotation, "the annotation"))
    return faults_of(stated, sequences, genetic_code)


def faults_of(
    stated: list[StatedCds], genome: Mapping[str, bytes], genetic_code: int
) -> list[Fault]:
    sequences = twice_around(genome, stated)
    lists_codons = {cds.source for cds in stated if cds.start_codon or cds.stop_codon}
    faults = []
    earlier: dict[object, StatedCds] = {}
    for cds in sorted(stated, key=lambda cds: (cds.seqid, cds.pieces, cds.id)):
        letters, table = sequences.get(cds.seqid), cds.table or genetic_code
        found = *_faults(cds, letters, table, cds.source in lists_codons), *_repeats(cds, earlier)
        faults += [Fault(cds.seqid, cds.id, *fault) for fault in found]
    return faults


def _repeats(cds: StatedCds, earlier: dict[object, StatedCds]) -> _Findings:
    """What this CDS has in common with an earlier one, and may not. Adds it to `earlier`."""
    twin = earlier.setdefault((cds.seqid, cds.strand, *cds.pieces), cds)
    isoforms = cds.gene == twin.gene and (cds.gene or cds.exons != twin.exons)
    if twin is not cds and not isoforms:
        yield "duplicate-gene", f"has the same CDS as {twin.id}"
    if cds.reused_id and earlier.setdefault(("id", cds.reused_id), cds) is not cds:
        yield "reused-id", f"another gene is also called {cds.reused_id}"
    if cds.locus_tag and not cds.trans:
        first = earlier.setdefault(("locus tag", cds.locus_tag), cds)
        if first.seqid == cds.seqid and first.gene != cds.gene:
            yield "reused-id", f"has the locus tag of {first.id}, {cds.locus_tag}"


def _faults(cds: StatedCds, letters: bytes | None, table: int, lists_codons: bool) -> _Findings:
    if letters is None:
        yield "unknown-sequence", "the genome has no such sequence"
        return
    transcript = stated_transcript(cds)
    first, last = hull([*transcript.cds, *cds.exons])
    if last > len(letters):
        yield "past-the-end", f"ends at {last}, but the sequence at {cds.circle or len(letters)}"
        return
    if letters.find(b"N", first, last) >= 0 or letters.find(b"n", first, last) >= 0:
        yield from _gap_faults(transcript, cds.exons, letters)
    exceptions = {each.cause for each in cds.exceptions if each.cause}
    for text in sorted(exceptions.difference(EXCEPTIONS)):
        yield "unknown-exception", f"submissions may not have the exception '{text}'"
    if cds.mixes_strands and not cds.reused_id:
        yield (
            "mixed-strands",
            "its rows lie on both strands, and it is not said to be trans-spliced",
        )
    if cds.pseudo or (cds.trans and not cds.trans.pieces):
        return
    if not causes_of(transcript):
        yield from _intron_faults(cds, transcript)
    if not cds.trans:
        yield from _parent_faults(cds, SHORTEST_INTRON if exceptions else 1)
    edits = [each for each in transcript.excepted(Edited) if each.cause in OTHER_PROTEIN]
    for rule, detail in _coding_faults(cds, transcript, letters, table, lists_codons):
        if not edits:
            yield rule, detail
        elif not edits[0].protein and rule in ("missing-start", "inner-stop"):
            yield rule, f"{detail}; the exception needs its protein to be submitted too"


def _gap_faults(transcript: Transcript, exons: list[Interval], letters: bytes) -> _Findings:
    spans = [*transcript.cds, *exons]
    for place in sorted({p for start, end in spans for p in (start, end - 1)}):
        around = letters[max(place - SHORTEST_GAP + 1, 0) : place + SHORTEST_GAP]
        if b"N" * SHORTEST_GAP in around.upper():  # Any such run covers the middle base.
            yield "ends-in-gap", f"an exon begins or ends in a gap, at {place + 1}"
    for start, end in transcript.cds:
        gap = _UNKNOWN_GAP.search(letters[start:end].upper())
        if gap and gap.start() > 0 and gap.end() < end - start:
            yield "crosses-gap", f"crosses a gap of unknown length at {start + gap.start() + 1}"


def _intron_faults(cds: StatedCds, transcript: Transcript) -> _Findings:
    introns = set(short_gaps(cds.pieces, SHORTEST_INTRON))
    for pieces in transcript.cds, cds.exons:
        introns.update(gap for gap in short_gaps(pieces, SHORTEST_INTRON) if gap[0] != gap[1])
    for start, end in sorted(introns):
        if end < start:
            yield "overlapping-exons", f"one begins at {end + 1}, before another ends at {start}"
        elif not start == end == cds.circle:
            yield "short-intron", f"{end - start} bases between {start} and {end + 1}"


def _parent_faults(cds: StatedCds, slip: int) -> _Findings:
    """A frameshift parts the CDS within an exon, by fewer bases than `slip`."""
    left, right = cds.pieces[0][0], cds.pieces[-1][1]
    for kind, spans in ("mRNA", cds.mrnas), ("gene", cds.gene_spans):
        if spans and not any(start <= left and right <= end for start, end in spans):
            yield f"outside-{kind.lower()}", f"the CDS reaches past its {kind}"
            return
    if cds.exons and not cds.shares_exons:
        coding = [(max(a, left), min(b, right)) for a, b in cds.exons if a < right and left < b]
        if joined(coding, slip) != joined(cds.pieces, slip):
            yield "outside-mrna", "the CDS does not follow the exons of its mRNA"


def _coding_faults(
    cds: StatedCds, transcript: Transcript, letters: bytes, table: int, lists_codons: bool
) -> _Findings:
    bases = codes.coding_sequence(letters, cds.strand, transcript)
    edge5, edge3 = _at_edges(cds, transcript, letters)
    # GTF has no attribute for a partial end: it leaves out the codon's row.
    open5 = transcript.partial5 or (lists_codons and not cds.start_codon)
    starts = bases[:3].decode() in codes.start_codons(table)
    open5 = open5 or (edge5 and not starts)
    phase = cds.phase if open5 else 0
    needed = phases(cds.trans.pieces if cds.trans else along(cds.pieces, cds.strand), phase)
    rights = [right for _, right in sorted(needed)]
    for piece, given, right in zip(cds.pieces, cds.piece_phases, rights, strict=False):
        if given not in (right, -1):
            yield "bad-phase", f"the CDS at {piece[0] + 1} has phase {given}, and needs {right}"

    transcript = replace(transcript, phase=phase) if phase != transcript.phase else transcript
    residues = codes.residues_of(bases, cds.strand, transcript, table, cds.circle)
    bases = bases[phase:]
    spare = max(len(bases) - 3 * len(residues), 0)  # The poly(A) tail may complete a stop.
    for each in transcript.excepted(Recoded):
        if (at := codes.codon_number(each, cds.strand, transcript, cds.circle)) is None:
            yield "bad-transl-except", f"no codon of the CDS lies at {each.codon[0][0] + 1}"
        starts = starts or at == 0
    stops = not spare and residues.endswith("*")
    protein = residues[:-1] if stops else residues
    stop_follows = not (stops or spare or cds.stop_codon) and stop_after(cds, letters, table)
    open3 = transcript.partial3 or (not stops and (edge3 or (lists_codons and not cds.stop_codon)))

    if not open5 and not starts:
        yield "missing-start", f"begins with {bases[:3].decode()}, and is not marked partial"
    if "*" in protein:
        first = protein.index("*") + 1
        yield "inner-stop", f"{protein.count('*')} in all, the first at codon {first}"
    if not (open3 or stops or stop_follows):
        ending = "within a codon" if spare else f"with {bases[-3:].decode()}"
        yield "missing-stop", f"ends {ending}, and is not marked partial"
    if transcript.partial3 and stops:
        yield "partial-with-stop", "ends with a stop codon, yet is marked partial there"
    if not (open5 or open3) and len(protein) < SHORTEST_PROTEIN:
        yield "short-protein", f"has only {len(protein)} residues"
    if 2 * protein.count("X") > len(residues):
        yield "mostly-unknown", f"{protein.count('X')} of {len(protein)} residues are X"


def _at_edges(cds: StatedCds, transcript: Transcript, letters: bytes) -> tuple[bool, bool]:
    """Whether the 5' end, and the 3' end, touch an end of the sequence or a gap.

    table2asn makes such an end partial if it lacks its codon, whatever the attributes say.
    """
    start, end = transcript.cds[0][0], transcript.cds[-1][1]
    gap = b"N" * SHORTEST_GAP
    left = (start == 0 and not cds.circle) or letters[
        max(start - SHORTEST_GAP, 0) : start
    ].upper() == gap
    right = end == len(letters) or letters[end : end + SHORTEST_GAP].upper() == gap
    return (left, right) if cds.strand == "+" else (right, left)
