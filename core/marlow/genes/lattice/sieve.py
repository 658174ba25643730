"""The cascade that leaves only the likely sites and segments for the whole model to score.

1. A floor on each site's own score.
2. A forward-backward pass with the cheap features drops sites. Its lattice has no explicit
   lengths, so its size is linear in the number of sites.
3. If there are costly features, a pass with lengths drops edges.
"""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.genes.lattice.feature import Feature, Track, Values
from marlow.genes.lattice.graph import Candidates, Lattice, build_lattice
from marlow.genes.lattice.scoring import Fitted, LatticeTerms, Weights, site_sums, site_terms
from marlow.genes.lattice.states import CODING, Label, Site, Sites
from marlow.genes.lattice.strand import Strand
from marlow.genes.lattice.truth import Truth
from marlow.plugin.base import Learned, Settings
from marlow_kernels.genes import paths

#: The most sites, each in one phase, that pass in 1,000 bases. Only tandem repeats have more,
#: and there every site would be joined to every other.
CROWD = 200


class Pruning(Settings):
    """The `pruning` section of a model file."""

    #: The share of each kind's true sites, in training, that score above the floor.
    site_recall: float = Field(0.9998, gt=0.5, le=1)
    #: A site is kept if the sieve gives it at least this probability.
    posterior: float = Field(1e-4, gt=0, lt=0.5)


class _Rates(Feature):
    """A cost per site and per base, which stands in for the length distributions."""

    name: ClassVar[str] = "sieve"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        yield from (Track("exon", label, -0.01) for label in CODING)
        yield Track("intron", Label.INTRON, -0.01)

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        return {sites.kind.name.lower(): -4.0}


def sieve_features(features: Sequence[Fitted]) -> list[Fitted]:
    """Those that the sieve uses."""
    return [Fitted(_Rates(), {}), *(each for each in features if not each.feature.costly)]


def site_scores(
    features: Sequence[Fitted], weights: Weights, candidates: Candidates
) -> NDArray[np.float64]:
    """Each site's own score under the sieve's features, by phase."""
    return site_sums(site_terms(sieve_features(features), candidates), weights, len(candidates))


class Sieve(Settings):
    """A trained cascade. In training, its steps keep the truth whatever they make of it."""

    #: The lowest score for each kind of site.
    floors: tuple[float, ...] = Field(min_length=len(Site), max_length=len(Site))
    site_weights: dict[str, float]
    #: None if the model has no costly feature.
    edge_weights: dict[str, float] | None = None
    posterior: float
    #: The weights that the floors were set without. They may lift a site over, but not sink it.
    untrained: frozenset[str] = Field(frozenset(), exclude=True)

    def above_floor(
        self, features: Sequence[Fitted], candidates: Candidates, truth: Truth | None = None
    ) -> Candidates:
        """The first step."""
        floors = np.tile(self.floors, 2)[candidates.role, None]
        if candidates.offered:
            floors[candidates.are(candidates.offered.sites)] = -np.inf
        terms = site_terms(sieve_features(features), candidates)
        above = site_sums(terms, self.site_weights, len(candidates)) >= floors
        if self.untrained:
            trained = {n: w for n, w in self.site_weights.items() if n not in self.untrained}
            above |= site_sums(terms, trained, len(candidates)) >= floors
        kept = candidates.phases & above
        return candidates.keep(kept | truth.slots(candidates) if truth else kept)

    def likely_sites(
        self, features: Sequence[Fitted], candidates: Candidates, truth: Truth | None = None
    ) -> Candidates:
        """The second step."""
        lattice = build_lattice(candidates, explicit=False)
        posterior = lattice.to_slots(self._posterior(features, lattice, self.site_weights))
        kept = _uncrowded(candidates, posterior, posterior >= self.posterior)
        kept |= candidates.of_offered_genes()
        return candidates.keep(kept | truth.slots(candidates) if truth else kept)

    def likely_edges(
        self, features: Sequence[Fitted], candidates: Candidates, truth: Truth | None = None
    ) -> Lattice:
        """The third step."""
        lattice = build_lattice(candidates)
        if self.edge_weights is None:
            return lattice
        kept = self._posterior(features, lattice, self.edge_weights) >= self.posterior
        if candidates.offered:
            kept |= lattice.among(candidates.of_offered_genes())
        return lattice.keep(kept | (truth.parts(lattice) > 0) if truth else kept)

    def __call__(self, features: Sequence[Fitted], candidates: Candidates) -> Lattice:
        candidates = self.likely_sites(features, self.above_floor(features, candidates))
        return self.likely_edges(features, candidates)

    def with_weights(
        self, added: dict[str, float], for_sites: dict[str, float] | None = None
    ) -> "Sieve":
        edge_weights = self.edge_weights and self.edge_weights | added
        site_weights = self.site_weights | (for_sites or added)
        update = {"site_weights": site_weights, "edge_weights": edge_weights}
        untrained = self.untrained.union(for_sites or ())
        return self.model_copy(update={**update, "untrained": untrained})

    def _posterior(
        self, features: Sequence[Fitted], lattice: Lattice, weights: Weights
    ) -> NDArray[np.float64]:
        scores = LatticeTerms(sieve_features(features), lattice).scores(weights)
        return paths.marginals(lattice.first_edge, lattice.source, scores)[1]


def _uncrowded(
    candidates: Candidates, posterior: NDArray[np.float64], kept: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Of the slots that are kept, the likeliest in each kilobase of their sequence."""
    sites, phases = np.nonzero(kept)
    chunk, position = candidates.chunk, candidates.forward_position[sites]
    piece = chunk.strands[0].piece_at(position)
    shifts = np.array([each.start for each in chunk.pieces]) - chunk.strands[0].pieces[:, 0]
    block = (piece << 32) + (position + shifts[piece]) // 1000
    order = np.lexsort((-posterior[sites, phases], block))
    surplus = order[CROWD:][block[order[CROWD:]] == block[order[:-CROWD]]]
    kept[sites[surplus], phases[surplus]] = False
    return kept


def floors_for(kinds: NDArray[np.uint8], scores: NDArray[np.float64], recall: float) -> list[float]:
    """Floors that keep a share `recall` of true sites with these kinds and scores."""
    floors = []
    for kind in Site:
        found = np.sort(scores[kinds == kind])
        if kind >= Site.EXON_IN or len(found) < 20:
            floors.append(-1e30)
            continue
        # Few sites cannot show so low a quantile, so the tail is continued as an exponential.
        tail = max(10, len(found) // 50)
        scale = float(found[tail] - found[:tail].mean())
        depth = np.log(tail / len(found) / max(1 - recall, 1e-12))
        floors.append(float(found[tail] - scale * depth - 1e-6))
    return floors
