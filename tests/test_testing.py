from itertools import count

import numpy as np
import pytest
from pydantic import Field, PrivateAttr

from marlow.api import (
    Chart,
    Evaluation,
    Evaluator,
    Feature,
    Label,
    RnaTool,
    Table,
    Track,
    Trainer,
)
from marlow.plugin.registry import create, list_plugins
from marlow.testing import check_evaluator, check_feature, check_rna_tool, check_trainer

CHECKS = {
    Feature: check_feature,
    Trainer: check_trainer,
    RnaTool: check_rna_tool,
    Evaluator: check_evaluator,
}
OUTSIDE_PROGRAMS = {"external", "rnaz-program"}
CALLS = count()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (kind, each.name)
        for each in list_plugins().plugins
        for kind in CHECKS
        if each.kind == kind.kind and each.name not in OUTSIDE_PROGRAMS
    ],
)
def test_a_built_in_passes(kind, name, monkeypatch):
    monkeypatch.setattr("marlow_plugins.features.sequence.network.FEWEST_STEPS", 5)
    CHECKS[kind](create(kind, name))


def faulty(base, **methods):
    """A plugin with an option that is lost on saving, and a place to hide state."""

    class Faulty(base):
        name = "faulty"
        unsaved: int = Field(0, exclude=True)
        _state: dict = PrivateAttr(default_factory=dict)

    return type("Faulty", (Faulty,), {"__module__": __name__, **methods})(unsaved=1)


def at_sites(value, **methods):
    def sites(self, strand, sites, learned):
        return {"x": value(strand, sites.position, learned)}

    return faulty(Feature, sites=sites, **methods)


def at_bases(value):
    return faulty(Feature, tracks=lambda _, strand, __: [Track("x", Label.INTRON, value(strand))])


def at_segments(value):
    return faulty(Feature, segments=lambda _, strand, spans, __: {"x": value(strand, spans)})


def nan_without_evidence(self, strand, sites, learned):
    return {"x": 1.0 if strand.evidence.informants else np.nan}


class NeedsAlignments(Feature):
    needs = "alignments"


def scoring(score, method="score"):
    methods = {"score": lambda _, batch, seeds: batch.mean(axis=(1, 2))}
    return faulty(RnaTool, **methods | {method: lambda self, batch, _: score(self, batch)})


def training(train):
    return faulty(Trainer, train=lambda self, problem: train(self, problem.initial))


def judging(verdict):
    return faulty(Evaluator, evaluate=lambda self, _: verdict(self))


FAULTS = {
    "shapes": [
        faulty(Feature),
        at_bases(lambda strand: strand.bases[1:]),
        at_sites(lambda _, at, __: np.zeros((len(at), 2))),
        training(lambda _, initial: initial[1:]),
        scoring(lambda _, batch: batch.mean(axis=2)),
        scoring(lambda _, batch: np.full((len(batch), 2), 0.5), "classify"),
        scoring(lambda _, batch: np.full((len(batch), 5), 0.5), "classify"),
        judging(lambda _: None),
        judging(lambda _: Evaluation({"x": "high"})),
        judging(lambda _: Evaluation({}, [Table("t", ["a", "b"], [[1]])])),
        judging(lambda _: Evaluation({}, charts=[Chart("c", [1, 2], {"s": [1]})])),
    ],
    "finite values": [
        at_segments(lambda _, spans: np.where(spans.length > 300, -np.inf, 0)),
        faulty(NeedsAlignments, sites=nan_without_evidence),
        training(lambda _, initial: initial * np.nan),
        scoring(lambda _, batch: np.full(len(batch), np.inf)),
        scoring(lambda _, batch: np.full(len(batch), np.nan)),
        judging(lambda _: Evaluation({"x": np.nan})),
    ],
    "repeatability": [
        at_sites(lambda _, __, learned: learned["x"], fit=lambda *_: {"x": np.array(next(CALLS))}),
        training(lambda _, initial: initial + next(CALLS)),
        scoring(lambda _, batch: np.full(len(batch), next(CALLS))),
        judging(lambda _: Evaluation({"x": next(CALLS)})),
    ],
    "save and load": [
        at_sites(lambda *_: 1.0, fit=lambda *_: {"x": {"a": 1}}),
        faulty(
            Feature,
            fit=lambda self, *_: self._state.update(x=1.0) or {},
            sites=lambda self, *_: {"x": self._state.get("x", 0.0)},
        ),
        training(lambda self, initial: initial + self.unsaved),
        scoring(lambda self, batch: np.full(len(batch), self.unsaved)),
        judging(lambda self: Evaluation({"x": self.unsaved})),
    ],
    "chunk independence": [
        at_sites(lambda strand, at, _: strand.bases.take(at - 100, mode="clip")),
        at_bases(lambda strand: strand.bases - strand.bases.mean()),
        at_segments(lambda _, spans: spans.start),
        scoring(lambda _, batch: batch.mean(axis=(1, 2)) - batch.mean()),
        scoring(lambda _, batch: np.arange(len(batch)), "screen"),
        scoring(lambda _, batch: np.eye(5)[np.arange(len(batch)) % 5], "classify"),
    ],
    "strand symmetry": [
        at_bases(lambda strand: strand.bases == (3 if strand.reverse else 0)),
        at_sites(lambda strand, *_: float(strand.reverse)),
    ],
}


@pytest.mark.parametrize(
    ("rule", "plugin"), [(rule, plugin) for rule, plugins in FAULTS.items() for plugin in plugins]
)
def test_a_fault_is_caught_and_named(rule, plugin):
    [check] = [check for kind, check in CHECKS.items() if isinstance(plugin, kind)]
    with pytest.raises(AssertionError, match=f"'faulty' fails the check of {rule}: "):
        check(plugin)
