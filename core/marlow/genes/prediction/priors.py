"""What counts for or against a gene in every model: a mask does, unless evidence outweighs it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

import numpy as np

from marlow.data.intervals import runs_of
from marlow.evidence.marks import Marks
from marlow.evidence.support import SUPPORTING
from marlow.genes.lattice.feature import Feature, Track
from marlow.genes.lattice.states import CODING
from marlow.genes.lattice.strand import Strand
from marlow.genes.model.trained import Model
from marlow.genes.prediction.breaks import Breaks
from marlow.genes.prediction.rare_motifs import RareIntrons
from marlow.plugin.base import Learned
from marlow.plugin.defaults import default_plugins

#: A shorter repeat holds no transposon's gene, and real exons often lie in one.
SHORTEST_TRANSPOSON = 500
#: For each coding base in a masked transposon. It is about what a good gene earns, and training
#: cannot find it, as it meets few transposons that are masked and not annotated as genes.
MASKED = -0.02


class _Priors(Feature):
    name: ClassVar[str] = "priors"

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        if len(long := runs_of(strand.masked, SHORTEST_TRANSPOSON)):
            inside = Marks.of(*long.T).depth(len(strand))
            yield from (Track("masked", label, inside) for label in CODING)


def with_priors(model: Model) -> Model:
    """The model as the decoder uses it."""
    if "priors.masked" in model.weights:
        return model
    added = {"priors.masked": MASKED}
    features = *model.config.features, _Priors(), RareIntrons()
    config = model.config.model_copy(update={"features": features})
    sieve = model.sieve.with_weights(added) if model.sieve else None
    return replace(model, config=config, weights=model.weights | added, sieve=sieve)


def with_breaks(model: Model, rate: float) -> Model:
    """For an assembly with so many indels for each base."""
    if not rate or model.weights.get("proteins.offers") == 0:
        return model
    [network] = default_plugins("network")
    features = *model.config.features, Breaks(rate=rate, network=network if model.network else "")
    return replace(model, config=model.config.model_copy(update={"features": features}))


def unmasked_by_evidence(strand: Strand) -> Strand:
    """With no mask on the exons that evidence shows, or on a reading frame that is spliced.

    The frames stand in for exons, of which a list of junctions has none. The weights of evidence
    alone win back under half of the masked genes.
    """
    if not (strand.evidence.marks and strand.masked.any()):
        return strand
    exons, introns = (
        Marks.joined([marks[marks.strand >= 0] for marks in map(strand.marks, channels)])
        for channels in zip(*SUPPORTING.values(), strict=True)
    )
    frames = strand.reading_frames(0)
    exon_ends = np.sort(np.append(introns.start - 1, introns.end))
    spliced = frames[np.diff(exon_ends.searchsorted(frames)).ravel() > 0]
    shown = Marks.joined([exons, Marks.of(*spliced.T)]).depth(len(strand)) > 0
    return replace(strand, masked=strand.masked & ~shown)
