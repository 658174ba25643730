"""A network that has learned from many clades, as a feature."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import (
    CODING,
    SIGNALS,
    WHOLE_EXONS,
    Example,
    Feature,
    Label,
    Learned,
    Lookup,
    Segment,
    Segments,
    Site,
    Sites,
    Strand,
    Track,
    Value,
    Values,
)
from marlow.genes.network import store
from marlow.genes.network.definition import CELL, INTRON, OUTSIDE, Network, Part
from marlow.genes.network.reading import FLOOR, read
from marlow.genes.network.scores import Scores, laid_along

#: No label is taken to be less likely than this, as on a new species the network can be too sure.
_LEAST = -7.0
#: Training genes choose a network by how well it reads at least so many of their coding bases.
_TRIED_ON = 30_000


class Pretrained(Feature):
    """Labels and sites, by a network that was pretrained on many eukaryotes.

    All that it learns from the training genes is which of the shipped networks suits them. Most
    values have a second weight where coding sequence is sparse, as in a vertebrate.
    """

    name: ClassVar[str] = "pretrained"

    #: It takes no part, and no time, if the mean intron of the training genes is shorter.
    from_intron: int = Field(0, ge=0)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        lengths = np.concatenate([each.segments[Segment.INTRON].length for each in examples])
        if lengths.sum() < self.from_intron * max(len(lengths), 1):
            return {}
        coding = np.cumsum([np.count_nonzero(each.labels < INTRON) for each in examples])
        tried = examples[: 1 + int(coding.searchsorted(_TRIED_ON))]
        return max(store.current(), key=lambda kept: sum(_fit(each, kept) for each in tried))

    def combine(self, fits: Sequence[Learned]) -> Learned:
        return fits[-1]

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        if not learned:
            return
        scores = self._scores(strand, learned)
        lengths = np.diff(strand.pieces[:-1, 1], prepend=0, append=len(strand))
        along = (np.arange(len(strand)) + scores.shifts.repeat(lengths)).astype(np.int32)
        cell = (along // CELL).clip(0, len(scores.labels) - 1)
        logs = np.maximum(scores.labels.astype(np.float32), _LEAST)
        chances = np.exp(logs)
        tables = {"odds": logs - logs[:, OUTSIDE:], "chance": chances - chances[:, OUTSIDE:]}
        tables["odds_sparse"] = tables["odds"] * scores.sparse[:, None]
        flat = {name: table.ravel() / (10 * CELL) for name, table in tables.items()}
        frame, first = along % 3, 5 * cell
        for label in CODING:
            index = first + np.roll(frame, label)
            yield from (Track(f"coding_{n}", label, Lookup(t, index)) for n, t in flat.items())
        # An intron across the end of one transcript and the start of the next fuses two genes.
        of_intron = {name: table[:, INTRON] for name, table in tables.items()}
        of_intron |= {
            f"over_{part.name.lower()}": scores.parts[:, part - 1] for part in list(Part)[1:]
        }
        for name, values in of_intron.items():
            table = values.astype(np.float32) / (10 * CELL)
            yield Track(f"intron_{name}", Label.INTRON, Lookup(table, cell))

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS or not learned:
            return {}
        kept, logits = self._scores(strand, learned).sites[sites.kind]
        rows = kept.searchsorted(sites.position)
        rows[kept[rows] != sites.position] = -1
        found = logits.take(rows, axis=0).astype(np.float32)
        name, logit = sites.kind.name.lower(), found[:, :3]
        sparse = found[:, 4]
        return {
            name: logit,
            f"{name}_likely": np.maximum(logit + 3, 0),
            f"{name}_motif": found[:, 3],
            f"{name}_in_sparse": sparse,
            f"{name}_sparse": logit * sparse[:, None],
        }

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        if segments.kind == Segment.PARTIAL_INTRON or not learned:
            return {}
        scores = self._scores(strand, learned)
        start = segments.start + scores.shifts[strand.piece_at(segments.start)]
        intron = segments.kind == Segment.INTRON
        column = INTRON if intron else (start - segments.phase) % 3

        def running_sums() -> list[NDArray[np.float64]]:
            logs = np.maximum(scores.labels.astype(float), _LEAST)
            return [np.pad(each.cumsum(axis=0), [(1, 1), (0, 0)]) for each in (logs, np.exp(logs))]

        def before(sums: NDArray[np.float64], at: NDArray[np.intp]) -> NDArray[np.float64]:
            cell, part = np.divmod(at, CELL)
            return np.asarray((CELL - part) * sums[cell, column] + part * sums[cell + 1, column])

        log, chance = (
            (before(sums, start + segments.length) - before(sums, start)) / segments.length
            for sums in strand.cached((self.name, "sums"), running_sums)
        )
        name = "intron" if intron else "exon" if segments.kind in WHOLE_EXONS else "partial"
        values: dict[str, Value] = {f"{name}_mean_log": log, f"{name}_mean_chance": chance}
        sparse = scores.sparse[start // CELL].astype(np.float32)
        kind = segments.kind.name.lower()
        values |= {f"{kind}_in_sparse": sparse, f"{name}_mean_log_sparse": log * sparse}
        for length in (30, 80, 250) if name != "partial" else ():
            values[f"{name}_under_{length}_sparse"] = sparse * (1 - segments.length / length).clip(
                0
            )
        return values

    def initial_weight(self, name: str) -> float:
        return 0.7 if name.upper() in Site.__members__ or name == "coding_odds" else 0.0

    def _scores(self, strand: Strand, learned: Learned) -> Scores:
        both = strand.for_both(self.name, lambda strands: _read(strands, learned))
        return both[strand.reverse]


def _fit(example: Example, kept: Learned) -> float:
    """How surely a network finds the true sites, less how many false ones it finds."""
    key = Pretrained.name, *map(str, kept.values())
    scores = example.strand.for_both(key, lambda both: _read(both, kept))[example.strand.reverse]
    total = 0.0
    for kind, (at, columns) in scores.sites.items():
        logits, true = columns[:, :3].max(axis=1).astype(float), example.sites[kind].position
        found = np.isin(at, true)
        total += logits[found].sum() + FLOOR * (len(true) - found.sum())
        total -= np.logaddexp(0, logits).sum()
    return total


def _read(strands: Sequence[Strand], learned: Learned) -> list[Scores]:
    """For training. The decoder brings the readings of a genome with it."""
    network, forward = Network(store.parameters_of(learned)), strands[0]
    pieces = (forward.bases[start:end] for start, end in forward.pieces.tolist())
    return laid_along(forward, [read(network, forward.grammar, each) for each in pieces])
