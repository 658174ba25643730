"""Cutting a long region into windows that overlap, and joining their genes again."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from marlow.data.annotation import Gene, Interval, joined
from marlow.genes.lattice.request import Request

#: Bases in a window, for compact genes and for the longest.
SMALLEST_CHUNK, LARGEST_CHUNK = 250_000, 600_000


class Windows:
    """Two windows are joined at a place that both call intergenic.

    The best parse of the whole passes through it too, unless it hangs on sequence far away. Where
    there is none, the stretch between the nearest such places of each is decoded again.
    """

    def __init__(self, request: Request, longest_gene: int, size: int | None = None) -> None:
        self.request = request
        self._overlap = overlap = min(max(2 * longest_gene, 10_000), 200_000)
        size = max(size or min(max(20 * overlap, SMALLEST_CHUNK), LARGEST_CHUNK), 3 * overlap)
        count = max(1, -(-(request.bases - overlap) // (size - overlap)))
        starts = (request.start + i * (request.bases - overlap) // count for i in range(count + 1))
        self.windows = [request.part(start, end + overlap) for start, end in pairwise(starts)]
        self._settled: list[Gene] = []

    def take(self, found: Iterable[list[Gene]]) -> list[Interval]:
        """From each window's genes, the stretches that are still open."""
        parses = list(zip(self.windows, found, strict=True))
        stretches, done = [], self.request.start
        for (left, ours), (right, theirs) in pairwise(parses):
            middle, near = right.start + self._overlap // 2, self._overlap // 4
            own, other = list(_spans(ours, left)), list(_spans(theirs, right))
            start, end = _between_genes(own + other, middle)
            start = end = min(start, end, key=lambda place: abs(place - middle))
            if abs(start - middle) >= near or start < done:
                start = max(_between_genes(own, middle - near)[0], done)
                end = min(_between_genes(other, max(middle + near, done))[1], right.end)
            self._settled += [g for g in ours if done <= g.span[0] and g.span[1] <= start]
            stretches.append((start, done := end))
        self._settled += [gene for gene in parses[-1][1] if done <= gene.span[0]]
        return [(start, end) for start, end in joined(stretches) if start < end]

    def joined(self, found: Iterable[list[Gene]]) -> list[Gene]:
        """All its genes, given those of the open stretches."""
        return sorted(chain(self._settled, *found), key=lambda gene: gene.span)


def _spans(genes: Iterable[Gene], window: Request) -> Iterator[Interval]:
    """An open end may be in an intron that runs on past the window's edge."""
    for gene in genes:
        left, right = (gene.main.partial5, gene.main.partial3)[:: 1 if gene.strand == "+" else -1]
        yield window.start - 1 if left else gene.span[0], window.end + 1 if right else gene.span[1]


def _between_genes(spans: Iterable[Interval], place: int) -> Interval:
    """The nearest places on either side that lie inside no gene."""
    around = (span for span in joined(spans, apart=0) if span[0] < place < span[1])
    return next(around, (place, place))
