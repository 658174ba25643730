"""A scan's real windows against their controls, by kind of region (Babak et al., Figure 7)."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from marlow.evaluation.evaluator import Chart, Evaluation, Table
from marlow.rna.scan.paired_scores import STRETCH, PairedScores, RankTest
from marlow.rna.scan.region_map import REGIONS, RegionMap
from marlow.rna.scan.results import MIN_CHANGED, ScanResults

EVERYWHERE = "all windows"
_BINS = 24
_LEVEL = 0.05


def compare_regions(scan: ScanResults, regions: RegionMap | None) -> Evaluation:
    """Rank tests and histograms for each tool: of all windows, and of those in each region."""
    tallies = {name: [PairedScores() for _ in scan.tools] for name in (EVERYWHERE, *REGIONS)}
    for places, windows in scan.slices():
        shuffled = windows["changed"] >= MIN_CHANGED
        members = {EVERYWHERE: shuffled}
        if regions:
            found, _ = regions.locate(places)
            members |= {name: shuffled & (found == index) for index, name in enumerate(REGIONS)}
        for name, chosen in members.items():
            for index, tally in enumerate(tallies[name]):
                tally.add(windows[chosen], index)

    metrics: dict[str, float] = {}
    tables: list[Table] = []
    charts: list[Chart] = []
    for index, tool in enumerate(scan.tools):
        own = {name: each[index] for name, each in tallies.items() if each[index].real}
        tests = {name: tally.test() for name, tally in own.items()}
        for name, test in tests.items():
            metrics |= {f"{tool}.{name}.{key}": value for key, value in test._asdict().items()}
        tables.append(_table(tool, tests))
        charts += _charts(tool, own, tests) if own else []
    return Evaluation(metrics, tables, charts, _SUMMARY + (_BY_REGION if regions else ""))


_SUMMARY = (
    "Each window is set against its own shuffle, by the quick score that every window gets. With "
    "no structure, the real one wins half of the time. Windows overlap, so wins are averaged over "
    f"stretches of {STRETCH:,} bases, and Wilcoxon's signed-rank test counts stretches; it needs "
    f"ten. A verdict needs p below {_LEVEL} divided by the table's rows. A trained tool may "
    "favour real sequence for its motifs, so judge structure by mfe or a z-score."
)
_BY_REGION = (
    " A window belongs to the region of its middle base. The strand opposite a gene is in no "
    "region, so the regions add up to less than all windows. An annotation without UTRs leaves "
    "them in intergenic sequence. In a chart of excess, bars that rise on the right mean "
    "more high scores than shuffles have."
)


def _table(tool: str, tests: Mapping[str, RankTest]) -> Table:
    def verdict(test: RankTest) -> str:
        if math.isnan(test.p):
            return "too few to test"
        if test.p >= _LEVEL / len(tests):
            return "no clear difference"
        return "above shuffles" if test.wins > 0.5 else "below shuffles"

    columns = ["Region", "Windows", "Stretches", "Real wins (%)", "± 95%", "p", "Verdict"]
    rows: list[list[str | float]] = [
        [name, t.windows, t.stretches, 100 * t.wins, 100 * t.margin, t.p, verdict(t)]
        for name, t in tests.items()
    ]
    return Table(f"{tool}: real against shuffled", columns, rows)


def _charts(
    tool: str, tallies: Mapping[str, PairedScores], tests: Mapping[str, RankTest]
) -> Iterator[Chart]:
    both = tallies[EVERYWHERE].real + tallies[EVERYWHERE].control
    # The outermost bins take in the tails, so that one outlier cannot squeeze the rest.
    ends = np.quantile(list(both), [0.002, 0.998], weights=[*both.values()], method="inverted_cdf")
    edges = np.histogram_bin_edges(ends, _BINS)
    x = ((edges[1:] + edges[:-1]) / 2).tolist()

    def shares(scores: Counter[float]) -> list[float]:
        inside = np.clip(list(scores), edges[0], edges[-1])
        counts = np.histogram(inside, edges, weights=list(scores.values()))[0]
        return list(100 * counts / counts.sum())

    def excess(tally: PairedScores) -> list[float]:
        return list(np.subtract(shares(tally.real), shares(tally.control)))

    whole = tallies[EVERYWHERE]
    series = {"real": shares(whole.real), "shuffled": shares(whole.control)}
    yield Chart(f"{tool}: all scores", x, series, "quick score", "% of windows", "line")
    # A region that is too small to test would show only noise.
    tested = {name: test for name, test in tests.items() if not math.isnan(test.p)}
    if len(tested) > 1:
        lead = {"lead": [100 * test.wins - 50 for test in tested.values()]}
        spread = {"lead": [100 * test.margin for test in tested.values()]}
        label = "% of real wins, minus 50"
        yield Chart(f"{tool}: by region", list(tested), lead, "", label, "rows", spread=spread)
    for name in [name for name in tested if name != EVERYWHERE]:
        label, series = "real minus shuffled, % of windows", {"excess": excess(tallies[name])}
        yield Chart(f"{tool}: excess in {name}", x, series, "quick score", label)
