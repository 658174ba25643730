"""What the drawing of a locus shows: its genes, and a lane for each source of evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Interval, between
from marlow.evidence import marks as channels
from marlow.evidence.marks import SPLICED, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.report.charts import round_ticks
from marlow.report.locus_choice import Place

_BINS = 300
_MOST_JUNCTIONS, _MOST_ISOFORMS = 150, 8


@dataclass(frozen=True)
class Junction:
    """An intron of the evidence."""

    start: int
    end: int
    #: How many alignments have it.
    count: int
    #: Whether a predicted gene has it too.
    predicted: bool


@dataclass(frozen=True)
class Lane:
    """One source of evidence along a locus."""

    name: str
    unit: str
    #: Means over equal bins, and the value that fills the lane.
    profile: list[float]
    top: float
    #: The most frequent ones.
    junctions: Sequence[Junction] = ()


@dataclass(frozen=True)
class Shape:
    """One isoform or RNA. Those that overlap are in different rows."""

    label: str
    strand: str
    row: int
    start: int
    end: int
    #: With their probabilities.
    coding: list[tuple[int, int, float]]
    untranslated: Sequence[Interval]


@dataclass(frozen=True)
class LocusDrawing:
    """Places are zero-based and half-open, but for the `ticks` of the scale."""

    title: str
    seqid: str
    start: int
    end: int
    ticks: list[int]
    genes: list[Gene]
    lanes: list[Lane]
    shapes: Sequence[Shape] = ()


def draw_locus(
    place: Place, genes: Sequence[Gene], genome: Mapping[str, bytes], evidence: GenomeEvidence
) -> LocusDrawing:
    title, seqid, start, end = place
    shown = [g for g in genes if g.seqid == seqid and g.extent[0] < end and start < g.extent[1]]
    ticks = round_ticks(start, end)
    introns = {
        intron for gene in shown for each in gene.transcripts for intron in between(each.exons)
    }
    lanes = [*_mark_lanes(place, evidence, introns), *_species_lanes(place, genome, evidence)]
    return LocusDrawing(title, seqid, start, end, ticks, shown, lanes, list(_shapes(shown)))


def _shapes(genes: Sequence[Gene]) -> Iterator[Shape]:
    """Each gene takes the highest rows that are free for all its isoforms."""
    ends: list[int] = []
    for gene in sorted(genes, key=lambda each: each.extent):
        isoforms = gene.transcripts[:_MOST_ISOFORMS]
        row = 0
        while any(end > gene.extent[0] for end in ends[row : row + len(isoforms)]):
            row += 1
        ends[row : row + len(isoforms)] = [gene.extent[1]] * len(isoforms)
        for i, each in enumerate(isoforms):
            label = (each.id if i else gene.id) + ("" if each.cds else f", {gene.type_of(each)}")
            label += "" if each.probability is None else f", p = {each.probability:.2f}"
            chances = each.exon_probabilities or [1.0] * len(each.cds)
            coding = [(a, b, p) for (a, b), p in zip(each.cds, chances, strict=True)]
            yield Shape(label, gene.strand, row + i, *each.extent, coding, each.untranslated)


def _mark_lanes(place: Place, evidence: GenomeEvidence, introns: set[Interval]) -> Iterator[Lane]:
    _, seqid, start, end = place

    def marks(channel: str) -> Marks:
        every = evidence.marks.get(seqid, {}).get(channel, Marks.of())
        return every[(every.start < end) & (every.end > start)]

    def lane(name: str, unit: str, found: Marks, junctions: Sequence[Junction] = ()) -> Lane:
        profile = _binned(np.abs(found.shifted(-start).depth(end - start)))
        return Lane(name, unit, profile, max(profile), junctions)

    def counted(kind: str, channel: str) -> Marks:
        """A protein's value is its identity, where a transcript's is a count."""
        found = marks(channel)
        return Marks.of(found.start, found.end) if kind == "proteins" else found

    for kind, (exon_channel, intron_channel) in SPLICED.items():
        if kind in evidence.kinds:
            junctions = _junctions(counted(kind, intron_channel), introns)
            yield lane(kind.title(), "depth", counted(kind, exon_channel), junctions)
    for name in sorted(evidence.sources("tracks")):
        yield lane(name, "value", marks(channels.TRACK + name))


def _junctions(marks: Marks, introns: set[Interval]) -> list[Junction]:
    spans, which = np.unique(np.c_[marks.start, marks.end], axis=0, return_inverse=True)
    counts = np.bincount(which.ravel(), marks.value)
    return [
        Junction(start, end, round(float(counts[row])), (start, end) in introns)
        for row in np.argsort(-counts, kind="stable")[:_MOST_JUNCTIONS]
        for start, end in [spans[row].tolist()]
    ]


def _species_lanes(
    place: Place, genome: Mapping[str, bytes], evidence: GenomeEvidence
) -> Iterator[Lane]:
    _, seqid, start, end = place
    if rows := evidence.local(seqid, start, end).informants:
        ours = np.frombuffer(genome[seqid][start:end].upper(), np.uint8)
        for species, bases in zip(rows.species, rows.bases, strict=True):
            same = np.frombuffer(b"ACGT???", np.uint8)[bases] == ours
            yield Lane(species, "% identity", _binned(100.0 * same), 100)


def _binned(values: NDArray[Any]) -> list[float]:
    edges = np.linspace(0, len(values), min(_BINS, len(values)) + 1).round().astype(int)
    means = np.add.reduceat(values, edges[:-1], dtype=float) / np.diff(edges)
    return [float(f"{mean:.3g}") for mean in means]
