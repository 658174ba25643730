"""Choosing a model's weights for the evidence at hand.

Weights that were trained with evidence hold only for evidence like it: they count its absence
against a gene. So they are blended with the genome-alone weights, by how much of the training's
evidence is there. What they give up goes to the features' typical weights, which hold for any.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from marlow.errors import MarlowError
from marlow.evidence.kinds import Kind
from marlow.evidence.marks import PROTEIN_INTRONS, SPLICED, TRANSCRIPT_INTRONS
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Vetting
from marlow.formats.sequence_names import some_names
from marlow.genes.model.blending import mixed
from marlow.genes.model.trained import Model

#: Trained weights count from not at all to in full as this share of their evidence is there.
SPARSE, AMPLE = 0.3, 0.85
#: They do not count if a channel covers this much more of the coding bases than in training.
#: Junctions that cover coding bases are false, and trained weights would follow them.
_EXCESS, _EXCESS_OF_JUNCTIONS = 0.4, 0.15
_LEAST_TRUST = 0.8
#: The share of coding bases or introns that evidence usually reaches.
_MIDDLING = 0.65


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
    if not model.evidence:
        return 0.0
    given = {name: value for name, value in vetting.profile.items() if _kind(name) in kinds}
    trained = model.profile or _assumed_profile(model, given)
    for name, value in given.items():
        if _kind(name) in SPLICED and _kind(name) in model.evidence:
            junctions = name in (TRANSCRIPT_INTRONS, PROTEIN_INTRONS)
            excess = value - trained.get(name, 0) > (_EXCESS_OF_JUNCTIONS if junctions else _EXCESS)
            if excess or vetting.trust[_kind(name)] < _LEAST_TRUST:
                return 0.0
    there = []
    for kind in model.evidence:
        own = {name: value for name, value in trained.items() if _kind(name) == kind}
        own.pop(SPLICED[kind][1] if kind in SPLICED else "", None)
        if kind == "tracks":  # How much a track covers says nothing of how complete it is.
            there.append(sum(name in given for name in own) / max(len(own), 1))
        elif total := sum(own.values()):
            there.append(sum(min(given.get(name, 0), value) for name, value in own.items()) / total)
        else:
            there.append(float(kind in kinds))
    return min(max((sum(there) / len(there) - SPARSE) / (AMPLE - SPARSE), 0.0), 1.0)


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


def _assumed_profile(model: Model, given: Mapping[str, float]) -> Mapping[str, float]:
    """Models of format 1 do not say what their evidence was like.

    They keep their genes if it is taken to be like that given, unless this is sparse or noisy.
    """
    profile: dict[str, float] = {}
    for kind in model.evidence:
        if kind in SPLICED:
            exons, introns = SPLICED[kind]
            for name in kind, exons:
                is_sparse = given.get(name, 0) < SPARSE * _MIDDLING
                profile[name] = _MIDDLING if is_sparse else given[name]
            profile[introns] = 0.05
        for name in (f"{kind}.{source}" for source in _sources(model, kind)):
            profile[name] = given.get(name, _MIDDLING)
    return profile
