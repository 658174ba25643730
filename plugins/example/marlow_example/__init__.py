"""One Marlow plugin of each kind, and a measure of accuracy."""

from marlow.api import Evaluator, Feature, RnaTool, Step, Trainer, hookimpl
from marlow_example.coding_accuracy import CodingAccuracy
from marlow_example.cpg_island import CpgIsland
from marlow_example.exon_count import ExonCount
from marlow_example.masker import Masker
from marlow_example.shrunk import Shrunk
from marlow_example.stability import Stability


@hookimpl
def marlow_features() -> list[type[Feature]]:
    return [CpgIsland, CodingAccuracy]


@hookimpl
def marlow_trainers() -> list[type[Trainer]]:
    return [Shrunk]


@hookimpl
def marlow_rna_tools() -> list[type[RnaTool]]:
    return [Stability]


@hookimpl
def marlow_evaluators() -> list[type[Evaluator]]:
    return [ExonCount]


@hookimpl
def marlow_steps() -> list[type[Step]]:
    return [Masker]
