"""How coding the sequence around a site, or inside a segment, looks."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    SIGNALS,
    Example,
    Feature,
    Label,
    Learned,
    Segment,
    Segments,
    Site,
    Sites,
    Strand,
    Values,
    flank_sums,
    word_sums,
)
from marlow_plugins.features.curves import curve
from marlow_plugins.features.sequence.markov import count_words, interpolate, word_scores

ORDER = 4
#: Flanks reach this far from a site.
REACHES = np.array([-400, -120, -36, 36, 120, 400])
_COUNTERS = np.eye(5, 4, dtype=np.uint16).view(np.uint64).ravel()


class Context(Feature):
    """Coding and intron scores on each side of a site, and saturating scores of whole segments.

    A Markov chain counts every base as fresh evidence, and so is too sure of long stretches. The
    contrast across a site is robust to that, and to the composition of the region.
    """

    name: ClassVar[str] = "context"
    costly: ClassVar[bool] = True
    cross_fit: ClassVar[bool] = True

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        scores = word_scores(interpolate(count_words(examples, ORDER))[-1])
        return {"scores": (scores[: Label.INTERGENIC] - scores[Label.INTERGENIC]).T.copy()}

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS:
            return {}
        at, kind = sites.position, sites.kind.name.lower()
        values = {}
        sums = self._sums(strand, learned)
        start, end = strand.bounds(at)
        flanks = flank_sums(sums, at, start, end, REACHES)
        for reach, flank in zip(REACHES.tolist(), flanks, strict=True):
            frames = np.tanh(flank[:3])
            values[f"{kind}{reach:+}_frame"] = frames.T
            values[f"{kind}{reach:+}_best_frame"] = frames.max(axis=0)
            values[f"{kind}{reach:+}_intron"] = flank[3]
        if sites.kind in (Site.START, Site.STOP):
            for reach, shares in zip(REACHES.tolist(), self._composition(strand, at), strict=True):
                values |= {f"{kind}{reach:+}_{base}": shares[i] for i, base in enumerate("ACG")}
        return values

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        if segments.kind == Segment.PARTIAL_INTRON:
            return {}
        sums, length = self._sums(strand, learned), segments.length
        own, *others = (
            sums[segments.end, (phase + length) % 3] - sums[segments.start, phase % 3]
            for phase in (segments.phase, segments.phase + 1, segments.phase + 2)
        )
        if segments.kind == Segment.INTRON:
            return {
                "intron": np.tanh((sums[segments.end, 3] - sums[segments.start, 3]) / 5),
                "coding_intron": np.tanh(own / 10),
                "coding_intron_in_frame": np.tanh(own / 10) * (length % 3 == 0),
            }
        return {
            **curve("exon", own, (-20, -10, -5, -2, 0, 2, 5, 10, 20, 50)),
            "exon_per_base": np.tanh(own / np.sqrt(length)),
            "exon_other_frame": np.tanh(np.maximum(*others) / 10),
            segments.kind.name.lower(): np.tanh(own / 10),
        }

    def initial_weight(self, name: str) -> float:
        return 0.0

    def _sums(self, strand: Strand, learned: Learned) -> NDArray[np.float64]:
        return strand.cached(
            self.name, lambda: word_sums(strand.kmers(ORDER + 1), learned["scores"])
        )

    def _composition(self, strand: Strand, at: NDArray[np.intp]) -> NDArray[np.float64]:
        """Shape (reaches, 4, sites): each base's excess over a quarter, in about its deviations."""
        # One running total holds all four counts, in 16 bits each. Their differences fit.
        packed = strand.cached(
            (self.name, "counts"),
            lambda: np.append(np.uint64(0), _COUNTERS.take(strand.bases).cumsum()),
        )
        far = strand.clip(at, REACHES[:, None])
        counts = (packed[np.maximum(at, far)] - packed[np.minimum(at, far)]).view(np.uint16)
        by_base = counts.reshape(len(REACHES), len(at), 4).transpose(0, 2, 1)
        excess = by_base - by_base.mean(axis=1, keepdims=True)
        return np.asarray(excess / (2 * np.sqrt(np.abs(REACHES)))[:, None, None])
