"""UTRs: from each end of a CDS, along the commoner junctions, to where coverage ends."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Interval
from marlow.evidence.marks import Marks

#: A UTR ends where coverage falls below this share of that just inside the CDS.
FADED = 0.1
#: Coverage that has fallen to this share and then rises as many times is the next transcript's.
VALLEY = 0.5
#: The most bases in a 5' and a 3' UTR; coverage that goes on is taken not to be this gene's.
LONGEST = {5: 1500, 3: 5000}
#: Where coverage does not show the end: the usual length, and the most of the way to the next gene.
USUAL, SHARE_OF_GAP = {5: 150, 3: 250}, {5: 0.4, 3: 0.55}
_INSIDE = 50


@dataclass(frozen=True)
class Reads:
    """The transcripts that may be on one strand of a sequence."""

    coverage: Marks
    junctions: Marks


def with_utrs(gene: Gene, reads: Reads, room: Interval, bounded: tuple[bool, bool]) -> Gene:
    """For the ends that have none yet, inside `room`. `bounded` says which ends a gene sets."""
    known: dict[tuple[int, int], list[Interval]] = {}
    isoforms = []
    for each in gene.transcripts:
        pieces: list[Interval] = []
        for side, exon in enumerate((each.cds[0], each.cds[-1])):
            end = 5 if bool(side) == (gene.strand == "-") else 3
            if each.partial5 if end == 5 else each.partial3:
                continue
            if own := each.utrs("+")[side]:
                pieces += own
                continue
            if (key := (side, exon[side])) not in known:
                known[key] = _utr(reads, exon, side, room[side], end, bounded[side])
            pieces += known[key]
        isoforms.append(replace(each, untranslated=tuple(pieces)))
    return replace(gene, transcripts=tuple(isoforms))


def apart(left: Gene, right: Gene) -> tuple[Gene, Gene]:
    """Two neighbours, with what their UTRs share cut in the middle."""
    start, end = right.extent[0], left.extent[1]
    if end <= start:
        return left, right
    middle = min(max((start + end) // 2, left.span[1]), right.span[0])
    return _cut(left, 0, middle), _cut(right, middle, right.extent[1])


def _cut(gene: Gene, left: int, right: int) -> Gene:
    isoforms = []
    for each in gene.transcripts:
        pieces = ((max(start, left), min(end, right)) for start, end in each.untranslated)
        isoforms.append(replace(each, untranslated=tuple(x for x in pieces if x[0] < x[1])))
    return replace(gene, transcripts=tuple(isoforms))


def _utr(
    reads: Reads, exon: Interval, side: int, limit: int, end: int, bounded: bool
) -> list[Interval]:
    """To the left of a terminal exon if `side` is 0, and else to its right."""
    inside = min(_INSIDE, exon[1] - exon[0])
    left, right = (exon[1] - inside, limit) if side else (limit, exon[0] + inside)
    if right - left <= inside or not (coverage := reads.coverage.within(left, right)):
        return []
    depth, junctions = coverage.depth(right - left), reads.junctions.within(left, right)
    if side:
        return [(left + a, left + b) for a, b in _walk(depth, junctions, inside, end, bounded)]
    pieces = _walk(depth[::-1], junctions.mirrored(right - left), inside, end, bounded)
    return [(right - b, right - a) for a, b in reversed(pieces)]


def _walk(
    depth: NDArray[np.float32], junctions: Marks, at: int, end: int, bounded: bool
) -> list[Interval]:
    """Rightwards from `at`, before which lies the CDS."""
    floor = max(FADED * float(depth[:at].mean()), 1e-3)
    junctions = junctions[(junctions.start >= at) & (junctions.end < len(depth))]
    # Reads run a few bases into an intron, so the unspliced ones are counted further in.
    unspliced = depth[np.minimum(junctions.start + 8, junctions.end - 1)]
    junctions = junctions[
        (junctions.value >= np.maximum(unspliced, floor)) & (depth[junctions.end] >= floor)
    ]
    if depth[at - 1] < floor:
        return []
    pieces: list[Interval] = []
    allowed = LONGEST[end]
    while True:
        ahead = depth[at : at + allowed]
        length = _covered(ahead, floor)
        onward = junctions[
            (junctions.start >= at + bool(pieces)) & (junctions.start <= at + length)
        ]
        if not onward or len(ahead) == onward.start[0] - at:
            break
        rivals = onward[onward.start < onward.end.min()]
        best = int(rivals.value.argmax())
        pieces.append((at, int(rivals.start[best])))
        allowed, at = allowed - (pieces[-1][1] - at), int(rivals.end[best])
    if length == len(ahead) and (bounded or length == allowed):
        length = min(USUAL[end], length, int(np.ceil(SHARE_OF_GAP[end] * (len(depth) - at))))
    return [(start, stop) for start, stop in [*pieces, (at, at + length)] if start < stop]


def _covered(depth: NDArray[np.float32], floor: float) -> int:
    """How far it goes before it fades, or reaches the bottom of a valley."""
    length = int(np.append(depth < floor, True).argmax())
    depth = depth[:length]
    lowest = np.minimum.accumulate(depth)
    # A step of an alignment or two is no valley, however shallow the coverage.
    risen = (VALLEY * depth >= lowest + 1) & (lowest <= VALLEY * depth[:1])
    return int(depth[: risen.argmax()].argmin()) if risen.any() else length
