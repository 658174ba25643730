"""The report's section on repeats: their shares by class, and their ages."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.data.repeats import COPY, UNCLASSED, CopyTable, Repeats
from marlow.evaluation.evaluator import Chart, Evaluation, Table
from marlow.formats.repeats.ages import RATE, age_of
from marlow.formats.repeats.kinds import TANDEM, class_of, standard_kind
from marlow.report.charts import round_ticks

#: The series of the charts. Any other class joins the last.
_SERIES = ("LTR", "DNA", "LINE", "SINE", "RC", UNCLASSED, "Other")
#: In percent. The last bar holds all beyond.
_MOST_DIVERGED = 50
#: Rows for the superfamilies of a class.
_MOST_KINDS = 12


def repeat_section(repeats: Repeats, genome_bases: int, rate: float = RATE) -> Evaluation:
    """`rate` is in substitutions for each base and year."""
    tables = list(repeats.copies.values())
    bases = np.concatenate([np.zeros(0, np.int64), *map(_own_bases, tables)])
    family, divergence = (
        np.concatenate([np.zeros(0, COPY[name]), *(table[name] for table in tables)])
        for name in ("family", "divergence")
    )
    size, kinds = max(genome_bases, 1), [standard_kind(each.kind) for each in repeats.families]
    holders = np.array([each.family for each in repeats.elements if each.family >= 0], int)
    copies = np.bincount(family, minlength=len(kinds))
    wholes = np.bincount(holders, minlength=len(kinds))
    counts = np.column_stack([np.bincount(family, bases, len(kinds)), copies, copies > 0, wholes])
    total = [int(bases.sum()), len(bases), int((copies > 0).sum()), len(repeats.elements)]
    groups = [*_groups(kinds, counts.astype(np.int64)), ("All", "", total)]
    rows: list[list[str | int | float]] = [
        [order, superfamily, own, round(100 * own / size, 2), *rest]
        for order, superfamily, (own, *rest) in groups
    ]
    columns = [
        "Class",
        "Superfamily",
        "Bases",
        "Share (%)",
        "Copies",
        "Families",
        "Whole LTR elements",
    ]
    metrics = {
        "repeat_bases": total[0],
        "repeat_share": total[0] / size,
        "repeat_copies": total[1],
        "repeat_families": total[2],
        "whole_ltr_elements": total[3],
    }
    charts = [
        _by_divergence(kinds, family, divergence, 100 * bases / size),
        _by_age(repeats, kinds, rate),
    ]
    if not total[1]:
        return Evaluation(metrics, [], summary="No repeats were found.")
    summary = (
        f"Repeats cover {total[0] / size:.1%} of the genome. "
        "A base in several copies counts once, for the innermost."
    )
    if charts[0]:
        summary += " The further a copy is from its family's consensus, the older it is."
    if charts[1]:
        summary += f" Ages assume {rate * 1e9:g} substitutions for each base in a billion years."
    table = Table("Repeats by class", columns, rows)
    return Evaluation(metrics, [table], [chart for chart in charts if chart], summary)


def _own_bases(copies: CopyTable) -> NDArray[np.int64]:
    """Each base goes to the last copy to begin, as a transposon lies inside an older one."""
    order = np.lexsort((-copies["end"], copies["start"]))
    starts, ends = copies["start"][order].tolist(), copies["end"][order].tolist()
    own, begun = [0] * len(starts), list[int]()
    for number, at in enumerate(starts):
        begun.append(number)
        until = starts[number + 1] if number + 1 < len(starts) else max(ends)
        while begun and at < until:
            reach = max(min(ends[begun[-1]], until), at)
            own[begun[-1]] += reach - at
            if reach < until:
                begun.pop()
            at = reach
    bases = np.zeros(len(own), np.int64)
    bases[order] = own
    return bases


def _groups(kinds: Sequence[str], counts: NDArray[np.int64]) -> list[tuple[str, str, list[int]]]:
    """The families' counts, summed for each class and then its superfamilies, by falling bases."""
    classes: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number in np.flatnonzero(counts.any(axis=1)).tolist():
        order, _, superfamily = kinds[number].partition("/")
        classes[order][superfamily or "not known"].append(number)
    groups = []
    for order, members in classes.items():
        sums = {name: counts[numbers].sum(axis=0).tolist() for name, numbers in members.items()}
        parts = sorted(sums.items(), key=lambda part: -part[1][0])
        if rest := [each for _, each in parts[_MOST_KINDS:]]:
            parts[_MOST_KINDS:] = [(f"{len(rest)} more", np.sum(rest, axis=0).tolist())]
        if len(parts) == 1:
            groups.append([(order, "" if "not known" in sums else parts[0][0], parts[0][1])])
        else:
            whole = np.sum(list(sums.values()), axis=0).tolist()
            groups.append([(order, "all", whole), *(("", *part) for part in parts)])
    return [row for group in sorted(groups, key=lambda rows: -rows[0][2][0]) for row in group]


def _by_divergence(
    kinds: Sequence[str],
    family: NDArray[np.int32],
    divergence: NDArray[np.float32],
    percents: NDArray[np.float64],
) -> Chart | None:
    # The copies of a tandem repeat descend from no one ancestor, so their divergence is no age.
    ranks = dict.fromkeys(TANDEM, -1) | {order: rank for rank, order in enumerate(_SERIES)}
    rank = np.array([ranks.get(class_of(kind), len(_SERIES) - 1) for kind in kinds], int)[family]
    if not (dated := (rank >= 0) & ~np.isnan(divergence)).any():
        return None
    # Single precision puts 0.29 a little under 29%.
    bins = np.minimum(100 * divergence[dated] + 1e-3, _MOST_DIVERGED).astype(int)
    heights = np.zeros((len(_SERIES), max(bins.max() + 1, 10)))
    np.add.at(heights, (rank[dated], bins), percents[dated])
    series = {name: row.tolist() for name, row in zip(_SERIES, heights, strict=True) if row.any()}
    x = (np.arange(heights.shape[1]) + 0.5).tolist()
    labels = "Divergence from the consensus (%)", "Share of the genome (%)"
    return Chart("Repeats by divergence", x, series, *labels, kind="stacked") if series else None


def _by_age(repeats: Repeats, kinds: Sequence[str], rate: float) -> Chart | None:
    if not repeats.elements:
        return None
    years = np.array([round(age_of(each.distance, rate)) for each in repeats.elements])
    step = round_ticks(0, max(years.max(), 100_000))[0] // 5
    bins = years // step
    own = np.array([kinds[each.family] if each.family >= 0 else "" for each in repeats.elements])
    chosen = {"Gypsy": own == "LTR/Gypsy", "Copia": own == "LTR/Copia"}
    chosen["Other"] = ~(chosen["Gypsy"] | chosen["Copia"])
    count = max(bins.max() + 1, 5)
    series = {
        name: np.bincount(bins[some], minlength=count).tolist()
        for name, some in chosen.items()
        if some.any()
    }
    x = ((np.arange(count) + 0.5) * step / 1e6).tolist()
    labels = "Age (million years)", "Elements"
    return Chart("Whole LTR elements by age", x, series, *labels, kind="stacked")
