"""The evidence along a stretch, cut down to what a drawing can show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.data.repeats import Repeats
from marlow.evidence.marks import PROTEIN_CHAINS, SPLICED, TRACK, Marks
from marlow.evidence.sources import GenomeEvidence

#: Bases of related genomes that are held at once.
_PIECE = 1_000_000
_NONE = Marks.of()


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
class Match:
    """An aligned protein, or a copy of a repeat."""

    name: str
    pieces: Sequence[Interval]


@dataclass(frozen=True)
class Lane:
    """One source of evidence along a locus."""

    name: str
    unit: str
    #: Means over the drawing's bins, and the value that fills the lane.
    profile: list[float]
    top: float
    #: The most frequent ones.
    junctions: Sequence[Junction] = ()
    #: The best proteins, or the longest repeats.
    matches: Sequence[Match] = ()


class Bounds(NamedTuple):
    """How much a drawing holds."""

    #: Of the bins of its profiles, from its start to its end.
    edges: NDArray[np.intp]
    #: These part it into cells, each of which has so many of the following.
    cuts: NDArray[np.intp]
    junctions: int
    proteins: int
    repeats: int


class Lanes:
    """A genome's evidence and repeats, from which the lanes of any stretch are made."""

    def __init__(
        self, genome: Mapping[str, bytes], evidence: GenomeEvidence, repeats: Repeats | None = None
    ) -> None:
        self._genome, self._evidence, self._repeats = genome, evidence, repeats or Repeats()
        self._tracks = sorted(evidence.sources("tracks"))
        self._copies: tuple[str | None, Marks] = None, _NONE

    def along(self, seqid: str, bounds: Bounds, introns: set[Interval]) -> list[Lane]:
        """`introns` are the genes'. Their junctions do not count against the bounds."""
        return [
            *self._marks(seqid, bounds, introns),
            *self._species(seqid, bounds.edges),
            *self._repeated(seqid, bounds),
        ]

    def _marks(self, seqid: str, bounds: Bounds, introns: set[Interval]) -> Iterator[Lane]:
        channels, edges = self._evidence.marks.get(seqid, {}), bounds.edges

        def marks(channel: str, *, once_each: bool = False) -> Marks:
            found = channels.get(channel, _NONE).overlapping(edges[0], edges[-1])
            return replace(found, value=np.ones_like(found.value)) if once_each else found

        for kind, (exon_channel, intron_channel) in SPLICED.items():
            if kind in self._evidence.kinds:
                # A protein's value is its identity, where a transcript's is a count.
                once = kind == "proteins"
                depth = _mean_depth(marks(exon_channel, once_each=once), edges)
                junctions = _junctions(marks(intron_channel, once_each=once), bounds, introns)
                matches = _proteins(marks(PROTEIN_CHAINS), bounds) if once else []
                yield Lane(kind.title(), "depth", depth, max(depth), junctions, matches)
        for name in self._tracks:
            values = _mean_depth(marks(TRACK + name), edges)
            yield Lane(name, "value", values, max(values))

    def _species(self, seqid: str, edges: NDArray[np.intp]) -> Iterator[Lane]:
        projection, end = self._evidence.projection, int(edges[-1])
        if not projection or not projection.covers(seqid):
            return
        same_before = np.zeros((len(projection.species), len(edges)))
        for at in range(edges[0], end, _PIECE):
            ours = np.frombuffer(self._genome[seqid][at : min(at + _PIECE, end)].upper(), np.uint8)
            rows = projection.informants(seqid, at, at + len(ours))
            for counts, bases in zip(same_before, rows.bases if rows else (), strict=True):
                same = np.frombuffer(b"ACGT???", np.uint8)[bases] == ours
                counts += np.searchsorted(np.flatnonzero(same), edges - at)
        for species, counts in zip(projection.species, same_before, strict=True):
            yield Lane(species, "% identity", _means(100 * counts, edges), 100)

    def _repeated(self, seqid: str, bounds: Bounds) -> Iterator[Lane]:
        if (table := self._repeats.copies.get(seqid)) is None or not len(table):
            return
        if self._copies[0] != seqid:
            self._copies = seqid, Marks.of(table["start"], table["end"], value=table["family"])
        near = self._copies[1].overlapping(bounds.edges[0], bounds.edges[-1])
        # Each copy counts from where those before it end, so no base counts twice.
        reach = np.maximum.accumulate(np.r_[0, near.end])
        covered = Marks.of(np.maximum(near.start, reach[:-1]), reach[1:], value=100)
        best = near[_best(near, near.end - near.start, bounds.cuts, bounds.repeats)]
        families = (self._repeats.families[int(each)] for each in best.value.tolist())
        matches = [
            Match(f"{family.kind}, {family.name}", [span])
            for family, span in zip(families, _spans(best), strict=True)
        ]
        yield Lane("Repeats", "% of bases", _mean_depth(covered, bounds.edges), 100, (), matches)


def edges_of(corners: NDArray[np.intp], bins: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each stretch between two corners is cut into so many equal bins."""
    before = np.concatenate([[0], bins.cumsum()])
    edges: NDArray[np.intp] = (
        np.interp(np.arange(before[-1] + 1), before, corners).round().astype(np.intp)
    )
    return edges


def _spans(marks: Marks) -> list[Interval]:
    return list(zip(marks.start.tolist(), marks.end.tolist(), strict=True))


def _best(marks: Marks, merit: NDArray[Any], cuts: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    """The rows of those with the most merit in each cell, cell by cell and the best first."""
    cells = np.searchsorted(cuts, (marks.start + marks.end) // 2)
    order = np.lexsort((-merit, cells))
    ranks = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[ranks < most]


def _junctions(marks: Marks, bounds: Bounds, introns: set[Interval]) -> list[Junction]:
    if not len(marks):
        return []
    marks = marks[np.lexsort((marks.end, marks.start))]
    firsts = np.flatnonzero(np.diff(marks.start, prepend=-1) | np.diff(marks.end, prepend=-1))
    marks = replace(marks[firsts], value=np.add.reduceat(marks.value, firsts))
    predicted = np.array([span in introns for span in _spans(marks)])
    others = marks[~predicted]
    others = others[_best(others, others.value, bounds.cuts, bounds.junctions)]
    found = [
        Junction(start, end, round(count), each is not others)
        for each in (marks[predicted], others)
        for (start, end), count in zip(_spans(each), each.value.tolist(), strict=True)
    ]
    return sorted(found, key=lambda each: -each.count)


def _proteins(marks: Marks, bounds: Bounds) -> list[Match]:
    best = marks[_best(marks, marks.value, bounds.cuts, bounds.proteins)]
    chains = () if best.whole is None else best.whole
    return [Match(chain.name, chain.exons) for chain in chains]


def _mean_depth(marks: Marks, edges: NDArray[np.intp]) -> list[float]:
    """In a time that grows with the marks and the bins, not with the bases."""
    if not len(marks):
        return [0.0] * (len(edges) - 1)
    places = np.concatenate([marks.start, marks.end]).clip(edges[0], edges[-1]) - edges[0]
    steps = np.concatenate([marks.value, -marks.value], dtype=float)
    edges = edges - edges[0]
    passed = np.searchsorted(edges, places)
    depth = np.bincount(passed, steps, len(edges)).cumsum()
    return _means(depth * edges - np.bincount(passed, steps * places, len(edges)).cumsum(), edges)


def _means(sums_before: NDArray[Any], edges: NDArray[np.intp]) -> list[float]:
    """Each bin's, to three digits."""
    means = np.abs(np.diff(sums_before) / np.diff(edges)).round(6)
    scale = 10 ** (2 - np.floor(np.log10(np.where(means > 0, means, 1))))
    return list(((means * scale).round() / scale).round(6).tolist())
