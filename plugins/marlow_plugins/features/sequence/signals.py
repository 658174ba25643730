"""Quick scores for every candidate site."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    SIGNALS,
    Example,
    Feature,
    Learned,
    Site,
    Sites,
    Strand,
    Values,
    matrix_scores,
)
from marlow_plugins.features.sequence.markov import interpolate, word_scores

#: The stretches of offsets from a site that get a weight each.
STRETCHES = {
    Site.START: {"start": (-9, 6)},
    Site.STOP: {"stop": (-3, 3)},
    Site.DONOR: {"donor": (-3, 8)},
    Site.ACCEPTOR: {"acceptor": (-5, 2), "branch": (-32, -5)},
}
ORDER = 2
DECOYS = 50_000


class Signals(Feature):
    """Interpolated second-order matrices that tell true sites from others with the same motif."""

    name: ClassVar[str] = "signals"
    cross_fit: ClassVar[bool] = True

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        learned = {}
        for kind in SIGNALS:
            step = 1 + sum(len(e.candidates[kind]) for e in examples) // DECOYS
            true = [e.sites[kind].position for e in examples]
            decoys = [e.candidates[kind].position[::step] for e in examples]
            for name, stretch in STRETCHES[kind].items():
                matrices = [_matrix(examples, sites, stretch) for sites in (true, decoys)]
                learned[name] = matrices[0] - matrices[1]
        return learned

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        words = strand.kmers(ORDER + 1)
        return {
            name: matrix_scores(words, sites.position + first, learned[name])
            for name, (first, _) in STRETCHES.get(sites.kind, {}).items()
        }


def _matrix(
    examples: Sequence[Example], positions: Sequence[NDArray[np.intp]], stretch: tuple[int, int]
) -> NDArray[np.float32]:
    offsets, words = np.arange(*stretch), 4 ** (ORDER + 1) + 1
    seen = np.concatenate(
        [
            e.strand.kmers(ORDER + 1)[at[:, None] + offsets]
            for e, at in zip(examples, positions, strict=True)
        ]
    )
    counts = np.bincount(
        (seen + words * np.arange(len(offsets))).ravel(), minlength=words * len(offsets)
    )
    known = counts.reshape(len(offsets), words)[:, :-1].reshape(len(offsets), -1, 4)
    return word_scores(interpolate(known.astype(np.float64))[-1])
