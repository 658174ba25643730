"""Whether two tools pick the same UTRs, and the same places in them (Babak et al., Figure 8)."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.evaluation.evaluator import Chart, Evaluation, Table
from marlow.rna.scan.region_map import REGIONS, UTR3, UTR5, RegionMap
from marlow.rna.scan.results import MIN_CHANGED, ScanResults

NEAR = 100
_FEWEST_WINDOWS = 5
_FEWEST_UTRS = 5
_DISTANCES = [0, NEAR + 1, 201, 401, 801, math.inf]
_LABELS = ["≤100", "≤200", "≤400", "≤800", "more"]
_SUMMARY = (
    f"Each UTR exon with at least {_FEWEST_WINDOWS} windows gives each tool's best window. "
    "Long UTRs score higher by chance, so Spearman's correlation is taken with the number of "
    "windows held fixed. 'By chance' puts the second tool's best at a random window. Tools that "
    "reward the same things agree on shuffles too: only what exceeds that row is about the genome."
)


class _Tops(NamedTuple):
    """Two tools' best windows in each of some UTRs."""

    #: Of shape (2, UTRs).
    scores: NDArray[np.float64]
    correlation: float
    #: The percentage of UTRs in each bin of distance between the two.
    observed: list[float]
    by_chance: list[float]


def compare_tools(scan: ScanResults, regions: RegionMap) -> Evaluation | None:
    """None without two tools and a few UTRs. Memory follows the annotation's UTRs."""
    if len(scan.tools) < 2:
        return None
    pieces = defaultdict(list)
    for places, windows in scan.slices():
        found, numbers = regions.locate(places)
        # The middle, both tools' real scores, and both of the first control.
        records = np.column_stack([places.middle, *windows["screen"].transpose(2, 0, 1)[:2]])
        usable = (windows["changed"] >= MIN_CHANGED) & np.isfinite(records).all(axis=1)
        for region in (UTR3, UTR5):
            for index in np.flatnonzero(usable & (found == REGIONS.index(region))).tolist():
                pieces[region, numbers[index], places.strand[index]].append(records[index].tolist())

    metrics: dict[str, float] = {}
    charts: list[Chart] = []
    rows: list[list[str | float]] = []
    for region in (UTR3, UTR5):
        utrs = [
            np.array(values).T
            for key, values in pieces.items()
            if key[0] == region and len(values) >= _FEWEST_WINDOWS
        ]
        if len(utrs) < _FEWEST_UTRS:
            continue
        real, shuffled = (_tops([utr[part] for utr in utrs]) for part in ([0, 1, 2], [0, 3, 4]))
        for kind, tops in (("real", real), ("shuffled", shuffled)):
            figures = len(utrs), tops.correlation, tops.observed[0], tops.by_chance[0]
            rows.append([region, kind, *figures])
            keys = ("utrs", "correlation", "near", "near_by_chance")
            metrics |= {f"{region}.{kind}.{k}": v for k, v in zip(keys, figures, strict=True)}
        first, second = real.scores.tolist()
        x, y = scan.tools
        series = {"real": real.observed, "shuffled": shuffled.observed, "by chance": real.by_chance}
        charts += [
            Chart(f"{region}: best scores", first, {"UTRs": second}, x, y, "scatter"),
            Chart(f"{region}: distance of the best windows", _LABELS, series, "bases", "% of UTRs"),
        ]
    columns = ["Region", "Windows", "UTRs", "Correlation", f"Within {NEAR} (%)", "By chance (%)"]
    table = Table(" and ".join(scan.tools), columns, rows)
    return Evaluation(metrics, [table], charts, _SUMMARY) if rows else None


def _tops(utrs: list[NDArray[np.float64]]) -> _Tops:
    """Each UTR has three rows: its windows' middles, and the two tools' scores."""
    observed, by_chance = np.zeros((2, len(_LABELS)))
    for middles, first, second in utrs:
        distances = np.abs(middles - middles[first.argmax()])
        tied = distances[second == second.max()]
        observed += np.histogram(tied, _DISTANCES)[0] / len(tied)
        by_chance += np.histogram(distances, _DISTANCES)[0] / len(distances)
    scores = np.array([utr[1:].max(axis=1) for utr in utrs]).T
    correlation = _partial_spearman(scores, [utr.shape[1] for utr in utrs])
    scale = 100 / len(utrs)
    return _Tops(scores, correlation, list(scale * observed), list(scale * by_chance))


def _partial_spearman(pair: NDArray[np.float64], held: list[int]) -> float:
    from scipy.stats import rankdata

    ranks = rankdata(pair, axis=1).T
    design = np.column_stack([np.ones(len(held)), rankdata(held)])
    left = (ranks - design @ np.linalg.lstsq(design, ranks)[0]).T
    return float(np.asarray(np.corrcoef(left))[0, 1]) if left.std(axis=1).min() > 1e-9 else math.nan
