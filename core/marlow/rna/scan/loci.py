"""Judging real loci against those of the controls."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.rna.alignment.encoding import spelled
from marlow.rna.scan.candidates import Candidate
from marlow.rna.scan.conservation import rarity
from marlow.rna.scan.rates import Tail, qvalues_of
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
    scores, rare = _measures(winners)
    real = np.array([not each.version for each in winners], bool)
    weight, true = _by_wins(scores, rare, real, controls)
    ranks = scores + weight * rare
    qvalues = qvalues_of(ranks, real, controls, control_tail(candidates, weight))
    # The fit takes a few lucky wins for a sure sign. No locus is surer than those above it.
    true = np.minimum(true, 1 - qvalues)
    called = real & (qvalues <= max_qvalue)
    order = np.argsort(-ranks, kind="stable")
    listed = order[real[order]][: called.sum() + UNCALLED]
    needed = ranks[called].min() if called.any() else ranks[~real].max(initial=-np.inf)
    loci = [_locus(winners[index], float(qvalues[index]), float(true[index])) for index in listed]
    return loci, Threshold(float(needed), weight)


def control_tail(candidates: Sequence[Candidate], weight: float) -> Tail:
    """Those that lose to a real locus count, or a place where all score high would pass."""
    scores, rare = _measures(_winners([each for each in candidates if each.version]))
    return Tail.of(scores + weight * rare)


def _measures(loci: Sequence[Candidate]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Their scores, and the rarity of their conservation."""
    return np.array([x.score for x in loci]), rarity(np.array([x.conserved for x in loci]))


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


def _by_wins(
    scores: NDArray[np.float64], rare: NDArray[np.float64], real: NDArray[np.bool_], controls: int
) -> tuple[float, NDArray[np.float64]]:
    """How much of a score conservation is worth here, and each locus's chance of being true.

    Both follow from where real loci win. The odds that a winner is real are (1 + exp(slope *
    score + weight * rarity + offset)) / controls, of which the 1 is chance. Only one number enters
    the ranks, so they cannot fit themselves to the loci that they judge.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss(values: NDArray[np.float64]) -> float:
        log_slope, weight, offset = values
        odds = np.logaddexp(0, np.exp(log_slope) * scores + weight * rare + offset) - np.log(
            controls
        )
        prior = log_slope**2 + ((weight - _USUAL_WEIGHT) / _WEIGHT_SPREAD) ** 2
        return float(np.logaddexp(0, np.where(real, -odds, odds)).sum() + prior / 2)

    start, bounds = [0, _USUAL_WEIGHT, -3], [(-8, 4), (0, 3), (None, None)]
    log_slope, weight, offset = minimize(loss, start, bounds=bounds).x
    true = expit(np.exp(log_slope) * scores + weight * rare + offset)
    return round(float(weight / np.exp(log_slope)), 2), true


def _locus(found: Candidate, qvalue: float, true: float) -> Locus:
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
        probability=true,
    )
