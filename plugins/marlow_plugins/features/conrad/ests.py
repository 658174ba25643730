"""Conrad's nine EST features."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    CODING,
    TRANSCRIPT_EXONS,
    TRANSCRIPT_INTRONS,
    Feature,
    Kind,
    Label,
    Learned,
    Lookup,
    Site,
    Sites,
    Strand,
    Track,
    Values,
)
from marlow_plugins.features.evidence.support import depth

NONE, EXON, INTRON, MIXED = range(4)


class Ests(Feature):
    """Whether transcripts call a base exon, intron or both, and agree on splices, as in Conrad."""

    name: ClassVar[str] = "ests"
    needs: ClassVar[Kind] = "transcripts"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        calls = self._calls(strand)

        def any_of(*wanted: int) -> Lookup:
            return Lookup(np.isin(np.arange(4), wanted), calls)

        for label in CODING:
            yield Track("exon_exon", label, any_of(EXON))
            yield Track("exon_mixed", label, any_of(MIXED))
        yield Track("intron_intron", Label.INTRON, any_of(INTRON))
        yield Track("intron_mixed", Label.INTRON, any_of(MIXED))
        yield Track("intergenic_either", Label.INTERGENIC, any_of(EXON, INTRON))
        yield Track("intergenic_mixed", Label.INTERGENIC, any_of(MIXED))

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in (Site.DONOR, Site.ACCEPTOR):
            return {}
        calls = self._calls(strand)
        exon_side, intron_side = calls[sites.position - 1], calls[sites.position]
        if sites.kind == Site.ACCEPTOR:
            exon_side, intron_side = intron_side, exon_side
        agrees = (
            (exon_side & EXON > 0)
            & (intron_side & INTRON > 0)
            & ((exon_side != MIXED) | (intron_side != MIXED))
        )
        return {sites.kind.name.lower(): agrees, "unsupported": ~agrees & (exon_side != NONE)}

    def initial_weight(self, name: str) -> float:
        return {"donor": 2.0, "acceptor": 2.0, "unsupported": -1.0}.get(name, 0.0)

    def _calls(self, strand: Strand) -> NDArray[np.int32]:
        def calls() -> NDArray[np.int32]:
            exon, intron = (
                depth(strand, each) > 0 for each in (TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS)
            )
            return np.asarray(EXON * exon + INTRON * intron, np.int32)

        return strand.cached(self.name, calls)
