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
_TABULATED_EXONS = 20_000


class Lengths(Feature):
    """Mixtures of two gammas for exon and intron lengths; an exponential for intergenic ones.

    Introns past the grammar's explicit length have an exponential tail. Every intron pays the
    tail's line, at its first site and along its bases, and an explicit one gets the difference.
    A segment that is cut off by the end of a sequence scores the chance of being at least so long.
    """

    name: ClassVar[str] = "lengths"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        exons = np.concatenate([e.segments[kind].length for e in examples for kind in WHOLE_EXONS])
        introns = np.concatenate([e.segments[Segment.INTRON].length for e in examples])
        limit = examples[0].strand.grammar.explicit_intron
        long = introns[introns > limit]
        long_share = (len(long) + 1) / (len(introns) + 2)
        tail_mean = (np.sum(long - limit) + limit) / (len(long) + 1)
        intron = _gamma_mixture(introns[introns <= limit], limit) + np.log(1 - long_share)
        exon = _gamma_mixture(exons, _TABULATED_EXONS)
        intergenic = sum(np.count_nonzero(e.labels == Label.INTERGENIC) for e in examples) / 2
        genes = sum(len(example.sites[Site.START]) for example in examples)
        return {
            "exon": exon,
            "partial_exon": _survival(exon, -np.inf),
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
        length = segments.length
        if segments.kind in (Segment.INTRON, Segment.PARTIAL_INTRON):
            intercept, slope = learned["tail"]
            table = learned[segments.kind.name.lower()]
            return {"intron": table.take(length, mode="clip") - intercept - slope * length}
        table = learned["exon" if segments.kind in WHOLE_EXONS else "partial_exon"]
        beyond = np.maximum(length - _TABULATED_EXONS, 0)
        slope = learned["exon"][-1] - learned["exon"][-2]
        return {"exon": table[length - beyond] + slope * beyond}


def _survival(log_mass: NDArray[np.float64], log_beyond: float) -> NDArray[np.float64]:
    return np.logaddexp(np.logaddexp.accumulate(log_mass[::-1])[::-1], log_beyond)


def _gamma_mixture(lengths: NDArray[np.intp], longest: int) -> NDArray[np.float64]:
    """Fit two gammas by EM, and tabulate log P(length) from 0 to `longest`."""
    # Two made-up lengths keep the fit proper where there are few or no introns.
    x = np.append(lengths, [50.0, 500.0])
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
    grid = np.maximum(np.arange(longest + 1.0), 1)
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
