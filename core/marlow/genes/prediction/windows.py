"""Cutting a long region into windows that overlap, and joining their genes again."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

from marlow.data.annotation import Gene, Interval, joined
from marlow.genes.lattice.request import Request

#: Bases in a window, for compact genes and for the longest.
SMALLEST_CHUNK, LARGEST_CHUNK = 250_000, 600_000
#: The genes of a network that reads `by_window` hang on where the windows lie. So it keeps those
#: of format 2: the largest, and the largest that two are made into.
_LARGEST_BY_WINDOW, _LARGEST_UNITED = 1_000_000, 4_000_000


class Windows:
    """Two windows are joined at a place that both call intergenic.

    The best parse of the whole passes through it too, unless it hangs on sequence far away. Where
    there is none, the stretch between the nearest such places of each is decoded again.
    """

    def __init__(
        self, request: Request, longest_gene: int, size: int | None = None, by_window: bool = False
    ) -> None:
        self.request = request
        self._overlap = overlap = min(max(2 * longest_gene, 10_000), 200_000)
        largest = _LARGEST_BY_WINDOW if by_window else LARGEST_CHUNK
        size = max(size or min(max(20 * overlap, SMALLEST_CHUNK), largest), 3 * overlap)
        count = max(1, -(-(request.bases - overlap) // (size - overlap)))
        starts = (request.start + i * (request.bases - overlap) // count for i in range(count + 1))
        self.windows = [request.part(start, end + overlap) for start, end in pairwise(starts)]
        self._settled: list[Gene] = []

    def united(
        self, found: Iterable[list[Gene]], decode: Callable[[Request], list[Gene]]
    ) -> list[list[Gene]]:
        """Each window's genes, once those that disagree have been decoded again as one."""
        first, *rest = zip(self.windows, found, strict=True)
        kept = [first]
        for right, theirs in rest:
            left, ours = kept[-1]
            seam = self._seam([*_spans(ours, left), *_spans(theirs, right)], right)
            if seam < 0 and right.end - left.start <= _LARGEST_UNITED:
                kept[-1] = (both := self.request.part(left.start, right.end)), decode(both)
            else:
                kept.append((right, theirs))
        self.windows = [window for window, _ in kept]
        return [genes for _, genes in kept]

    def take(self, found: Iterable[list[Gene]]) -> list[Interval]:
        """From each window's genes, the stretches that are still open."""
        parses = list(zip(self.windows, found, strict=True))
        stretches, done = [], self.request.start
        for (left, ours), (right, theirs) in pairwise(parses):
            middle, near = right.start + self._overlap // 2, self._overlap // 4
            own, other = list(_spans(ours, left)), list(_spans(theirs, right))
            start = end = self._seam(own + other, right)
            if start < done:
                start = max(_between_genes(own, middle - near)[0], done)
                end = min(_between_genes(other, max(middle + near, done))[1], right.end)
            self._settled += [g for g in ours if done <= g.span[0] and g.span[1] <= start]
            stretches.append((start, done := end))
        self._settled += [gene for gene in parses[-1][1] if done <= gene.span[0]]
        return [(start, end) for start, end in joined(stretches) if start < end]

    def joined(self, found: Iterable[list[Gene]]) -> list[Gene]:
        """All its genes, given those of the open stretches."""
        return sorted(chain(self._settled, *found), key=lambda gene: gene.span)

    def _seam(self, spans: list[Interval], right: Request) -> int:
        """A place in no gene, near the middle of a window's overlap with the last; or else -1."""
        middle = right.start + self._overlap // 2
        place = min(_between_genes(spans, middle), key=lambda place: abs(place - middle))
        return place if abs(place - middle) < self._overlap // 4 else -1


def _spans(genes: Iterable[Gene], window: Request) -> Iterator[Interval]:
    """An open end may be in an intron that runs on past the window's edge."""
    for gene in genes:
        left, right = (gene.main.partial5, gene.main.partial3)[:: 1 if gene.strand == "+" else -1]
        yield window.start - 1 if left else gene.span[0], window.end + 1 if right else gene.span[1]


def _between_genes(spans: Iterable[Interval], place: int) -> Interval:
    """The nearest places on either side that lie inside no gene."""
    around = (span for span in joined(spans, apart=0) if span[0] < place < span[1])
    return next(around, (place, place))
