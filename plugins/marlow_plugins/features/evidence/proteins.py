"""Spliced alignments of proteins, for the default model."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    CODING,
    PROTEIN_EXONS,
    PROTEIN_INTRONS,
    PROTEIN_STARTS,
    PROTEIN_STOPS,
    SIGNALS,
    Feature,
    Kind,
    Label,
    Learned,
    Lookup,
    Segment,
    Segments,
    Site,
    Sites,
    Strand,
    Track,
    Values,
)
from marlow_plugins.features.evidence.support import (
    codon_positions,
    depth,
    matching,
    own,
    summed_at,
)

#: Weights of tracks are per this many bases.
_BASES = 100
#: A base's state has a bit for each codon position that proteins give it, and this for an intron.
_IN_INTRON = 8
_STATES = np.arange(16)

#: Rounded from training on Cryptococcus, and on it with yeast, Arabidopsis and human at once.
TYPICAL_WEIGHTS = {
    "splice": 0.45,
    "splice_identity": 0.6,
    "splice_in_frame": 0.4,
    "splice_cuts_exon": -0.6,
    "intron": 0.85,
    "start": 0.9,
    "start_cuts_exon": -0.5,
    "stop": 1.0,
    "stop_in_frame": 0.45,
    "stop_cuts_exon": -0.3,
    "frame": 0.1,
    "other_frame": -0.4,
    "exon_in_intron": -0.15,
    "intron_in_exon": -0.6,
    "intron_in_intron": 0.2,
}


class Proteins(Feature):
    """The frames, splice sites, starts and stops that aligned proteins support."""

    name: ClassVar[str] = "proteins"
    needs: ClassVar[Kind] = "proteins"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        state = self._state(strand)
        coding, intron = _STATES % _IN_INTRON > 0, _STATES == _IN_INTRON
        for label in CODING:
            in_frame = _STATES >> label & 1
            yield Track("frame", label, Lookup(in_frame / _BASES, state))
            yield Track("other_frame", label, Lookup(coding * (1 - in_frame) / _BASES, state))
            yield Track("exon_in_intron", label, Lookup(intron / _BASES, state))
        yield Track("intron_in_exon", Label.INTRON, Lookup(coding / _BASES, state))
        yield Track("intron_in_intron", Label.INTRON, Lookup(intron / _BASES, state))

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS:
            return {}
        at, opens = sites.position, sites.kind.opens_exon
        name, channel = {
            Site.START: ("start", PROTEIN_STARTS),
            Site.STOP: ("stop", PROTEIN_STOPS),
        }.get(sites.kind, ("splice", PROTEIN_INTRONS))
        marks = own(strand, channel)
        ends = marks.start if sites.kind in (Site.START, Site.DONOR) else marks.end
        identity = np.minimum(summed_at(ends, marks.value, at), 1)
        state = self._state(strand)
        # Whether a protein's exon runs on, in each phase, past the site or up to it.
        phases = np.arange(3)
        after = state[at, None] >> phases & 1
        before = state[at - 1, None] >> (phases - 1) % 3 & 1
        inside, outside = (after, before) if opens else (before, after)
        if sites.kind == Site.STOP:
            inside = state[at - 4, None] >> 2 & np.ones(3, np.int32)
        return {
            name: identity > 0,
            f"{name}_identity": np.where(identity > 0, 4 * (identity - 0.75), 0),
            f"{name}_in_frame": inside,
            f"{name}_cuts_exon": outside * (identity == 0)[:, None],
        }

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        if segments.kind == Segment.INTRON:
            return {
                "intron": matching(own(strand, PROTEIN_INTRONS), segments.start, segments.end) > 0
            }
        if segments.kind == Segment.PARTIAL_INTRON:
            return {}
        starts = own(strand, PROTEIN_INTRONS).start
        inside = np.searchsorted(starts, segments.end) - np.searchsorted(starts, segments.start)
        return {"retained": inside > 0}

    def initial_weight(self, name: str) -> float:
        return TYPICAL_WEIGHTS.get(name, 0.0)

    def untrained_weights(self) -> Mapping[str, float]:
        return TYPICAL_WEIGHTS

    def _state(self, strand: Strand) -> NDArray[np.int32]:
        def state() -> NDArray[np.int32]:
            bits = codon_positions(own(strand, PROTEIN_EXONS), len(strand))
            bits[depth(strand, PROTEIN_INTRONS) > 0] |= _IN_INTRON
            return bits

        return strand.cached(self.name, state)
