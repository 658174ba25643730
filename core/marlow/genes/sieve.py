"""The cascade that leaves a few candidate sites in a hundred for the full lattice.

First a floor on each site's own score. Then one forward-backward pass with the cheap features
over a lattice without explicit lengths, whose size is linear in the number of sites.
"""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.genes.feature import Feature, Track, Values
from marlow.genes.lattice import Candidates, build_lattice
from marlow.genes.scoring import Fitted, LatticeTerms, Weights, site_terms, weighted_sum
from marlow.genes.states import CODING, Label, Site, Sites
from marlow.genes.strand import Strand
from marlow.plugin.base import Learned, Settings
from marlow_kernels import paths


class Pruning(Settings):
    """The `pruning` section of a model file."""

    #: The share of each kind's true sites, in training, that score above the floor.
    site_recall: float = Field(0.999, gt=0.5, le=1)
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
    terms = site_terms(sieve_features(features), candidates)
    return weighted_sum(terms, weights, np.zeros((len(candidates), 3)))


class Sieve(Settings):
    """A trained cascade."""

    weights: dict[str, float]
    #: The lowest score for each kind of site.
    floors: tuple[float, ...] = Field(min_length=len(Site), max_length=len(Site))
    posterior: float

    def above_floor(self, features: Sequence[Fitted], candidates: Candidates) -> NDArray[np.bool_]:
        """The slots that pass the first step."""
        floors = np.tile(self.floors, 2)[candidates.role, None]
        return candidates.phases & (site_scores(features, self.weights, candidates) >= floors)

    def probable(self, features: Sequence[Fitted], candidates: Candidates) -> NDArray[np.bool_]:
        """The slots that pass the second step."""
        lattice = build_lattice(candidates, explicit=False)
        scores = LatticeTerms(sieve_features(features), lattice).scores(self.weights)
        _, marginal, _ = paths.marginals(lattice.first_edge, lattice.source, scores)
        return lattice.to_slots(marginal) >= self.posterior

    def __call__(self, features: Sequence[Fitted], candidates: Candidates) -> Candidates:
        candidates = candidates.keep(self.above_floor(features, candidates))
        return candidates.keep(self.probable(features, candidates))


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
