"""A family's hit, and its shape: pieces, introns and ends."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.data.sequences import SHORTEST_GAP, UNKNOWN, other_strand
from marlow.rna.homology.families import Family

Positions: TypeAlias = NDArray[np.intp]

#: Pieces of a long RNA are joined over so many bases: the R1 elements in insects' 28S have 5,300.
LONGEST_INSERT = 6000
#: A long RNA is drawn out to its profile's ends if it stops within so many columns of them.
FRAYED = 30
#: An insert is an intron if the bases around it, once joined, have this share of the consensus.
#: Elsewhere it may as well be an expansion segment, so only a long one is worth a note.
SHORTEST_INTRON, CONSERVED, NOTABLE_INSERT = 50, 0.85, 150
#: An alignment is trusted where so many columns in a row differ in one base at most.
_ANCHOR = 12
#: What a last exon that is too short for the search needs, in bits: chance gives about 13.
_EXON_BITS = 24
#: Pieces that follow each other may share so many columns.
_OVERLAP = 100
_GAP = re.compile(rb"[NnXx-]{%d}" % SHORTEST_GAP)
_CONTIG = re.compile(rb"[^NnXx-]+(?:[NnXx-]{1,%d}[^NnXx-]+)*" % (SHORTEST_GAP - 1))


@dataclass(frozen=True)
class Hit:
    family: Family
    seqid: str
    exons: tuple[Interval, ...]
    strand: Literal["+", "-"]
    score: float
    #: The columns of the model that it covers.
    columns: Interval
    #: Shape (2, pairs), from 5' to 3': the columns that have a base, and where those bases are.
    aligned: Positions = field(compare=False)
    #: The bases in long inserts that are not known to be introns.
    inserted: int = 0
    #: Whether a gap or the sequence's end cuts off its 5' end, and its 3' end.
    cut: tuple[bool, ...] = (False, False)

    @property
    def start(self) -> int:
        return self.exons[0][0]

    @property
    def end(self) -> int:
        return self.exons[-1][1]

    @property
    def step(self) -> int:
        return 1 if self.strand == "+" else -1

    @property
    def missing(self) -> tuple[int, ...]:
        """The model's columns before it, and after it."""
        return self.columns[0], self.family.columns - self.columns[1]

    def moved(self, move: Callable[[Positions], Positions]) -> "Hit":
        """`move` maps the boundaries between bases, and may mirror them."""
        edges = move(np.ravel(self.exons))
        is_mirrored = int(edges[0] > edges[-1])
        aligned = np.array([self.aligned[0], move(self.aligned[1]) - is_mirrored])
        strand: Literal["+", "-"] = "+" if (self.strand == "+") != is_mirrored else "-"
        return replace(self, exons=_spans(sorted(edges.tolist())), strand=strand, aligned=aligned)

    def between(self, start: int, end: int) -> Iterator["Hit"]:
        """Cut back, or drawn out, with a column for each base; if any exon lies there."""
        if not (edges := [x for a, b in self.exons if a < end and start < b for x in (a, b)]):
            return
        edges[0] = start if edges[0] == self.start else max(edges[0], start)
        edges[-1] = end if edges[-1] == self.end else min(edges[-1], end)
        five, three = (self.start - edges[0], edges[-1] - self.end)[:: self.step]
        columns = np.clip([self.columns[0] - five, self.columns[1] + three], 0, self.family.columns)
        yield replace(self, exons=_spans(edges), columns=(int(columns[0]), int(columns[1])))


def _spans(edges: list[int]) -> tuple[Interval, ...]:
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def chained(hits: list[Hit]) -> list[Hit]:
    """Pieces that follow each other in both the genome and the profile, made one."""
    chains: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.seqid, hit.strand, hit.start)):
        if chains and ((last := chains[-1]).seqid, last.strand) == (hit.seqid, hit.strand):
            five, three = (last, hit)[:: hit.step]
            skipped = three.columns[0] - five.columns[1]
            if skipped > -_OVERLAP and hit.start - last.end - skipped < LONGEST_INSERT:
                chains[-1] = replace(
                    last,
                    exons=((last.start, max(last.end, hit.end)),),
                    score=last.score + hit.score,
                    columns=(five.columns[0], three.columns[1]),
                    aligned=np.hstack([five.aligned, three.aligned]),
                )
                continue
        chains.append(hit)
    return chains


def spliced(hit: Hit, codes: NDArray[np.uint8], bits: NDArray[np.float64]) -> Hit:
    """With its introns. `bits` are those of each base, known or not, in each column."""
    if hit.strand == "-":
        turned = spliced(hit.moved(lambda x: len(codes) - x), other_strand(codes), bits)
        return turned.moved(lambda x: len(codes) - x)
    hit = _with_short_exons(hit, codes, bits)
    (columns, places), consensus = hit.aligned, bits[:, :UNKNOWN].argmax(axis=1)
    is_run = (np.diff(columns) == 1) & (np.diff(places) == 1)
    faults = np.append(
        (codes[places] != consensus[columns])[:-1] + 2 * ~is_run, [0] + [2] * _ANCHOR
    )
    anchors = np.flatnonzero(sliding_window_view(faults, _ANCHOR).sum(axis=1) <= 1)
    columns, places, edges, inserted = columns[anchors], places[anchors], [hit.start], 0
    extras = np.diff(places - columns)
    for n in np.flatnonzero(extras >= SHORTEST_INTRON).tolist():
        extra, wanted = int(extras[n]), consensus[columns[n] : max(columns[n : n + 2]) + _ANCHOR]
        at = np.minimum(places[n] + np.arange(len(wanted)), len(codes) - 1 - extra)
        left, right = codes[at], codes[at + extra]
        same = np.cumsum(left == wanted) - np.cumsum(right == wanted) + np.sum(right == wanted)
        # A group I intron follows a U, and it ends with a G, as a spliceosomal one does.
        last = int(np.argmax(same + 0.3 * (left == 3) + 0.3 * (right == 2)))
        start = int(at[last]) + 1
        if np.count_nonzero(codes[start : start + extra] == UNKNOWN) >= SHORTEST_GAP:
            continue
        if same[last] >= CONSERVED * len(wanted) and edges[-1] < start < hit.end - extra:
            edges += [start, start + extra]
        elif extra >= NOTABLE_INSERT:
            inserted += extra
    return replace(hit, exons=_spans([*edges, hit.end]), inserted=inserted)


def _with_short_exons(hit: Hit, codes: NDArray[np.uint8], bits: NDArray[np.float64]) -> Hit:
    """Many fungi have an intron some 30 bases before the end of the 18S."""
    for is_last, count in enumerate(hit.missing):
        own = np.arange(len(bits) - count, len(bits)) if is_last else np.arange(count)
        start = hit.end if is_last else max(hit.start - LONGEST_INSERT // 2, 0)
        near = codes[start : start + LONGEST_INSERT // 2 if is_last else hit.start]
        if _ANCHOR <= count <= min(_OVERLAP, len(near)):
            scores = bits[own, sliding_window_view(near, count)].sum(axis=1)
            if scores.max() >= _EXON_BITS:
                start += int(scores.argmax())
                exon = replace(hit, exons=((start, start + count),), score=scores.max())
                aligned = np.array([own, own - own[0] + start])
                columns = int(own[0]), int(own[-1]) + 1
                [hit] = chained([hit, replace(exon, aligned=aligned, columns=columns)])
    return hit


def with_ends(hit: Hit, letters: bytes) -> Hit:
    """Drawn out to a gap or an end that cuts it, or else over what a profile has left frayed."""
    parts = [each.span() for each in _CONTIG.finditer(letters, hit.start, hit.end)]
    if not parts:
        return hit
    # A model aligns to a gap as well as to anything. Only a long RNA shows that it goes on.
    start, end = (parts[0][0], parts[-1][1]) if hit.family.by_profile else max(parts, key=np.ptp)
    [hit] = hit.between(start, end)
    before, after = hit.missing[:: hit.step]
    sides = (
        (before, letters[max(hit.start - before - SHORTEST_GAP, 0) : hit.start][::-1]),
        (after, letters[hit.end : hit.end + after + SHORTEST_GAP]),
    )
    more, cut = [], []
    for missing, beyond in sides:
        room = gap.start() if (gap := _GAP.search(beyond)) else len(beyond)
        cut.append(room < missing and room <= max(FRAYED, hit.family.columns // 10))
        more.append(room if cut[-1] else missing * (hit.family.by_profile and missing <= FRAYED))
    [hit] = hit.between(hit.start - more[0], hit.end + more[1])
    return replace(hit, cut=(*cut[:: hit.step],))
