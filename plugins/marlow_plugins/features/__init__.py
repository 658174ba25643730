"""The built-in features."""

from typing import Any

from marlow.api import Feature, hookimpl
from marlow_plugins.features.accuracy import NucleotideAccuracy, SiteAccuracy, SpliceAccuracy
from marlow_plugins.features.conrad.boundaries import Boundaries
from marlow_plugins.features.conrad.ests import Ests
from marlow_plugins.features.conrad.family import member
from marlow_plugins.features.conrad.footprints import Footprints
from marlow_plugins.features.conrad.gaps import Gaps
from marlow_plugins.features.conrad.lengths import Lengths
from marlow_plugins.features.conrad.phylogeny import Phylogeny
from marlow_plugins.features.conrad.reference import Reference
from marlow_plugins.features.conrad.transitions import Transitions
from marlow_plugins.features.evidence.conservation import Conservation
from marlow_plugins.features.evidence.other_genes import OtherGenes
from marlow_plugins.features.evidence.proteins import Proteins
from marlow_plugins.features.evidence.tracks import Tracks
from marlow_plugins.features.evidence.transcripts import Transcripts
from marlow_plugins.features.sequence.content import Content
from marlow_plugins.features.sequence.context import Context
from marlow_plugins.features.sequence.length_scores import LengthScores
from marlow_plugins.features.sequence.pretrained import Pretrained
from marlow_plugins.features.sequence.reading_frames import ReadingFrames
from marlow_plugins.features.sequence.repeats import Repeats
from marlow_plugins.features.sequence.signals import Signals
from marlow_plugins.features.sequence.site_networks import SiteNetworks


@hookimpl
def marlow_features() -> list[type[Feature]]:
    return [
        Pretrained,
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
        OtherGenes,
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


@hookimpl
def marlow_model_file(name: str) -> dict[str, Any] | None:
    return member(name)
