"""From files of transcripts, proteins and tracks to the marks on each sequence."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import TypeAlias, TypeVar

import numpy as np

from marlow.data.annotation import Interval, joined
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import reverse_complement
from marlow.errors import file_error
from marlow.evidence.kinds import EvidenceFiles
from marlow.evidence.marks import (
    PROTEIN_BREAKS,
    PROTEIN_CHAINS,
    PROTEIN_EXONS,
    PROTEIN_INTRONS,
    PROTEIN_STARTS,
    PROTEIN_STOPS,
    TRACK,
    Chain,
    Marks,
)
from marlow.evidence.other_genes import gene_parts
from marlow.evidence.pileup import Library, Pileup
from marlow.evidence.pooling import Source
from marlow.formats.evidence.miniprot import ProteinAlignment, read_miniprot
from marlow.formats.evidence.spliced import Spliced
from marlow.formats.evidence.tracks import TrackRow, read_track
from marlow.formats.evidence.transcripts import read_transcripts
from marlow.formats.files import FilePath
from marlow.formats.sequence_names import require_shared_names, some_names

log = logging.getLogger(__name__)

Record = TypeVar("Record", Spliced, ProteinAlignment, TrackRow)
#: Sequence, channel, span, strand, value, and GFF's phase.
_Mark: TypeAlias = tuple[str, str, Interval, int, float, int]


def read_sources(files: EvidenceFiles, genome: Mapping[str, bytes], table: int) -> list[Source]:
    """A source for each file, and another for the gene models in a file of transcripts."""
    readers: dict[str, Callable[..., Iterator[Source]]] = {
        "transcripts": partial(_transcripts, table=table),
        "proteins": partial(_proteins, table=table),
        "genes": _genes,
        "tracks": _track,
    }
    return [
        source
        for kind, read in readers.items()
        for name, path in files.named(kind)
        for source in read(name, path, genome)
    ]


def _transcripts(
    name: str, path: FilePath, genome: Mapping[str, bytes], table: int
) -> Iterator[Source]:
    libraries: dict[bool, Library] = defaultdict(Library)
    pileups: dict[bool, dict[str, Pileup]] = defaultdict(dict)
    lengths = {seqid: len(letters) for seqid, letters in genome.items()}
    for each in _on_genome(read_transcripts(path, lengths), _transcript_spans, path, genome):
        if each.seqid not in (alike := pileups[each.predicted]):
            alike[each.seqid] = Pileup(
                genome[each.seqid], libraries[each.predicted], genetic_code(table)
            )
        alike[each.seqid].add(each)
    for predicted, alike in sorted(pileups.items()):
        # Each pileup is let go as soon as it has become marks.
        marks = {seqid: found for seqid in list(alike) if (found := alike.pop(seqid).marks())}
        yield Source(str(path), "transcripts", marks, predicted)


def _tabled(listed: Iterable[_Mark]) -> dict[str, dict[str, Marks]]:
    columns: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
    for seqid, channel, (start, end), strand, value, phase in listed:
        if start < end:
            columns[seqid, channel].extend((start, end, strand, value, -phase % 3))
    marks: dict[str, dict[str, Marks]] = {}
    for (seqid, channel), numbers in columns.items():
        table = np.frombuffer(numbers).reshape(-1, 5).T
        # Sorted in full, so that the order of a file's rows cannot matter.
        marks.setdefault(seqid, {})[channel] = Marks.of(*table[:, np.lexsort(table[::-1])])
    return marks


def _on_genome(
    records: Iterable[Record],
    spans: Callable[[Record], Iterable[Interval]],
    path: FilePath,
    genome: Mapping[str, bytes],
) -> Iterator[Record]:
    """The records on the genome's sequences. A file made for another genome is refused."""
    names: set[str] = set()
    elsewhere: set[str] = set()
    any_usable = False
    for record in records:
        names.add(seqid := record.seqid)
        if not (end := max(map(itemgetter(1), spans(record)), default=0)):
            continue
        if seqid not in genome:
            elsewhere.add(seqid)
            continue
        if end > len(genome[seqid]):
            raise file_error(
                path,
                record.line,
                f"reaches base {end} of '{seqid}', but the genome's '{seqid}' has "
                f"{len(genome[seqid])} bases; was it made for another assembly?",
            )
        any_usable = True
        yield record
    require_shared_names(str(path), names, "the genome", genome.keys())
    if elsewhere:
        log.info("%s: left out, as not in the genome: %s", path, some_names(elsewhere))
    if not any_usable:
        log.warning("%s: holds no usable evidence on this genome", path)


def _transcript_spans(alignment: Spliced) -> Iterable[Interval]:
    return alignment.exons or alignment.introns


def _protein_spans(alignment: ProteinAlignment) -> Iterable[Interval]:
    return [alignment.stop_codon or (0, 0), *(exon.span for exon in alignment.exons)]


def _proteins(
    name: str, path: FilePath, genome: Mapping[str, bytes], table: int
) -> Iterator[Source]:
    chains: dict[str, list[Chain]] = defaultdict(list)

    def parts() -> Iterator[_Mark]:
        for each in _on_genome(read_miniprot(path, table), _protein_spans, path, genome):
            own = list(_protein_parts(each, genome[each.seqid], table))
            if own:
                chains[each.seqid].append(_protein_chain(each, {c: span for c, span, _ in own}))
            yield from ((each.seqid, c, span, each.strand, each.identity, p) for c, span, p in own)

    marks = _tabled(parts())
    for seqid in marks:
        marks[seqid][PROTEIN_CHAINS] = Marks.of_chains(chains[seqid])
    yield Source(str(path), "proteins", marks)


def _protein_chain(alignment: ProteinAlignment, ends: Mapping[str, Interval]) -> Chain:
    """With its stop codon. `first` and `last` are the residues before its two ends."""
    stop = [ends[PROTEIN_STOPS]] if PROTEIN_STOPS in ends else []
    traits = {
        "has_start": PROTEIN_STARTS in ends,
        "has_stop": bool(stop),
        "first": alignment.residues[0],
        "last": alignment.residues[1],
        "length": alignment.length,
    }
    exons = joined([*(exon.span for exon in alignment.exons), *stop])
    return Chain(tuple(exons), alignment.strand, alignment.identity, alignment.protein, traits)


def _protein_parts(
    alignment: ProteinAlignment, letters: bytes, table: int
) -> Iterator[tuple[str, Interval, int]]:
    exons, strand = alignment.exons, alignment.strand
    if not exons:
        return
    for exon in exons:
        if not exon.frameshifted:  # No one frame is right for all of such an exon.
            yield PROTEIN_EXONS, exon.span, exon.phase
    for left, right in pairwise(exons):
        start, end = left.span[1], right.span[0]
        yield PROTEIN_INTRONS if end - start > LONGEST_BREAK else PROTEIN_BREAKS, (start, end), 0
    first, last = (exons[0], exons[-1])[::strand]
    if alignment.from_first_residue:
        yield PROTEIN_STARTS, _end_codon(first.span, left=strand > 0), 0
    if alignment.stop_codon:
        yield PROTEIN_STOPS, alignment.stop_codon, 0
    elif last.has_stop:
        # A protein that ends in `*` has it aligned like a residue, and gets no stop_codon row.
        start, end = _end_codon(last.span, left=strand < 0)
        codon = letters[start:end] if strand > 0 else reverse_complement(letters[start:end])
        if genetic_code(table).is_stop(codon):
            yield PROTEIN_STOPS, (start, end), 0


def _end_codon(exon: Interval, *, left: bool) -> Interval:
    """Empty if an intron splits it."""
    start, end = exon
    if end - start < 3:
        return start, start
    return (start, start + 3) if left else (end - 3, end)


def _genes(name: str, path: FilePath, genome: Mapping[str, bytes]) -> Iterator[Source]:
    from marlow.formats.annotation.reading import read_annotation

    genes = list(read_annotation(path, genome).coding())
    if not genes:
        cause = "has no coding genes; transcripts without a CDS belong to --transcripts"
        raise file_error(path, None, cause)
    rows = (Spliced(None, gene.seqid, [gene.span]) for gene in genes)
    used = {row.seqid for row in _on_genome(rows, _transcript_spans, path, genome)}
    marks = (
        (gene.seqid, channel, span, 1 if gene.strand == "+" else -1, 1.0, phase)
        for gene in genes
        if gene.seqid in used and gene.biotype != "pseudogene"
        for channel, span, phase in gene_parts(gene)
    )
    # A mark counts once, however many isoforms have it.
    yield Source(str(path), "genes", _tabled(dict.fromkeys(marks)))


def _track(name: str, path: FilePath, genome: Mapping[str, bytes]) -> Iterator[Source]:
    marks = (
        (row.seqid, TRACK + name, span, row.strand, row.value, row.phase or 0)
        for row in _on_genome(read_track(path), lambda row: row.spans, path, genome)
        for span in row.spans
    )
    yield Source(str(path), "tracks", _tabled(marks))
