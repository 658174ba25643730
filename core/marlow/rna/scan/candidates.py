"""From the most promising windows, real or shuffled, to loci scored at their own ends."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import other_strand
from marlow.rna.alignment.encoding import Codes
from marlow.rna.scan.conservation import Ranking, rarity
from marlow.rna.scan.results import MIN_CHANGED, Windows
from marlow.rna.scan.tiling import Stretch, Tiling
from marlow.rna.scan.versions import Versions
from marlow.rna.scan.windows import filled_rows, scores_of
from marlow.rna.tool import RnaTool, in_batches

#: The lengths that a locus may have, and how far its middle may move; both in windows.
_SPANS = ((1, 0.2), (1.4, 0.25), (2, 0.45))
#: Conservation counts for more here than in the end, as a window may show only part of an RNA.
_RARITY_WEIGHT = 1.2
#: The places that pass the bar by chance: so many, and this share of all; within these bounds.
_FIRST, _FURTHER_SHARE = 500, 0.001
_FEWEST, _MOST_SHARE = 20, 0.08


class Candidate(NamedTuple):
    """A locus of one version of the alignment."""

    version: int
    sequence: str
    start: int
    end: int
    strand: str
    score: float
    #: The share of all windows that are as conserved as the one that led to it.
    conserved: float
    #: How many windows over it reached the bar.
    windows: int
    #: On `strand`; kept for real loci only.
    codes: Codes | None


#: A locus that is yet to be scored, its rows and its seed.
_Choice: TypeAlias = tuple[Candidate, Codes, int]


def promise(windows: Windows, ranking: Ranking) -> NDArray[np.float64]:
    """Of shape (places, versions): the best cheap score there, raised by conservation."""
    cheap, places = np.fmax(windows["screen"][:, 0], windows["wide"]), windows[::2]
    raised = _RARITY_WEIGHT * rarity(ranking.share(places["conservation"]))
    raised[places["changed"] < MIN_CHANGED] = np.nan
    return np.asarray(np.fmax(cheap[::2], cheap[1::2]) + raised[:, None])


def bar_for(sample: Windows, places: int, ranking: Ranking) -> float:
    """The promise that a window needs. A small alignment is searched more fully."""
    controls = promise(sample, ranking)[:, 1:]
    share = max(_FEWEST, min(_MOST_SHARE * places, _FIRST + _FURTHER_SHARE * places)) / places
    ranked = np.sort(controls[~np.isnan(controls)])
    passing = int(np.ceil(share * controls.size))
    return float(ranked[-passing]) if len(ranked) > passing else -np.inf


@dataclass(frozen=True)
class CandidateFinder:
    """Takes a batch of stretches with its windows. Every version is treated alike."""

    tool: RnaTool
    tiling: Tiling
    seed: int
    sequences: Mapping[str, int]
    ranking: Ranking
    bar: float

    def __call__(self, job: tuple[list[Stretch], Windows]) -> list[Candidate]:
        stretches, windows = job
        places, promised = windows[::2], promise(windows, self.ranking)
        choices: list[list[_Choice]] = []
        for stretch in stretches:
            versions = Versions(stretch, self.tiling.window, self.seed)
            end = stretch.start + stretch.codes.shape[1]
            inside = (places["start"] >= stretch.start) & (places["end"] <= end)
            inside &= places["sequence"] == self.sequences[stretch.sequence]
            for version, values in enumerate(promised.T):
                own = places[passing := inside & (values >= self.bar)]
                for peak in _peaks(own, values[passing]):
                    choices.append(list(self._choices(versions, version, own, peak)))
        cheap = self._scores([each for some in choices for each in some], screen=True)
        parts = np.split(cheap, np.cumsum([len(some) for some in choices], dtype=int))
        best = [some[part.argmax()] for some, part in zip(choices, parts, strict=False)]
        return [
            found._replace(score=float(score), codes=None if found.version else codes)
            for (found, codes, _), score in zip(best, self._scores(best, screen=False), strict=True)
            if score > -np.inf
        ]

    def _choices(
        self, versions: Versions, version: int, passing: Windows, peak: int
    ) -> Iterator[_Choice]:
        """The loci that a window might be part of, on both strands."""
        sequence, origin, whole = versions.stretch
        start, end = passing[["start", "end"]][peak].tolist()
        spans = np.array(sorted(self._spans(start - origin, end - origin, whole.shape[1])))
        first, last = spans.min(), spans.max()
        [codes] = versions.cut(range(version, version + 1), first, last)
        conserved = float(self.ranking.share(passing["conservation"][peak]))
        filled = filled_rows(codes, *(spans - first).T)
        for (left, right), rows in zip(spans.tolist(), filled, strict=True):
            if rows[0]:
                plus = codes[rows, left - first : right - first]
                start, end = origin + left, origin + right
                count = int(np.count_nonzero((passing["start"] < end) & (passing["end"] > start)))
                for strand, own in (("+", plus), ("-", other_strand(plus))):
                    found = Candidate(
                        version, sequence, start, end, strand, 0, conserved, count, None
                    )
                    yield found, own, versions.own_seed(f"locus {strand}", version, left, right)

    def _spans(self, left: int, right: int, columns: int) -> set[tuple[int, int]]:
        """Trying many ends takes a cheap score, so a tool without one keeps to the window."""
        spans, window = {(left, right)}, self.tiling.window
        for length, move in _SPANS if self.tool.has_screen else ():
            width = min(round(length * window), columns, self.tool.max_columns)
            for shift in (-move, 0, move):
                start = (left + right - width) // 2 + round(shift * window)
                start = min(max(start, 0), columns - width)
                spans.add((start, start + width))
        return spans

    def _scores(self, choices: Sequence[_Choice], screen: bool) -> NDArray[np.float64]:
        """What has no score ranks last."""
        jobs = [(codes, seed) for _, codes, seed in choices]
        scores = in_batches(partial(scores_of, self.tool, screen=screen), jobs)
        return np.where(np.isnan(scores), -np.inf, scores)


def _peaks(windows: Windows, promised: NDArray[np.float64]) -> Iterator[int]:
    """The best window, the best that does not overlap it, and so on."""
    free = np.ones(len(windows), bool)
    for peak in np.argsort(-promised, kind="stable").tolist():
        if free[peak]:
            start, end = windows["start"][peak], windows["end"][peak]
            free &= (windows["end"] <= start) | (windows["start"] >= end)
            yield peak
