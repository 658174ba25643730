"""Two models as one: the score of a parse is a weighted sum of theirs."""

from collections.abc import Mapping
from dataclasses import replace

from marlow.genes.lattice.sieve import Sieve
from marlow.genes.model.trained import Model, Weighting


def mixed(
    one: Mapping[str, float], share: float, other: Mapping[str, float], others_share: float
) -> dict[str, float]:
    return {n: share * one.get(n, 0) + others_share * other.get(n, 0) for n in {**one, **other}}


def blended(own: Model, share: float, other: Model, others_share: float) -> Model:
    """`other` takes no evidence. Of a feature that both use, what `own` learned is kept."""
    names = {each.name for each in own.config.features}
    added = [each for each, _ in other.features if each.name not in names]

    def weighting(model: Model | Weighting) -> Weighting:
        sieve = _sieve(model.sieve, other.sieve, others_share / (share + others_share))
        weights = mixed(model.weights, share, other.weights, others_share)
        return Weighting(weights=weights, sieve=sieve)

    return replace(
        own,
        config=own.config.model_copy(update={"features": (*added, *own.config.features)}),
        plugins=other.plugins | own.plugins,
        genome_alone=own.genome_alone and weighting(own.genome_alone),
        longest_gene=round(
            own.longest_gene + others_share * max(other.longest_gene - own.longest_gene, 0)
        ),
        learned={**own.learned, **{each.name: other.learned.get(each.name, {}) for each in added}},
        **dict(weighting(own)),
    )


def _sieve(own: Sieve | None, other: Sieve | None, part: float) -> Sieve | None:
    if not own or not other:
        return own
    floors = ((1 - part) * a + part * b for a, b in zip(own.floors, other.floors, strict=True))
    edges = own.edge_weights or own.site_weights, other.edge_weights or other.site_weights
    return Sieve(
        floors=tuple(floors),
        site_weights=mixed(own.site_weights, 1 - part, other.site_weights, part),
        edge_weights=mixed(edges[0], 1 - part, edges[1], part),
        posterior=own.posterior,
    )
