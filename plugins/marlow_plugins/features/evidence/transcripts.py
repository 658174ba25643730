"""Spliced alignments of transcripts, for the default model."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    CODING,
    SIGNALS,
    TRANSCRIPT_EXONS,
    TRANSCRIPT_FRAMES,
    TRANSCRIPT_INTRONS,
    Chain,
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
    Value,
    Values,
)
from marlow_plugins.features.curves import curve
from marlow_plugins.features.evidence.junctions import Junctions
from marlow_plugins.features.evidence.support import (
    depth,
    matching,
    own,
    summed_at,
    whole_chains,
)
from marlow_plugins.features.evidence.typical import SplicedAlignments, typical

#: Weights of tracks are per this many bases.
_BASES = 50
#: A base's state is 0 if nothing aligns, and else 1 + the share, in tenths, that skip it.
_SKIPPED = np.append(0, np.linspace(0, 1, 11)) / _BASES
_SILENT = np.append(1, np.zeros(11)) / _BASES
_KEPT = np.append(0, np.linspace(1, 0, 11)) / _BASES


class Transcripts(SplicedAlignments):
    """Exact junctions weighted by their support, coverage, and where transcripts begin and end.

    Values are mostly shares of the alignments at a place, so they mean the same for a few ESTs
    as for deep sequencing, where rare mis-splicing leaves many junctions.
    """

    name: ClassVar[str] = "transcripts"
    needs: ClassVar[Kind] = "transcripts"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        total = self._total(strand)
        share = depth(strand, TRANSCRIPT_INTRONS) / np.maximum(total, np.float32(1e-6))
        state = (10 * share + np.float32(0.5)).astype(np.int32) + (total > 0)
        for label in CODING:
            yield Track("exon_kept", label, Lookup(_KEPT, state))
            yield Track("exon_skipped", label, Lookup(_SKIPPED, state))
            yield Track("silent_exon_base", label, Lookup(_SILENT, state))
        yield Track("intron_kept", Label.INTRON, Lookup(_KEPT, state))
        yield Track("intron_skipped", Label.INTRON, Lookup(_SKIPPED, state))

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS:
            return {}
        at, name = sites.position, sites.kind.name.lower()
        exons, introns = depth(strand, TRANSCRIPT_EXONS), own(strand, TRANSCRIPT_INTRONS)
        # The first base outside the coding sequence, and the last inside it.
        outside, inside = (at - 1, at) if sites.kind.opens_exon else (at, at - 1)
        total = self._total(strand)[outside]
        if sites.kind in (Site.DONOR, Site.ACCEPTOR):
            support = summed_at(
                introns.start if sites.kind == Site.DONOR else introns.end, introns.value, at
            )
            return self._junctions(strand).at_sites(sites) | {
                "junction": support > 0,
                "junction_share": support / np.maximum(total, 1),
                "junction_depth": np.tanh(np.log(np.maximum(support, 1)) / 3),
                "unspliced": (support == 0) & (total > 0),
                "unspliced_depth": (support == 0) * np.tanh(np.log(np.maximum(total, 1)) / 3),
            }
        covered = exons[inside] > 0
        edges = strand.cached(
            (self.name, "edges"),
            lambda: (
                np.flatnonzero(np.diff(self._total(strand) > 0, prepend=False, append=False))
                if self._total(strand).any()
                else np.zeros(1, np.intp)
            ),
        )
        row = np.searchsorted(edges, inside, side="right") - (sites.kind == Site.START)
        untranslated = np.abs(edges.take(row, mode="clip") - at) * covered
        values: dict[str, Value] = {
            f"{name}_covered": covered,
            f"{name}_skipped": (total - exons[outside]) / np.maximum(total, 1),
            **curve(f"{name}_utr", untranslated, (0, 10, 100, 400)),
            "silent_exon_end": ~covered,
            **self._junctions(strand).at_ends(sites),
        }
        if sites.kind == Site.START:
            starts = strand.signals(Site.START)
            starts = starts[exons[starts] > 0]
            earlier = np.searchsorted(starts, at) - np.searchsorted(starts, at - untranslated)
            values |= curve("earlier_starts", earlier, (0, 1, 3, 10))
        return values

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        introns = own(strand, TRANSCRIPT_INTRONS)
        if segments.kind == Segment.INTRON:
            matched = matching(introns, segments.start, segments.end) > 0
            return {"intron": matched, **self._junctions(strand).at_introns(segments)}
        if segments.kind == Segment.PARTIAL_INTRON:
            return {}

        def shares() -> NDArray[np.float64]:
            share = introns.value / np.maximum(self._total(strand)[introns.start], 1)
            return np.append(0, np.cumsum(share, dtype=np.float64))

        before = strand.cached((self.name, "shares"), shares)
        first, last = (np.searchsorted(introns.start, x) for x in (segments.start, segments.end))
        retained = np.minimum(before[last] - before[first], 2)
        return {"retained": retained, **self._junctions(strand).in_exons(segments)}

    def frames(self, strand: Strand) -> Iterable[Chain]:
        return whole_chains(strand, TRANSCRIPT_FRAMES)

    def sieve_weights(self) -> Mapping[str, float]:
        """A junction's two sites stand in for it."""
        usual = typical(self.needs)
        return {
            **usual,
            "seen": usual["seen"] + usual["intron"] / 2,
            "seen_long": usual["seen_long"] - usual["intron"] / 2,
            "junction_depth": usual["junction_depth"] + usual["intron_depth"] / 2,
        }

    def _junctions(self, strand: Strand) -> Junctions:
        key = self.name, "junctions"
        return strand.cached(key, lambda: Junctions(strand, self._total(strand)))

    def _total(self, strand: Strand) -> NDArray[np.float32]:
        """How many alignments span each base, aligned to it or not."""
        return strand.cached(
            self.name, lambda: depth(strand, TRANSCRIPT_EXONS) + depth(strand, TRANSCRIPT_INTRONS)
        )
