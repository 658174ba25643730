"""Spliced alignments of proteins, for the default model."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from math import log
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    CODING,
    PROTEIN_CHAINS,
    PROTEIN_EXONS,
    PROTEIN_INTRONS,
    PROTEIN_STARTS,
    PROTEIN_STOPS,
    SIGNALS,
    Chain,
    Kind,
    Label,
    Learned,
    Lookup,
    Marks,
    Segment,
    Segments,
    Site,
    Sites,
    Strand,
    Track,
    Value,
    Values,
)
from marlow_plugins.features.evidence.support import (
    codon_positions,
    depth,
    matching,
    own,
    summed_at,
    whole_chains,
)
from marlow_plugins.features.evidence.typical import SplicedAlignments

#: Weights of tracks are per this many bases.
_BASES = 100
#: A base's state has a bit for each codon position that proteins give it, and this for an intron.
_IN_INTRON = 8
#: Above those bits, it counts how many of these identities a protein reaches there.
_CLOSE = 0.7, 0.85
_STATES = np.arange(16 * (len(_CLOSE) + 1))
_CLOSENESS = _STATES // 16 / len(_CLOSE)


class Proteins(SplicedAlignments):
    """The frames, splice sites, starts and stops that aligned proteins support."""

    name: ClassVar[str] = "proteins"
    needs: ClassVar[Kind] = "proteins"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        state = self._state(strand)
        coding, intron = _STATES % _IN_INTRON > 0, _STATES % 16 == _IN_INTRON
        tables = [
            ("intron_in_exon", Label.INTRON, coding),
            ("intron_in_intron", Label.INTRON, intron),
        ]
        for label in CODING:
            in_frame = _STATES >> label & 1
            tables += [("frame", label, in_frame), ("other_frame", label, coding * (1 - in_frame))]
            tables += [("exon_in_intron", label, intron)]
            yield Track("silent_exon_base", label, Lookup((_STATES == 0) / _BASES, state))
        for name, label, table in tables:
            yield Track(name, label, Lookup(table / _BASES, state))
            yield Track(f"close_{name}", label, Lookup(table * _CLOSENESS / _BASES, state))
        # An intron across the end of one protein or the start of the next fuses two genes.
        for name, channel in ("start", PROTEIN_STARTS), ("stop", PROTEIN_STOPS):
            ends = (depth(strand, channel) > 0) & (state & _IN_INTRON == 0)
            yield Track(f"intron_over_{name}", Label.INTRON, ends / np.float32(3))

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
        # The states of the exon's outermost base, but for a stop codon, and of the base beyond it.
        inner = state[at if opens else at - (4 if sites.kind == Site.STOP else 1)]
        outer = state[at - 1 if opens else at]
        case = (inner * _IN_INTRON + outer % _IN_INTRON) * 2 + (seen := identity > 0)
        by_phase = 3 * case[:, None] + np.arange(3, dtype=np.int32)
        values: dict[str, Value] = {
            key.format(name): Lookup(table, by_phase)
            for key, table in _site_tables(sites.kind).items()
        }
        return values | {f"{name}_identity": np.where(seen, 4 * (identity - 0.75), 0)}

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        start, end = segments.start, segments.end
        if segments.kind == Segment.INTRON:
            return {"intron": matching(own(strand, PROTEIN_INTRONS), start, end) > 0}
        if segments.kind == Segment.PARTIAL_INTRON:
            return {}
        starts = own(strand, PROTEIN_INTRONS).start
        retained = np.searchsorted(starts, end) > np.searchsorted(starts, start)
        same = matching(own(strand, PROTEIN_EXONS), start, end) > 0
        close = _CLOSENESS[self._state(strand)[(start + end) // 2]]
        return {
            "retained": retained,
            "close_retained": retained * close,
            "exon": same,
            "close_exon": same * close,
        }

    def frames(self, strand: Strand) -> Iterable[Chain]:
        """The alignments that run from a start codon to a stop."""
        for chain in whole_chains(strand, PROTEIN_CHAINS):
            if chain.traits["has_start"] and chain.traits["has_stop"]:
                traits = {
                    "frame": 1,
                    "identity": 4 * (chain.value - 0.75),
                    "introns": log(len(chain.exons)),
                }
                yield replace(chain, traits=traits)

    def _state(self, strand: Strand) -> NDArray[np.int32]:
        def state() -> NDArray[np.int32]:
            bits = codon_positions(own(strand, PROTEIN_EXONS), len(strand))
            bits[depth(strand, PROTEIN_INTRONS) > 0] |= _IN_INTRON
            both = Marks.joined([own(strand, PROTEIN_EXONS), own(strand, PROTEIN_INTRONS)])
            for least in _CLOSE:
                bits += 16 * (both[both.value >= least].depth(len(strand)) > 0)
            return bits

        return strand.cached(self.name, state)


@cache
def _site_tables(kind: Site) -> dict[str, NDArray[np.float64]]:
    """For each case of `Proteins.sites` and each phase. Sites are millions, and cases few."""
    inner, outer, seen, phase = np.indices((len(_STATES), _IN_INTRON, 2, 3)).reshape(4, -1)
    # Whether a protein's exon runs on, in this phase, past the site or up to it.
    within, beyond = (phase, (phase - 1) % 3) if kind.opens_exon else ((phase - 1) % 3, phase)
    tables = {
        "{}": seen,
        "{}_in_frame": inner >> (2 if kind == Site.STOP else within) & 1,
        "{}_cuts_exon": (outer >> beyond & 1) * (1 - seen),
        "{}_in_intron": (inner % 16 == _IN_INTRON) * (1 - seen),
    }
    close = {f"close_{key}": table * _CLOSENESS[inner] for key, table in tables.items()}
    return {key: 1.0 * x for key, x in (tables | close | {"silent_exon_{}": inner == 0}).items()}
