"""Length scores of any shape."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np

from marlow.api import (
    CODING,
    WHOLE_EXONS,
    Example,
    Feature,
    Label,
    Learned,
    Lookup,
    Segment,
    Segments,
    Sites,
    Strand,
    Track,
    Values,
)
from marlow_plugins.features.curves import curve

EXON_KNOTS = (3, 8, 20, 50, 120, 300, 700, 1600, 4000)
INTRON_KNOTS = (20, 45, 70, 120, 250, 1000)


class LengthScores(Feature):
    """A smoothed histogram of intron lengths, and a trained curve for each kind of segment."""

    name: ClassVar[str] = "length-scores"
    cross_fit: ClassVar[bool] = True

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        limit = examples[0].strand.grammar.explicit_intron
        lengths = np.concatenate([e.segments[Segment.INTRON].length for e in examples])
        x = np.sort(np.log(np.append(lengths, [50, 500])))
        # Each kernel is as wide as the span of its nearest neighbours.
        k = max(1, int(len(x) ** 0.6) // 2)
        i = np.arange(len(x))
        width = np.clip(
            (x[np.minimum(i + k, len(x) - 1)] - x[np.maximum(i - k, 0)]) / 2, 0.025, 0.5
        )
        grid = np.linspace(np.log(4), np.log(limit), 400)
        density = np.array([(np.exp(-0.5 * ((at - x) / width) ** 2) / width).mean() for at in grid])
        log_length = np.log(np.maximum(np.arange(limit + 1), 1))
        table = np.interp(log_length, grid, np.log(density + 0.3 / len(x))) - log_length
        learned = {"intron": table - table[-1]}
        # Weights from other species punish the shortest introns, which are the usual in ciliates.
        if len(lengths) and (shift := INTRON_KNOTS[1] - int(np.median(lengths))) > 0:
            learned["shift"] = np.array(shift)
        return learned

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        yield from (Track("exon_base", label, 0.01) for label in CODING)
        yield Track("intron_base", Label.INTRON, 0.01)

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        return {sites.kind.name.lower(): 3.0}

    def segments(self, strand: Strand, segments: Segments, learned: Learned) -> Values:
        name, length = segments.kind.name.lower(), segments.length
        if segments.kind in WHOLE_EXONS:
            return {name: 1.0, **curve(name, length, EXON_KNOTS)}
        if segments.kind == Segment.INTRON:
            density = Lookup(learned["intron"], length)
            shifted = length + int(learned["shift"]) if "shift" in learned else length
            return {name: 1.0, "density": density, **curve(name, shifted, INTRON_KNOTS)}
        return {name: 1.0}

    def initial_weight(self, name: str) -> float:
        return float(name == "density")
