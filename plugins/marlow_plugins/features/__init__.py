"""The built-in features."""

from marlow.api import Feature, hookimpl
from marlow_plugins.features.accuracy import NucleotideAccuracy, SiteAccuracy, SpliceAccuracy
from marlow_plugins.features.boundaries import Boundaries
from marlow_plugins.features.conservation import Conservation
from marlow_plugins.features.content import Content
from marlow_plugins.features.context import Context
from marlow_plugins.features.ests import Ests
from marlow_plugins.features.footprints import Footprints
from marlow_plugins.features.gaps import Gaps
from marlow_plugins.features.length_scores import LengthScores
from marlow_plugins.features.lengths import Lengths
from marlow_plugins.features.phylogeny import Phylogeny
from marlow_plugins.features.proteins import Proteins
from marlow_plugins.features.reading_frames import ReadingFrames
from marlow_plugins.features.reference import Reference
from marlow_plugins.features.repeats import Repeats
from marlow_plugins.features.signals import Signals
from marlow_plugins.features.site_networks import SiteNetworks
from marlow_plugins.features.tracks import Tracks
from marlow_plugins.features.transcripts import Transcripts
from marlow_plugins.features.transitions import Transitions


@hookimpl
def marlow_features() -> list[type[Feature]]:
    return [
        Content,
        Signals,
        LengthScores,
        Repeats,
        SiteNetworks,
        Context,
        ReadingFrames,
        Conservation,
        Transcripts,
        Proteins,
        Tracks,
        Ests,
        Reference,
        Lengths,
        Transitions,
        Boundaries,
        Phylogeny,
        Gaps,
        Footprints,
        NucleotideAccuracy,
        SiteAccuracy,
        SpliceAccuracy,
    ]
