"""Conrad's five reference features."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from marlow.api import CODING, SIGNALS, Example, Label, Learned, Site, Sites, Strand, Track, Values
from marlow_plugins.features.conrad.boundaries import Windowed
from marlow_plugins.features.sequence.markov import count_words, word_scores


class Reference(Windowed):
    """Markov models of intergenic bases, introns and the three codon positions, as in Conrad.

    It leaves out the bases that `boundaries` covers, so give both the same windows.
    """

    name: ClassVar[str] = "reference"

    order: int = Field(3, ge=0, le=8)

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        counts = count_words(examples, self.order) + 1
        return {"scores": word_scores(counts / counts.sum(axis=2, keepdims=True))}

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        for label in Label:
            yield Track(label.name.lower(), label, self._track(strand, label, learned))

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        if sites.kind not in SIGNALS:
            return {}
        before, after = self.window(sites.kind)
        coding, other = range(-before, 0), range(after)
        if sites.kind.opens_exon:
            coding, other = other, coding
        label = Label.INTRON if sites.kind in (Site.DONOR, Site.ACCEPTOR) else Label.INTERGENIC
        values = np.zeros((len(Label), 3, len(sites)), np.float32)
        track = self._track(strand, label, learned)
        for offset in other:
            values[label, 0] -= track.take(sites.position + offset, mode="clip")
        values[label, 1:] = values[label, 0]
        for codon in CODING:
            track = self._track(strand, codon, learned)
            for offset in coding:
                phase = (codon - offset) % 3
                values[codon, phase] -= track.take(sites.position + offset, mode="clip")
        return {each.name.lower(): values[each].T for each in (*CODING, label)}

    def _track(self, strand: Strand, label: Label, learned: Learned) -> NDArray[np.float32]:
        scores: NDArray[np.float32] = learned["scores"][label]
        return strand.cached((self.name, label), lambda: scores.take(strand.kmers(self.order + 1)))
