"""Judging real loci against those of the controls."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.rna.alignment.encoding import spelled
from marlow.rna.scan.candidates import Candidate
from marlow.rna.scan.conservation import rarity
from marlow.rna.scan.results import Locus, Threshold

#: Before any locus is seen: the weight of conservation, and how far the loci may move it.
_USUAL_WEIGHT, _WEIGHT_SPREAD = 0.7, 0.1
#: Loci listed after those that are called.
UNCALLED = 100


def call_loci(
    candidates: Sequence[Candidate], controls: int, max_qvalue: float
) -> tuple[list[Locus], Threshold]:
    """The real loci within `max_qvalue`, best first, and then a few more."""
    winners = _winners(candidates)
    scores = np.array([each.score for each in winners])
    rare = rarity(np.array([each.conserved for each in winners]))
    real = np.array([not each.version for each in winners], bool)
    weight = _weight_of_conservation(scores, rare, real, controls)
    ranks = scores + weight * rare
    qvalues = qvalues_of(ranks, real, controls)
    called = real & (qvalues <= max_qvalue)
    order = np.argsort(-ranks, kind="stable")
    listed = order[real[order]][: called.sum() + UNCALLED]
    needed = ranks[called].min() if called.any() else ranks[~real].max(initial=-np.inf)
    loci = [_locus(winners[index], float(qvalues[index])) for index in listed]
    return loci, Threshold(float(needed), weight)


def qvalues_of(
    ranks: NDArray[np.float64], real: NDArray[np.bool_], controls: int
) -> NDArray[np.float64]:
    """The lowest false discovery rate of any threshold that each locus reaches."""
    levels, level = np.unique(-ranks, return_inverse=True)
    true, false = (np.bincount(level[own], minlength=len(levels)).cumsum() for own in (real, ~real))
    # The added one keeps a few real loci from passing just because no control reached them.
    rates = np.minimum((1 + false) / controls / np.maximum(true, 1e-9), 1)
    return np.asarray(np.minimum.accumulate(rates[::-1])[::-1][level])


def _winners(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Where loci overlap, only the best stays, and a control wins a tie.

    Without an RNA each version is as likely to win. With one, its shuffles, which keep some of its
    structure, do not count as false loci. The other strand goes too: it is no second discovery.
    """
    kept = []
    taken: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for each in sorted(candidates, key=lambda each: (-each.score, -each.version)):
        spans, span = taken[each.sequence], (each.start, each.end)
        at = bisect(spans, span)
        if not any(a < each.end and each.start < b for a, b in spans[max(at - 1, 0) : at + 1]):
            spans.insert(at, span)
            kept.append(each)
    return kept


def _weight_of_conservation(
    scores: NDArray[np.float64], rare: NDArray[np.float64], real: NDArray[np.bool_], controls: int
) -> float:
    """How much of a score conservation is worth in this alignment, by where real loci win.

    The odds that a winner is real are (1 + exp(slope * score + weight * rarity + offset)) /
    controls. Only one number comes of it, so it cannot fit itself to the loci that it judges.
    """
    from scipy.optimize import minimize

    def loss(values: NDArray[np.float64]) -> float:
        log_slope, weight, offset = values
        odds = np.logaddexp(0, np.exp(log_slope) * scores + weight * rare + offset) - np.log(
            controls
        )
        prior = log_slope**2 + ((weight - _USUAL_WEIGHT) / _WEIGHT_SPREAD) ** 2
        return float(np.logaddexp(0, np.where(real, -odds, odds)).sum() + prior / 2)

    start, bounds = [0, _USUAL_WEIGHT, -3], [(-8, 4), (0, 3), (None, None)]
    log_slope, weight, _ = minimize(loss, start, bounds=bounds).x
    return round(float(weight / np.exp(log_slope)), 2)


def _locus(found: Candidate, qvalue: float) -> Locus:
    import RNA

    assert found.codes is not None
    rows = spelled(found.codes)
    return Locus(
        found.sequence,
        found.start,
        found.end,
        found.strand,
        found.score,
        qvalue,
        found.windows,
        best_window=(found.start, found.end),
        rows=tuple(rows),
        structure=str(RNA.fold_compound(rows).mfe()[0]),
        conserved=found.conserved,
    )
