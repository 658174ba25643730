"""From features' values and their weights to a score for each part of a lattice."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError
from marlow.genes.lattice.feature import Feature, Lookup, Values
from marlow.genes.lattice.graph import EXON, INTRON, REGIONS, ROLES, Candidates, Lattice
from marlow.genes.lattice.states import Label, Site
from marlow.genes.lattice.strand import Strand
from marlow.plugin.base import Learned
from marlow_kernels.genes import scanning

#: By "feature.name". A name that training never met has no weight, and counts for nothing.
Weights: TypeAlias = Mapping[str, float]
#: Some terms, by the name of their weight.
Terms: TypeAlias = dict[str, NDArray[Any] | Lookup]
Rows: TypeAlias = slice | NDArray[np.intp]

# For each role: 1 if it ends an exon and -1 if it begins one; then the same for an intron.
_SIGNS = np.array(
    [
        [(REGIONS[kind][0] == r) - (REGIONS[kind][1] == r) for r in (EXON, INTRON)]
        for _, kind in ROLES
    ],
    np.float64,
)


class Fitted(NamedTuple):
    """A feature with what it has learned."""

    feature: Feature
    learned: Learned


class LatticeTerms:
    """All that some features say about a lattice."""

    def __init__(self, features: Sequence[Fitted], lattice: Lattice) -> None:
        self.lattice = lattice
        strands = lattice.candidates.chunk.strands
        self.tracks = [_track_terms(features, strand) for strand in strands]
        self.sites = site_terms(features, lattice.candidates)
        self.segments: list[tuple[NDArray[np.intp], Terms]] = []
        for strand, parts, segments in lattice.segments():
            terms: Terms = {}
            for feature, learned in features:
                values = feature.segments(strands[strand], segments, learned)
                terms |= _checked(feature, values, (len(segments),))
            self.segments.append((parts, terms))
        self._track_names = {name for strand in self.tracks for terms in strand for name in terms}
        self._node_names = self._track_names.union(*(terms for _, terms in self.sites))
        self.names = self._node_names.union(*(terms for _, terms in self.segments))

    def scores(self, weights: Weights) -> NDArray[np.float64]:
        """The weighted sum on each part."""
        of_sites = site_sums(self.sites, weights, len(self.lattice.candidates))
        scores = self.lattice.to_parts(self._add_tracks(of_sites.copy(), weights))
        for parts, terms in self.segments:
            if weighted := _weighted(terms, weights):
                scores[parts] = sum(weighted)
        self.lattice.add_offered(scores, of_sites)
        if not np.isfinite(scores.sum()):
            names = sorted(self.names.intersection(weights))
            for name in names:
                self.column(name)
            raise _not_finite(names)
        return scores

    def column(self, name: str) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The parts on which one weight has a value, and those values."""
        found = [
            (parts, np.broadcast_to(each, parts.shape))
            for parts, terms in self.segments
            for each in _weighted(terms, {name: 1.0})
        ]
        if name in self._node_names:
            nodes, slots = self.lattice.sites
            of_sites = site_sums(self.sites, {name: 1.0}, len(self.lattice.candidates))
            found.append((nodes, self._add_tracks(of_sites, {name: 1.0}).take(slots)))
        parts, values = map(np.concatenate, zip(*found, strict=True))
        if not np.isfinite(values.sum()):
            raise _not_finite([name])
        kept = np.flatnonzero(values != 0)  # Far quicker on booleans.
        return parts.take(kept).astype(np.int32), values.take(kept)

    def _add_tracks(self, by_slot: NDArray[np.float64], weights: Weights) -> NDArray[np.float64]:
        if not self._track_names.isdisjoint(weights):
            _add_track_sums(by_slot, self.lattice.candidates, self.tracks, weights)
        return by_slot


def _not_finite(names: Sequence[str]) -> MarlowError:
    return MarlowError(f"the feature {', '.join(names)} gave a value that is not finite")


def site_terms(features: Sequence[Fitted], candidates: Candidates) -> list[tuple[Rows, Terms]]:
    """What the features say about the candidates of each role, with those candidates' rows."""
    groups: list[tuple[Rows, Terms]] = []
    asked = None
    if candidates.offered and len(candidates.offered.without_motif):  # Features need motifs.
        usual = ~candidates.are(candidates.offered.without_motif)
        candidates, asked = candidates.keep(candidates.phases & usual[:, None]), usual.nonzero()[0]
    for strand, rows, sites in candidates.groups():
        terms: Terms = {}
        for feature, learned in features if len(sites) else ():
            values = feature.sites(candidates.chunk.strands[strand], sites, learned)
            terms |= _checked(feature, values, (len(sites),), (len(sites), 3))
        groups.append((rows if asked is None else asked[rows], terms))
    return groups


def site_sums(
    groups: Iterable[tuple[Rows, Terms]], weights: Weights, sites: int
) -> NDArray[np.float64]:
    """The weighted sum for each site and phase."""
    total = np.zeros((sites, 3))
    for rows, terms in groups:
        weighted = _weighted(terms, weights)
        any_phase = np.reshape(sum(values for values in weighted if values.ndim < 2), (-1, 1))
        if weighted:
            total[rows] = sum((values for values in weighted if values.ndim == 2), any_phase)
    return total


def _fold(terms: Terms, weights: Weights) -> tuple[list[tuple[float, NDArray[Any]]], list[Lookup]]:
    """The plain terms with their weights, and one weighted table for each index array."""
    plain: list[tuple[float, NDArray[Any]]] = []
    tables: dict[tuple[int, int], Lookup] = {}
    for name in terms if len(weights) > 1 else terms.keys() & weights.keys():
        values = terms[name]
        if not (weight := weights.get(name)):
            continue
        if isinstance(values, Lookup):
            key, table = (id(values.index), len(values.table)), np.float64(weight) * values.table
            tables[key] = Lookup(
                table + tables[key].table if key in tables else table, values.index
            )
        else:
            plain.append((weight, values))
    return plain, list(tables.values())


def _weighted(terms: Terms, weights: Weights) -> list[NDArray[np.float64]]:
    plain, lookups = _fold(terms, weights)
    return [np.float64(weight) * values for weight, values in plain] + [
        table.take(index, mode="clip") for table, index in lookups
    ]


def _checked(feature: Feature, values: Values, *shapes: tuple[int, ...]) -> Terms:
    terms: Terms = {}
    for name, value in values.items():
        term = terms[f"{feature.name}.{name}"] = (
            value if isinstance(value, Lookup) else np.asarray(value)
        )
        shape = term.index.shape if isinstance(term, Lookup) else term.shape
        if shape and shape not in shapes:
            raise MarlowError(
                f"the feature {feature.name}.{name} gave values of shape {shape}, not {shapes[0]}"
            )
    return terms


def _track_terms(features: Sequence[Fitted], strand: Strand) -> list[Terms]:
    """The terms of each label."""

    def of_feature(feature: Feature, learned: Learned) -> list[tuple[Label, Terms]]:
        return [
            (label, _checked(feature, {name: values}, (len(strand),)))
            for name, label, values in feature.tracks(strand, learned)
        ]

    by_label: list[Terms] = [{} for _ in Label]
    for fitted in features:
        # Every pass of the sieve asks for them again.
        tracks = strand.cached(("tracks", fitted.feature.name), partial(of_feature, *fitted))
        for label, terms in tracks:
            by_label[label] |= terms
    return by_label


def _add_track_sums(
    by_slot: NDArray[np.float64],
    candidates: Candidates,
    tracks: Sequence[Sequence[Terms]],
    weights: Weights,
) -> None:
    """A segment sums to prefix[end] - prefix[start], so each of its two sites takes one term."""
    totals = np.empty((2, len(Label), len(candidates.chunk)), np.float32)
    for strand, by_label in enumerate(tracks):
        for total, terms in zip(totals[strand], by_label, strict=True):
            plain, lookups = _fold(terms, weights)
            total[:] = sum(weight * values for weight, values in plain if not values.ndim)
            for weight, values in plain:
                if values.ndim:
                    scanning.add_track(total, np.ascontiguousarray(values, np.float32), weight)
            for table, index in lookups:
                index = np.ascontiguousarray(index, np.int32)
                scanning.add_lookup(total, table.astype(np.float32), index)
    if candidates.barred is not None:
        totals[0][:, candidates.barred] = totals[1][:, ::-1][:, candidates.barred] = 0
    reverse = candidates.role.take(candidates.order) >= len(Site)
    for strand, order in enumerate((candidates.order[~reverse], candidates.order[reverse][::-1])):
        opposite, sites = (
            totals[1 - strand, Label.INTERGENIC],
            (candidates.position, candidates.role),
        )
        scanning.add_prefix_sums(totals[strand], opposite, order, *sites, _SIGNS, by_slot)
