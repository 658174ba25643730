"""Choosing a model's weights for the evidence at hand.

Weights that were trained with evidence rest on its error rates: on how seldom it is silent about a
gene, and how seldom a junction skips coding bases. So they count by the share of that worth which
the evidence at hand has. What they give up goes to the typical weights, which hold for any.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from math import log, prod
from statistics import fmean

from marlow.errors import MarlowError
from marlow.evidence.kinds import Kind
from marlow.evidence.marks import SPLICED, TRACK
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Vetting
from marlow.formats.sequence_names import some_names
from marlow.genes.model.blending import mixed
from marlow.genes.model.trained import Model

#: Training withholds this share of its evidence, so no weight rests on a lower error rate.
_LEAST_RATE = 0.1
#: In nats. Weights do not rest on what was worth less than this in training.
_SLIGHT = 0.1
#: Rates are measured on samples, so this share of the worth counts as all of it.
_AS_GOOD = 0.75
#: Models of format 1 have no profile. Their evidence is taken to have reached this share of genes.
_ASSUMED = 0.3


def weighed(model: Model, kinds: Collection[Kind], vetting: Vetting | None) -> Model:
    """The model for a sequence that these kinds of evidence touch."""
    if not kinds or not vetting:
        return model.given(kinds)
    share = trained_share(model, kinds, vetting)
    if share == 1:
        return model.given(kinds, vetting.trust)
    typical = model.given(()).given(set(kinds) & typical_kinds(model), vetting.trust)
    if not share:
        return typical
    trained = model.given(kinds, vetting.trust)
    weights = mixed(trained.weights, share, typical.weights, 1 - share)
    return replace(trained, weights=weights, sieve=typical.sieve)


def typical_kinds(model: Model) -> frozenset[Kind]:
    """The kinds of evidence that a model can use without having been trained on them."""
    features = model.config.reading("genes").features
    return frozenset(f.needs for f in features if f.needs and f.untrained_weights())


def trained_share(model: Model, kinds: Collection[Kind], vetting: Vetting) -> float:
    """The mean worth of the kinds' silence, times that of their words, as shares of training's."""
    given = {name: value for name, value in vetting.profile.items() if _kind(name) in kinds}
    silence, word = [], []
    for kind in model.evidence:
        exons, junctions = SPLICED.get(kind, ("", ""))
        names = [kind, exons] if exons else [f"{kind}.{each}" for each in _sources(model, kind)]
        trained = model.profile or dict.fromkeys(names, _ASSUMED)
        own = [name for name in trained if _kind(name) == kind and name != junctions]
        misses = [(_missed(given, name), _missed(trained, name)) for name in own]
        silence.append(_share_of_worth(misses) * (kind in kinds))
        if exons and kind in kinds:
            false = given.get(junctions, 0), trained.get(junctions, 0)
            word.append(_share_of_worth([false]) * vetting.trust.get(kind, 1))
    return min(fmean(silence or [0]) * prod(word) / _AS_GOOD, 1)


def _missed(profile: Mapping[str, float], name: str) -> float:
    """How much a track covers says nothing of how complete it is."""
    return float(name not in profile) if name.startswith(TRACK) else 1 - profile.get(name, 0)


def _share_of_worth(rates: list[tuple[float, float]]) -> float:
    """From error rates, at hand and in training. What errs at the rate e is worth -ln(e)."""
    worths = [[-log(max(rate, _LEAST_RATE)) for rate in pair] for pair in rates]
    trained = sum(each[1] for each in worths)
    return sum(map(min, worths)) / trained if trained > _SLIGHT else 1.0


def check_evidence(model: Model, evidence: GenomeEvidence) -> None:
    """Refuse kinds of evidence and tracks that a model has no weights for."""
    model.given(evidence.kinds)
    known = _sources(model, "tracks")
    if known and (unknown := evidence.sources("tracks") - known):
        raise MarlowError(
            f"this model has no weights for the track {some_names(unknown)}; "
            f"it was trained with {some_names(known)}"
        )


def _kind(name: str) -> str:
    return name.partition(".")[0]


def _sources(model: Model, kind: Kind) -> set[str]:
    readers = [fitted for fitted in model.features if fitted.feature.needs == kind]
    return {name for feature, learned in readers for name in feature.sources(learned)}
