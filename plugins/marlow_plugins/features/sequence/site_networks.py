"""A small network for each kind of site."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import (
    SIGNALS,
    Example,
    Feature,
    Learned,
    Segment,
    Segments,
    Site,
    Sites,
    Strand,
    Values,
)
from marlow_kernels.genes import scanning
from marlow_plugins.features.curves import curve
from marlow_plugins.features.sequence import network

#: The edges of the bins, narrow where the exact place of a motif matters: the branch point's most.
BINS = {
    Site.START: (-200, -140, -100, -70, -45, -25, -10, 10, 30, 60, 100),
    Site.STOP: (-60, -30, -10, 10, 30, 60, 100, 150, 200),
    Site.DONOR: (-60, -30, -12, -4, 4, 12, 20, 28, 36, 44, 56, 72, 100),
    Site.ACCEPTOR: (-100, -70, -56, -44, -36, -28, -22, -18, -14, -10, -6, 0, 6, 16, 36, 70),
}
#: The bases that the network sees one by one.
CORES = {Site.START: (-12, 9), Site.STOP: (-9, 6), Site.DONOR: (-6, 14), Site.ACCEPTOR: (-20, 6)}


class SiteNetworks(Feature):
    """Small convolutional networks for starts, stops, donors and acceptors.

    Prediction averages the networks of the folds. Segments get terms for how their two ends go
    together: a weak site is likelier opposite a strong one.
    """

    name: ClassVar[str] = "site-networks"
    costly: ClassVar[bool] = True
    cross_fit: ClassVar[bool] = True

    epochs: int = Field(12, ge=1)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        # Not from `Strand.kmers`, whose cache would hold the words of all strands a second time.
        words = scanning.kmers(np.concatenate([example.strand.bases for example in examples]), 4)
        offsets = np.cumsum([0] + [len(example.strand) for example in examples])
        learned: network.Parameters = {}
        for kind in SIGNALS:
            parts = [_inputs(e.strand, words, kind, e.candidates[kind].position) for e in examples]
            sites = np.vstack([each.sites + at for each, at in zip(parts, offsets, strict=False)])
            inputs = network.Inputs(words, sites, parts[0].bins, np.vstack([p.core for p in parts]))
            true = [np.isin(e.candidates[kind].position, e.sites[kind].position) for e in examples]
            trained = network.train(inputs, np.concatenate(true), self.epochs, rng)
            learned |= {f"{kind.name.lower()}.{name}": each[None] for name, each in trained.items()}
        return learned

    def combine(self, fits: Sequence[Learned]) -> Learned:
        return {name: np.concatenate([fit[name] for fit in fits]) for name in fits[0]}

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS:
            return {}
        name = sites.kind.name.lower()
        layers = {key.split(".")[1]: learned[key] for key in learned if key.startswith(name)}
        networks = [{k: v[i] for k, v in layers.items()} for i in range(len(layers["bias"]))]
        inputs = _inputs(strand, strand.kmers(4), sites.kind, sites.position)
        score = network.log_odds(networks, inputs)
        self._scores(strand, sites.kind)[sites.position] = score
        return {name: score, **curve(name, score, (-6, -3, -1, 1, 3, 6))}

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        def ends(first: Site, last: Site) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
            scores = self._scores(strand, first), self._scores(strand, last)
            return scores[0][segments.start] / 3, scores[1][segments.end] / 3

        length = segments.length
        match segments.kind:
            case Segment.INTRON:
                donor, acceptor = ends(Site.DONOR, Site.ACCEPTOR)
                long = np.clip(np.log(length / 60), 0, 2)
                return {
                    "intron_weaker": np.minimum(donor, acceptor),
                    "long_intron": (donor + acceptor) * long,
                }
            case Segment.INTERNAL_EXON:
                acceptor, donor = ends(Site.ACCEPTOR, Site.DONOR)
                short = np.exp(-length / 40)
                return {
                    "exon_weaker": np.minimum(donor, acceptor),
                    "short_exon": (donor + acceptor) * short,
                }
            case Segment.FIRST_EXON:
                start, donor = ends(Site.START, Site.DONOR)
                return {"first_donor": donor, "short_first_exon": start * np.exp(-length / 60)}
            case Segment.LAST_EXON:
                return {"last_acceptor": ends(Site.ACCEPTOR, Site.STOP)[0]}
        return {}

    def initial_weight(self, name: str) -> float:
        return 0.5 if name.upper() in Site.__members__ else 0.0

    def _scores(self, strand: Strand, kind: Site) -> NDArray[np.float32]:
        """By position. `sites` fills it in before `segments` is called, but for offered sites."""
        return strand.cached((self.name, kind), lambda: np.zeros(len(strand), np.float32))


def _inputs(
    strand: Strand, words: NDArray[np.int32], kind: Site, position: NDArray[np.intp]
) -> network.Inputs:
    sites = np.column_stack([position, *strand.bounds(position)])
    core = strand.bases.take(position[:, None] + np.arange(*CORES[kind]))
    return network.Inputs(words, sites, np.array(BINS[kind], np.int32), core)
