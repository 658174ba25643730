"""Comparing the genomes of a project by their orthologues, and telling the odd ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from marlow.evaluation.evaluator import Chart, Table
from marlow.genes.matching.orthologues import Orthologues
from marlow.report.findings import Finding
from marlow.report.results import ProjectGenome, ProjectResults, RunResults

#: Of two genomes, neither is the odd one.
FEWEST_PEERS = 3
#: A protein's length is unusual if it differs by this share from the median of its group.
_OTHER_LENGTH = 0.1
#: An odd count is so many spreads over the median, and over by this share of the genome's genes.
_SPREADS, _LEAST_EXCESS = 5, 0.01
_SHOWN = 8
#: For each count: its column, what it says of a genome, and what to check.
_COUNTS = {
    "missing": (
        "Missing",
        "lacks {:,} groups that most of its peers have",
        "Check that the assembly is whole.",
    ),
    "private": (
        "Private",
        "has {:,} groups that no peer has",
        "Check for contamination, and that it is the species that you expect.",
    ),
    "other_length": (
        "Other length",
        "has {:,} proteins of unusual length",
        "Check that the assembly is polished, and not in short contigs.",
    ),
    "duplicated": (
        "Duplicated",
        "has further copies in {:,} groups",
        "Check for a second haplotype, or an extra chromosome.",
    ),
}


def compared(genomes: Mapping[str, ProjectGenome], orthologues: Orthologues) -> ProjectResults:
    """A genome's peers are those with its leader, or all if they are too few."""
    rows = {name: row for row, name in enumerate(genomes)}
    copies, lengths = np.zeros((2, len(rows), len(orthologues)), np.int32)
    kin = defaultdict(list)
    for name, row in rows.items():
        cells = orthologues.cells[name]
        copies[row, list(cells)] = [len(each) for each in cells.values()]
        lengths[row, list(cells)] = [max(each.values()) for each in cells.values()]
        kin[genomes[name].leader or name].append(name)
    large = [names for names in kin.values() if len(names) >= FEWEST_PEERS]
    rest = [name for names in kin.values() if len(names) < FEWEST_PEERS for name in names]
    found, odd = dict(genomes), list(_rough(genomes))
    for judged, peers in [*((each, each) for each in large), (rest, list(genomes))]:
        own = [rows[name] for name in peers]
        counts = _counts(copies[own], lengths[own]) if judged else {}
        for name in judged:
            ours = {kind: int(each[peers.index(name)]) for kind, each in counts.items()}
            found[name] = replace(found[name], counts=ours)
            if len(peers) >= FEWEST_PEERS:
                odd += _oddities(name, ours, counts, int(copies[rows[name]].sum()))
    sizes = np.bincount(np.count_nonzero(copies, axis=0), minlength=len(rows) + 1)
    return ProjectResults(found, sizes[1:].tolist(), odd)


def _rough(genomes: Mapping[str, ProjectGenome]) -> Iterator[Finding]:
    """Frameshifts that most of a leader's followers show are the leader's."""
    followers = defaultdict(list)
    for each in genomes.values():
        if each.follows:
            followers[each.leader].append(bool(each.frameshifts))
    blamed = {name for name, own in followers.items() if sum(own) > max(len(own) / 2, 1)}
    for name, each in genomes.items():
        if name in blamed:
            own = followers[name]
            fact = f"has genes that are out of frame in {sum(own)} of its {len(own)} followers."
            advice = "Check that it is polished, or start a new folder with a better one first."
            yield Finding(name, fact, advice)
        elif each.frameshifts and not (each.follows and each.leader in blamed):
            fact, advice = each.frameshifts.fact, each.frameshifts.advice
            yield Finding(name, fact.removeprefix("The assembly "), advice)


def _counts(copies: NDArray[np.int32], lengths: NDArray[np.int32]) -> dict[str, NDArray[np.intp]]:
    has, holders = copies > 0, np.count_nonzero(copies, axis=0)

    def median(values: NDArray[np.int32]) -> NDArray[np.int32]:
        """Of the genomes that have the group. Their values sort after the zeros."""
        middle = np.minimum(len(values) - (holders + 1) // 2, len(values) - 1)
        return np.take_along_axis(np.sort(values, axis=0), middle[None], axis=0)

    usual = median(lengths)
    holds = {
        "missing": ~has & (2 * holders > len(copies)),
        "private": has & (holders == 1),
        "other_length": has & (abs(lengths - usual) > _OTHER_LENGTH * usual),
        "duplicated": copies > median(copies),
    }
    return {kind: each.sum(axis=1) for kind, each in holds.items()}


def _oddities(
    name: str, ours: Mapping[str, int], counts: Mapping[str, NDArray[np.intp]], genes: int
) -> Iterator[Finding]:
    for kind, (_, fact, advice) in _COUNTS.items():
        usual = float(np.median(counts[kind]))
        # A standard deviation that the odd ones do not widen, and at least that of chance.
        spread = max(1.48 * float(np.median(abs(counts[kind] - usual))), (usual + 1) ** 0.5)
        if ours[kind] - usual > max(_SPREADS * spread, _LEAST_EXCESS * genes):
            yield Finding(name, f"{fact.format(ours[kind])}; the median is {usual:,.0f}.", advice)


def project_table(run: RunResults) -> Table:
    """A row for each genome."""
    rows: list[Sequence[str | float]] = []
    for name, each in run.project.genomes.items() if run.project else ():
        [found] = run.genomes[name].values()
        leader = each.leader + " (model only)" * bool(each.leader and not each.follows)
        share = float("nan") if each.shared_words is None else each.shared_words
        counts = (each.counts[kind] for kind in _COUNTS)
        rows.append([name, leader, share, each.bases, each.sequences, found.genes, *counts])
    columns = ["Genome", "Leader", "Shared words", "Bases", "Sequences", "Genes"]
    return Table("Genomes side by side", [*columns, *(x[0] for x in _COUNTS.values())], rows)


def count_charts(project: ProjectResults) -> Iterator[Chart]:
    """For each count, the genomes that have most."""
    for kind, (title, *_) in _COUNTS.items():
        counts = {name: each.counts[kind] for name, each in project.genomes.items()}
        if names := sorted(filter(counts.get, counts), key=lambda name: -counts[name])[:_SHOWN]:
            labels = [name if len(name) <= 20 else f"{name[:9]}…{name[-10:]}" for name in names]
            series = {title: [counts[name] for name in names]}
            yield Chart(f"{title}: the highest", labels, series, y_label="Groups", kind="rows")


def sharing_chart(project: ProjectResults) -> Chart:
    sizes = list(range(1, len(project.groups) + 1))
    title = "Groups by the genomes that have them"
    return Chart(title, sizes, {"Groups": project.groups}, "Genomes", "Groups")
