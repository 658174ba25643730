"""Conrad's three length features."""

from collections.abc import Iterable, Sequence
from math import lgamma
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    WHOLE_EXONS,
    Example,
    Feature,
    Label,
    Learned,
    Segment,
    Segments,
    Site,
    Sites,
    Strand,
    Track,
    Values,
)

#: Longer exons score as a straight continuation of the table.
_TABULATED_EXONS = 5000


class Lengths(Feature):
    """Mixtures of two gammas for exon and intron lengths; an exponential for intergenic ones.

    Single, first, internal and last exons each have their own mixture, and share a weight.
    Introns past the grammar's explicit length have an exponential tail. Every intron pays the
    tail's line, at its first site and along its bases, and an explicit one gets the difference.
    An explicit segment that the end of a sequence cuts off scores the chance of being so long.
    """

    name: ClassVar[str] = "lengths"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        lengths = {k: np.concatenate([e.segments[k].length for e in examples]) for k in Segment}
        introns = lengths[Segment.INTRON]
        limit = examples[0].strand.grammar.explicit_intron
        long = introns[introns > limit]
        long_share = (len(long) + 1) / (len(introns) + 2)
        tail_mean = (np.sum(long - limit) + limit) / (len(long) + 1)
        intron = _gamma_mixture(introns[introns <= limit], limit) + np.log(1 - long_share)
        exons = {k.name.lower(): _gamma_mixture(lengths[k], _TABULATED_EXONS) for k in WHOLE_EXONS}
        any_exon = np.concatenate([lengths[kind] for kind in WHOLE_EXONS])
        intergenic = sum(np.count_nonzero(e.labels == Label.INTERGENIC) for e in examples) / 2
        genes = sum(len(example.sites[Site.START]) for example in examples)
        return {
            **exons,
            "partial_exon": _survival(_gamma_mixture(any_exon, 2 * _TABULATED_EXONS), -np.inf),
            "intron": intron,
            "partial_intron": _survival(intron, np.log(long_share)),
            "tail": np.array([np.log(long_share / tail_mean) + limit / tail_mean, -1 / tail_mean]),
            "intergenic_mean": np.array((intergenic + 1) / (genes + 1)),
        }

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        yield Track("intergenic", Label.INTERGENIC, -1 / float(learned["intergenic_mean"]))
        yield Track("intron", Label.INTRON, float(learned["tail"][1]))

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind == Site.START:
            return {"intergenic": -float(np.log(learned["intergenic_mean"]))}
        if sites.kind in (Site.DONOR, Site.INTRON_IN):
            return {"intron": float(learned["tail"][0])}
        return {}

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        length, table = segments.length, learned[segments.kind.name.lower()]
        if segments.kind in (Segment.INTRON, Segment.PARTIAL_INTRON):
            intercept, slope = learned["tail"]
            return {"intron": table.take(length, mode="clip") - intercept - slope * length}
        beyond = np.maximum(length - _TABULATED_EXONS, 0)
        slope = table[_TABULATED_EXONS] - table[_TABULATED_EXONS - 1]
        return {"exon": table[length - beyond] + slope * beyond}


def _survival(log_mass: NDArray[np.float64], log_beyond: float) -> NDArray[np.float64]:
    return np.logaddexp(np.logaddexp.accumulate(log_mass[::-1])[::-1], log_beyond)


def _gamma_mixture(lengths: NDArray[np.intp], longest: int) -> NDArray[np.float64]:
    """Fit two gammas by EM, and tabulate log P(length) from 0 to `longest`."""
    # Two made-up lengths keep the fit proper where there are few or no introns.
    x = np.append(lengths, [50, 500]).astype(np.float64)
    short = np.where(x <= np.median(x), 0.99, 0.01)
    share = np.array([short, 1 - short])
    for _ in range(100):
        total = share.sum(axis=1)
        mean = share @ x / total
        spread = np.maximum(np.log(mean) - share @ np.log(x) / total, 1e-3)
        # Minka's closed form for the shape of greatest likelihood.
        shape = (3 - spread + np.sqrt((spread - 3) ** 2 + 24 * spread)) / (12 * spread)
        parameters = total / len(x), shape, mean / shape
        joint = _log_densities(x, *parameters)
        share = np.exp(joint - np.logaddexp(*joint)) + 1e-9
    grid = np.maximum(np.arange(longest + 1), 1).astype(np.float64)
    table = np.logaddexp(*_log_densities(grid, *parameters))
    return np.asarray(table - np.logaddexp.reduce(table[1:]))


def _log_densities(
    x: NDArray[np.float64],
    weight: NDArray[np.float64],
    shape: NDArray[np.float64],
    scale: NDArray[np.float64],
) -> NDArray[np.float64]:
    constant = np.log(weight) - shape * np.log(scale) - [lgamma(k) for k in shape]
    return np.asarray(constant[:, None] + np.outer(shape - 1, np.log(x)) - np.outer(1 / scale, x))
