"""The built-in features."""

from marlow.api import Feature, hookimpl
from marlow_plugins.features.accuracy import NucleotideAccuracy, SpliceAccuracy
from marlow_plugins.features.boundaries import Boundaries
from marlow_plugins.features.lengths import Lengths
from marlow_plugins.features.reference import Reference
from marlow_plugins.features.transitions import Transitions


@hookimpl
def marlow_features() -> list[type[Feature]]:
    return [Reference, Lengths, Transitions, Boundaries, NucleotideAccuracy, SpliceAccuracy]
