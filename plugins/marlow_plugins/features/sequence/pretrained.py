"""A network that has learned from many clades, as a feature."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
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
from marlow.genes.network.definition import CELL, GRID, INTRON, OUTSIDE, Network, Part
from marlow.genes.network.reading import FLOOR, Floats, Reading, read

#: Sequence is sparse, as a vertebrate's is, so far as less than this share of it codes within so
#: many cells. Most values have a second weight there.
_DENSE, _AROUND = 0.15, 2000
#: No label is taken to be less likely than this, as on a new species the network can be too sure.
_LEAST = -7.0
#: Training genes choose a network by how well it reads at least so many of their coding bases.
_TRIED_ON = 30_000


@dataclass(frozen=True)
class _Scores:
    """The network's reading of every piece of a strand."""

    #: The pieces' cells one after another, as in `Reading`.
    labels: NDArray[np.float16]
    parts: NDArray[np.float16]
    #: By cell, from 0 to 1.
    sparse: NDArray[np.float16]
    #: By piece: what takes a position on the strand to one along the cells.
    shifts: NDArray[np.intp]
    #: By kind: positions, and for each its logit by phase, that of its motif, and `sparse`.
    sites: dict[Site, tuple[NDArray[np.intp], NDArray[np.float16]]]


class Pretrained(Feature):
    """Labels and sites, by a network that was pretrained on many eukaryotes.

    All that it learns from the training genes is which of the shipped networks suits them.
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
        of_intron |= {f"over_{part.name.lower()}": scores.parts[:, part] for part in list(Part)[1:]}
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

    def _scores(self, strand: Strand, learned: Learned) -> _Scores:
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


def _read(strands: Sequence[Strand], learned: Learned) -> list[_Scores]:
    network, table = Network(store.parameters_of(learned)), strands[0].grammar.genetic_code
    labels: list[list[Floats]] = [[], []]
    shifts: list[list[int]] = [[], []]
    found: list[dict[Site, list[tuple[NDArray[np.intp], Floats]]]] = [
        {kind: [] for kind in SIGNALS} for _ in strands
    ]
    for spans in zip(strands[0].pieces.tolist(), strands[1].pieces[::-1].tolist(), strict=True):
        rows = [each.bases[start:end] for each, (start, end) in zip(strands, spans, strict=True)]
        length = len(rows[0])
        # At least a base of padding at each end. An odd one goes by the letters, not the strand,
        # so that a reverse complement is read alike.
        padding = -(length + 2) % GRID + 2
        left = (padding + (rows[0].tobytes() < rows[1].tobytes())) // 2
        bases = np.full((2, length + padding), 4, np.uint8)
        candidates = []
        for i, before in enumerate((left, padding - left)):
            bases[i, before : before + length] = rows[i]
            shifts[i].append(before - spans[i][0])
            candidates.append(
                {
                    kind: _within(strands[i].signals(kind), *spans[i]) + shifts[i][-1]
                    for kind in SIGNALS
                }
            )
        readings = read(network, bases, candidates, table)
        sparse = _sparseness(readings)
        for i, reading in enumerate(readings):
            own = sparse[:: 1 - 2 * i, None]
            labels[i].append(np.hstack([reading.labels, reading.parts, own]))
            for kind, (at, logits) in reading.sites.items():
                by_phase = np.take_along_axis(logits, (at[:, None] - np.arange(3)) % 3, axis=1)
                columns = np.hstack([by_phase, logits[:, 3:], own[at // CELL]])
                found[i][kind].append((at - shifts[i][-1], columns))
    return [_joined(labels[i], shifts[i], found[i], step) for i, step in enumerate((1, -1))]


def _within(positions: NDArray[np.intp], start: int, end: int) -> NDArray[np.intp]:
    return positions[slice(*positions.searchsorted([start, end + 1]))]


def _joined(
    labels: list[Floats],
    shifts: list[int],
    found: dict[Site, list[tuple[NDArray[np.intp], Floats]]],
    step: int,
) -> _Scores:
    starts = CELL * np.cumsum([0, *map(len, labels[::step])])[:-1]
    # The last row stands for every site that was not kept.
    rest = np.array([np.iinfo(np.intp).max]), np.array([[*[FLOOR] * 4, 0]], np.float32)
    sites = {}
    for kind, parts in found.items():
        at, logits = map(np.concatenate, zip(*parts[::step], rest, strict=True))
        sites[kind] = at, np.maximum(logits, FLOOR).astype(np.float16)
    cells = np.concatenate(labels[::step]).astype(np.float16)
    own, of_parts = cells[:, : OUTSIDE + 1], cells[:, OUTSIDE + 1 : -1]
    return _Scores(own, of_parts, cells[:, -1], starts + shifts[::step], sites)


def _sparseness(readings: Sequence[Reading]) -> Floats:
    plus, minus = (np.exp(each.labels[:, :INTRON]).sum(axis=1) for each in readings)
    before = np.append(0, np.cumsum(plus + minus[::-1], dtype=float))
    first, last = ((np.arange(len(plus)) + x).clip(0, len(plus)) for x in (-_AROUND, _AROUND + 1))
    coding = (before[last] - before[first]) / (last - first)
    return np.asarray((1 - coding / _DENSE).clip(0), np.float32)
