"""Reading genes from any annotation format, so that every dialect gives the same genes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sized
from dataclasses import replace
from itertools import chain, pairwise, repeat
from typing import Literal

from marlow.data import genetic_code as codes
from marlow.data.annotation import Annotation, Gene, Interval, Transcript
from marlow.data.genetic_code import GeneticCode, coding_sequence, protein
from marlow.errors import MarlowError, file_error
from marlow.formats.annotation.circular import rewind, twice_around, unroll
from marlow.formats.annotation.genbank import read_flat_file
from marlow.formats.annotation.gff import read_gff
from marlow.formats.annotation.reused_ids import split_genes, split_transcripts
from marlow.formats.annotation.stated_cds import StatedCds
from marlow.formats.files import FilePath, read_lines
from marlow.formats.sequence_names import require_shared_names, some_names

#: The flaw of every gene on a sequence where most genes do not translate.
MISFIT = "annotation does not fit the sequence"
_GENES_TO_JUDGE_FIT = 5
# A shorter gap in a CDS is an annotator's way to step over a frameshift.
_SHORTEST_INTRON = 4
#: The longest known has 137,000 bases.
LONGEST_CDS = 10_000_000

log = logging.getLogger(__name__)


def read_annotation(
    path: FilePath, genome: Mapping[str, bytes] | None = None, genetic_code: int = 1
) -> Annotation:
    """The genes of a GFF3, GTF, GenBank or EMBL file."""
    return Annotation(read_genes(path, genome, genetic_code), genetic_code=genetic_code)


def read_genes(
    path: FilePath, genome: Mapping[str, bytes] | None = None, genetic_code: int = 1
) -> list[Gene]:
    """The protein-coding genes of a GFF3, GTF, GenBank or EMBL file, by sequence and start.

    With the genome, the sequence settles phases, partial ends and stop codons that the file leaves
    out without a row for them. `genetic_code` is for the genes that state no `transl_table`.
    """
    genome = genome or {}
    return settled_genes(read_stated(path, genome, genetic_code), path, genome, genetic_code)


def coding_genes(
    annotation: FilePath | Annotation, genome: Mapping[str, bytes], genetic_code: int
) -> list[Gene]:
    """The protein-coding genes of an annotation or of its file."""
    if isinstance(annotation, Annotation):
        return annotation.coding()
    return read_genes(annotation, genome, genetic_code)


def name_of(annotation: FilePath | Annotation | None, role: str) -> str:
    """For messages: its file, or else its role."""
    return role if isinstance(annotation, Annotation) else str(annotation)


def settled_genes(
    stated: list[StatedCds], path: FilePath, genome: Mapping[str, bytes], table: int
) -> list[Gene]:
    """The genes that `read_stated` found in this file. `table` is for those that state no code."""
    genome = twice_around(genome, stated)
    _find_missing_genes(stated)
    _report_reused_ids(stated, path)
    _add_implied_stops(stated, genome, table)

    lists_starts = {cds.source for cds in stated if cds.start_codon}
    lists_stops = {cds.source for cds in stated if cds.stop_codon}
    loci: dict[tuple[str, str, Literal["+", "-"]], list[tuple[Transcript, str | None]]] = {}
    tables = {}
    for cds in stated:
        transcript = stated_transcript(cds)
        if cds.seqid in genome:
            code = codes.genetic_code(cds.table or table)
            transcript = _settle_ends(transcript, cds.strand, genome[cds.seqid], code)
        else:
            transcript = replace(
                transcript,
                partial5=transcript.partial5
                or bool(transcript.phase)
                or (cds.source in lists_starts and not cds.start_codon),
                partial3=transcript.partial3 or (cds.source in lists_stops and not cds.stop_codon),
            )
        flaw = cds.flaw or _flaw(transcript, genome.get(cds.seqid), cds.circle)
        if cds.table:
            tables[cds.gene, cds.seqid, cds.strand] = cds.table
        loci.setdefault((cds.gene, cds.seqid, cds.strand), []).append((transcript, flaw))

    genes = []
    for locus, isoforms in loci.items():
        transcripts, flaws = zip(*sorted(isoforms, key=lambda pair: pair[0].id), strict=True)
        genes.append(Gene(*locus, transcripts, flaws[0] if all(flaws) else None, tables.get(locus)))
    genes.sort(key=lambda gene: (gene.seqid, gene.span, gene.strand, gene.id))
    return _flag_misfits(genes, genome, table, path)


def read_stated(path: FilePath, genome: Mapping[str, bytes], table: int) -> list[StatedCds]:
    """The coding sequences as the file has them: namesakes are told apart, nothing is mended."""
    codes.genetic_code(table)
    stated = _parse(path, genome)
    require_shared_names(str(path), {cds.seqid for cds in stated}, "the genome", genome)
    for cds in stated:
        if cds.table is not None and cds.seqid in genome:
            try:
                codes.genetic_code(cds.table)
            except MarlowError as error:
                raise file_error(path, None, f"the transl_table of '{cds.id}': {error}") from None
        if cds.circle and cds.seqid in genome:
            cds.circle = len(genome[cds.seqid])
        unroll(cds)
    stated = split_transcripts(stated, twice_around(genome, stated), table)
    for cds in stated:
        rewind(cds)
    if reused := split_genes(stated) | {cds.reused_id for cds in stated if cds.reused_id}:
        log.warning("%s: IDs used at several loci, kept apart: %s", path, some_names(reused))
    return stated


def require_genes(found: Sized, path: FilePath) -> None:
    """Refuse a file in which no gene was read: any verdict on it would mislead."""
    if not len(found):
        raise file_error(path, None, "holds no CDS, so no coding gene was read from it")


def _parse(path: FilePath, genome: Mapping[str, bytes]) -> list[StatedCds]:
    lines = read_lines(path)
    blanks, first = next(((n, line) for n, line in enumerate(lines) if line.strip()), (0, ""))
    if not first:
        raise file_error(path, None, "is empty")
    lines = chain(repeat("\n", blanks), [first], lines)
    if first.startswith(("LOCUS ", "ID   ")):
        layout: Literal["genbank", "embl"] = "genbank" if first[0] == "L" else "embl"
        stated = read_flat_file("".join(lines), layout, path, genome)
    else:
        stated = list(read_gff(lines, path, genome))
    for cds in stated:
        if sum(end - start for start, end in cds.pieces + cds.stop_codon) > LONGEST_CDS:
            raise file_error(path, None, f"the CDS of '{cds.id}' has over {LONGEST_CDS:,} bases")
    return stated


def _find_missing_genes(stated: list[StatedCds]) -> None:
    """A transcript with no gene joins one that it shares a coding exon with, or founds its own."""
    owners: dict[tuple[str, str, Interval], str] = {}
    for cds in sorted(stated, key=lambda cds: (not cds.gene, cds.pieces[0], cds.id)):
        exons = [(cds.seqid, cds.strand, piece) for piece in cds.pieces]
        cds.gene = cds.gene or next((owners[exon] for exon in exons if exon in owners), cds.id)
        owners.update(dict.fromkeys(exons, cds.gene))


def _report_reused_ids(stated: list[StatedCds], path: FilePath) -> None:
    places = {(name, cds.seqid) for cds in stated for name in (cds.id, cds.gene)}
    if reused := [name for name, n in Counter(name for name, _ in places).items() if n > 1]:
        log.warning("%s: IDs used on several sequences, kept apart: %s", path, some_names(reused))


def _add_implied_stops(stated: list[StatedCds], genome: Mapping[str, bytes], table: int) -> None:
    """Find the stop codons of sources that neither count them in the CDS nor give them rows.

    A source is judged as a whole, since a partial CDS may be followed by a stop by chance.
    """
    votes: Counter[str] = Counter()
    followed_by_stop = []
    for cds in stated:
        if (letters := genome.get(cds.seqid)) is None:
            continue
        code, following = codes.genetic_code(cds.table or table), next_codon(cds)
        bases = coding_sequence(letters, cds.strand, Transcript("", tuple(cds.pieces)))
        after = coding_sequence(letters, cds.strand, Transcript("", tuple(following)))
        if code.translate(bases[-3:]) == "*":
            votes[cds.source] -= 1
        elif code.translate(after) == "*":
            votes[cds.source] += 1
            followed_by_stop.append((cds, following))
    for cds, following in followed_by_stop:
        open3 = cds.open_right if cds.strand == "+" else cds.open_left
        if votes[cds.source] > 0 and not cds.stop_codon and not open3:
            cds.stop_codon = following


def next_codon(cds: StatedCds) -> list[Interval]:
    """The three bases after the CDS: along its exons where they reach that far, else unspliced."""
    if cds.strand == "+":
        end = cds.pieces[-1][1]
        places = [p for a, b in cds.exons for p in range(max(a, end), b)[:3]][:3]
        unspliced = end, end + 3
    else:
        start = cds.pieces[0][0]
        places = [p for a, b in cds.exons for p in range(a, min(b, start))[-3:]][-3:]
        unspliced = max(0, start - 3), start
    return [(place, place + 1) for place in places] if len(places) == 3 else [unspliced]


def stated_transcript(cds: StatedCds) -> Transcript:
    """Join the stop codon to the CDS, be it inside it, beside it or in exons of its own."""
    left, right = cds.pieces[0][0], cds.pieces[-1][1]
    if cds.strand == "+":
        stop = [(max(start, right), end) for start, end in cds.stop_codon if end > right]
        partial5, partial3 = cds.open_left, cds.open_right
    else:
        stop = [(start, min(end, left)) for start, end in cds.stop_codon if start < left]
        partial5, partial3 = cds.open_right, cds.open_left
    pieces: list[Interval] = []
    for start, end in sorted(cds.pieces + stop):
        if pieces and pieces[-1][1] == start:
            start = pieces.pop()[0]
        pieces.append((start, end))
    phase = 0 if cds.start_codon else cds.phase
    stated = cds.piece_probabilities
    by_exon = tuple(stated[piece] for piece in pieces) if stated.keys() >= set(pieces) else ()
    return Transcript(cds.id, tuple(pieces), phase, partial5, partial3, cds.probability, by_exon)


def _settle_ends(
    transcript: Transcript, strand: str, letters: bytes, code: GeneticCode
) -> Transcript:
    """Take the phase and the partial ends from the sequence, since files often get them wrong."""
    bases = coding_sequence(letters, strand, transcript)
    starts = bases.startswith(b"ATG") and not transcript.partial5
    frames = [code.translate(bases[phase:]) for phase in range(3)]
    open_frames = [phase for phase in range(3) if "*" not in frames[phase][:-1]]
    stopping = [p for p in range(3) if (len(bases) - p) % 3 == 0 and frames[p].endswith("*")]
    if starts and 0 in open_frames and 0 in stopping:
        phase = 0
    elif transcript.phase in open_frames or not open_frames:
        phase = transcript.phase
    else:
        phase = max(open_frames, key=lambda p: p in stopping)
    # A frameshifted CDS has no open frame, yet it may be whole.
    stops = phase in stopping if open_frames else code.translate(bases[-3:]) == "*"
    partial3 = transcript.partial3 or not stops
    return replace(transcript, phase=phase, partial5=bool(phase) or not starts, partial3=partial3)


def _flaw(transcript: Transcript, letters: bytes | None, circle: int) -> str | None:
    if letters is not None and transcript.cds[-1][1] > len(letters):
        return "past the end of the sequence"
    if circle and transcript.cds[-1][1] > circle:
        return "crosses the origin"
    if any(right[0] - left[1] < _SHORTEST_INTRON for left, right in pairwise(transcript.cds)):
        return "frameshifted"
    return None


def _flag_misfits(
    genes: list[Gene], genome: Mapping[str, bytes], table: int, path: FilePath
) -> list[Gene]:
    """Mark the genes of sequences whose annotation seems made for another assembly."""
    broken: dict[str, list[bool]] = defaultdict(list)
    for gene in genes:
        if gene.seqid in genome and not gene.flaw:
            code = codes.genetic_code(gene.genetic_code or table)
            # A CDS that is off by a base or two has an open frame, but neither start nor stop.
            broken[gene.seqid].append(
                all(
                    (t.partial5 and t.partial3)
                    or "*" in protein(genome[gene.seqid], gene.strand, t, code)
                    for t in gene.transcripts
                )
            )
    misfits = {
        seqid
        for seqid, verdicts in broken.items()
        if len(verdicts) >= _GENES_TO_JUDGE_FIT and sum(verdicts) > len(verdicts) / 2
    }
    if misfits:
        log.warning(
            "%s: most genes on %s do not translate; is this annotation for another version of the "
            "genome, or for another genetic code?",
            path,
            some_names(misfits),
        )
    return [replace(gene, flaw=MISFIT) if gene.seqid in misfits else gene for gene in genes]
