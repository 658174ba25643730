"""The exons or introns of some genes, and what a source's marks say of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Interval
from marlow.data.intervals import Intervals, Numbers
from marlow.evidence.marks import Marks

_ByChannel: TypeAlias = Mapping[str, Mapping[str, Marks]]

#: A junction that ends this near an intron's end is another account of that intron.
_NEAR = 120
#: Deeper coverage counts no more, so that a few abundant transcripts do not decide the strands.
_DEEPEST = 10


class Parts:
    def __init__(self, genes: Iterable[Gene], which: Literal["cds", "introns"]) -> None:
        rows: dict[tuple[str, str], list[Interval]] = defaultdict(list)
        for gene in genes:
            rows[gene.seqid, gene.strand] += getattr(gene.main, which)
        self._groups = {
            key: Intervals(*np.array(spans, np.int64).reshape(-1, 2).T)
            for key, spans in rows.items()
        }
        self.count = sum(map(len, rows.values()))
        self.bases = int(sum(own.lengths.sum() for own in self._groups.values()))

    def covered(self, marks: _ByChannel, channel: str) -> float:
        """The share of their bases."""
        bases = sum(_under(found, own).sum() for own, found in self._beside(marks, channel))
        return float(bases / max(self.bases, 1))

    def confirmed(self, marks: _ByChannel, channel: str) -> float:
        """The share of them that a mark matches exactly."""
        same = sum(_among(own, found).sum() for own, found in self._beside(marks, channel))
        return float(same / max(self.count, 1))

    def antisense(self, marks: _ByChannel, channel: str) -> float:
        """The share of their stranded coverage."""
        against = stranded = 0.0
        for (seqid, strand), own in self._groups.items():
            runs = _of(marks, seqid, channel)
            depth = _under(own, runs) * runs.value.clip(max=_DEEPEST)
            against += depth[runs.strand == (-1 if strand == "+" else 1)].sum()
            stranded += depth[runs.strand != 0].sum()
        return against / max(stranded, 1)

    def contest(self, marks: _ByChannel, exons: str, introns: str) -> tuple[int, int]:
        """How many introns a source confirms, and of how many it gives only another account."""
        agreed = contested = 0
        for (seqid, _), (own, runs) in zip(self._groups, self._beside(marks, exons), strict=True):
            junctions = _of(marks, seqid, introns)
            confirmed = _among(own, junctions)
            through = [_under(runs, Intervals(at - 1, at + 1)) == 2 for at in (own.start, own.end)]
            # Near junctions are no rivals if they are those of the introns on either side.
            others = junctions[~_among(junctions, own)]
            rivals = _any_near(others.start, own.start) & _any_near(others.end, own.end)
            agreed += int(confirmed.sum())
            contested += int((~confirmed & (np.any(through, axis=0) | rivals)).sum())
        return agreed, contested

    def _beside(self, marks: _ByChannel, channel: str) -> Iterator[tuple[Intervals, Marks]]:
        """Those of each strand, with the marks that are not on the opposite one."""
        for (seqid, strand), own in self._groups.items():
            found = _of(marks, seqid, channel)
            yield own, found[found.strand != (-1 if strand == "+" else 1)]


def _of(marks: _ByChannel, seqid: str, channel: str) -> Marks:
    return marks.get(seqid, {}).get(channel) or Marks.of()


def _under(cover: Intervals | Marks, spans: Intervals | Marks) -> Numbers:
    return Intervals(cover.start, cover.end).merged().bases_in(Intervals(spans.start, spans.end))


def _among(some: Intervals | Marks, others: Intervals | Marks) -> NDArray[np.bool_]:
    return np.isin((some.start << 32) + some.end, (others.start << 32) + others.end)


def _any_near(ends: Numbers, at: Numbers) -> NDArray[np.bool_]:
    ends = np.sort(ends)
    return np.searchsorted(ends, at + _NEAR) > np.searchsorted(ends, at - _NEAR)
