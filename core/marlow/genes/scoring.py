"""From features' values and their weights to a score for each part of a lattice."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError
from marlow.genes.feature import Feature, Track, Values
from marlow.genes.lattice import EXON, INTRON, REGIONS, Candidates, Lattice
from marlow.genes.states import Label
from marlow.genes.strand import Chunk, Strand
from marlow.plugin.base import Learned
from marlow_kernels import scanning

#: By "feature.name". A name that training never met has no weight, and counts for nothing.
Weights: TypeAlias = Mapping[str, float]


class Fitted(NamedTuple):
    """A feature with what it has learned."""

    feature: Feature
    learned: Learned


class Term(NamedTuple):
    """The values of one weight on some rows of an array."""

    name: str
    rows: slice | NDArray[np.intp]
    values: NDArray[Any]


class LatticeTerms:
    """All that some features say about a lattice."""

    def __init__(self, features: Sequence[Fitted], lattice: Lattice) -> None:
        self.lattice = lattice
        strands = lattice.candidates.chunk.strands
        self.tracks = [list(_tracks(features, strand)) for strand in strands]
        self.sites = site_terms(features, lattice.candidates)
        self.segments = [
            term
            for strand, parts, segments in lattice.segments()
            for feature, learned in features
            for term in _terms(
                feature, parts, feature.segments(strands[strand], segments, learned), len(segments)
            )
        ]

    @property
    def names(self) -> set[str]:
        tracks = {track.name for strand in self.tracks for track in strand}
        return tracks | {term.name for term in self.sites + self.segments}

    def scores(self, weights: Weights) -> NDArray[np.float64]:
        """The weighted sum on each part."""
        candidates = self.lattice.candidates
        by_slot = weighted_sum(self.sites, weights, np.zeros((len(candidates), 3)))
        if any(weights.get(track.name) for strand in self.tracks for track in strand):
            _add_track_sums(
                by_slot, candidates, _prefix_sums(candidates.chunk, self.tracks, weights)
            )
        scores = weighted_sum(self.segments, weights, self.lattice.to_parts(by_slot))
        if not np.isfinite(scores).all():
            names = [name for name in weights if name in self.names]
            if len(names) == 1:
                raise MarlowError(f"the feature {names[0]} gave a value that is not finite")
            for name in names:
                self.scores({name: 1.0})
            raise MarlowError("the model's weights are not finite")
        return scores


def site_terms(features: Sequence[Fitted], candidates: Candidates) -> list[Term]:
    """What the features say about each candidate, as terms over an array of shape (sites, 3)."""
    strands = candidates.chunk.strands
    return [
        term._replace(values=term.values[:, None]) if term.values.ndim == 1 else term
        for strand, rows, sites in candidates.groups()
        if len(sites)
        for feature, learned in features
        for term in _terms(
            feature, rows, feature.sites(strands[strand], sites, learned), len(sites), by_phase=True
        )
    ]


def weighted_sum(
    terms: Iterable[Term], weights: Weights, total: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Add the terms to `total`, and return it."""
    for name, rows, values in terms:
        if weight := weights.get(name):
            total[rows] += np.float64(weight) * values
    return total


def _terms(
    feature: Feature,
    rows: slice | NDArray[np.intp],
    values: Values,
    count: int,
    by_phase: bool = False,
) -> Iterator[Term]:
    shapes = [(), (count,), (count, 3)] if by_phase else [(), (count,)]
    for name, value in values.items():
        yield Term(f"{feature.name}.{name}", rows, _checked(feature, name, value, shapes))


def _tracks(features: Sequence[Fitted], strand: Strand) -> Iterator[Track]:
    for feature, learned in features:

        def compute(feature: Feature = feature, learned: Learned = learned) -> list[Track]:
            return [
                Track(
                    f"{feature.name}.{name}",
                    label,
                    _checked(feature, name, values, [(), (len(strand),)]).astype(
                        np.float32, order="C", copy=False
                    ),
                )
                for name, label, values in feature.tracks(strand, learned)
            ]

        # The sieve and the full lattice share them.
        yield from strand.cached(("tracks", feature.name), compute)


def _checked(
    feature: Feature, name: str, value: float | NDArray[Any], shapes: Sequence[tuple[int, ...]]
) -> NDArray[Any]:
    array = np.asarray(value)
    if array.shape not in shapes:
        raise MarlowError(
            f"the feature {feature.name}.{name} gave values of shape {array.shape}, not {shapes[1]}"
        )
    return array


def _prefix_sums(
    chunk: Chunk, tracks: Sequence[Sequence[Track]], weights: Weights
) -> list[NDArray[np.float64]]:
    totals = np.empty((2, len(Label), len(chunk)), np.float32)
    for total, strand_tracks in zip(totals, tracks, strict=True):
        constants = np.zeros((len(Label), 1))
        for name, label, values in strand_tracks:
            if not np.ndim(values):
                constants[label] += weights.get(name, 0.0) * values
        total[:] = constants
        for name, label, values in strand_tracks:
            if np.ndim(values) and (weight := weights.get(name)):
                scanning.add_track(total[label], np.asarray(values), weight)
    return [scanning.prefix_sums(totals[s], totals[1 - s, Label.INTERGENIC]) for s in range(2)]


def _add_track_sums(
    by_slot: NDArray[np.float64], candidates: Candidates, sums: Sequence[NDArray[np.float64]]
) -> None:
    """A segment sums to prefix[end] - prefix[start], so each of its two sites takes one term."""
    columns = {EXON: slice(0, 3), INTRON: slice(3, 4)}
    for strand, rows, sites in candidates.groups():
        prefix = sums[strand].take(sites.position, axis=0)
        before, after = REGIONS[sites.kind]
        if before in columns:
            by_slot[rows] += prefix[:, columns[before]]
        if after in columns:
            by_slot[rows] -= prefix[:, columns[after]]
