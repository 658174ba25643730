"""Marlow's own ncRNA tool: a small network over shape, covariation, stability and conservation."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from marlow.api import Codes, RnaTool, best_rows, derive_seed, pair_shuffles
from marlow_plugins.rna_tools.descriptors import Floats, against, composition, energies
from marlow_plugins.rna_tools.networks import Shapes, load

#: Written by scripts/train_learned.py.
PARAMETERS = Path(__file__).with_suffix(".npz")
#: With the pair itself, they fill the folding kernel's lanes. The network is trained for this many.
SHUFFLES = 15
#: Enough to fill the lanes of consensus folds, and few enough to keep memory flat.
_AT_ONCE = 32
#: It binds only where next to nothing can pair, of which the final network has seen no example.
_MOST_ABOVE_SHAPE = 15


class LearnedTool(RnaTool):
    """Log odds of structured RNA against shuffles, genomic background and repeats."""

    name: ClassVar[str] = "learned"

    max_rows: int = Field(
        default=4, ge=2, le=20, description="Of more rows, only these many count."
    )

    def score(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        shapes, verdict = load(PARAMETERS)
        scores = np.empty(len(alignments))
        for start in range(0, len(alignments), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            pools = np.array(
                [
                    with_shuffles(pair, derive_seed(seed, "learned", number))
                    for alignment, seed in zip(alignments[part], seeds[part], strict=True)
                    for number, pair in enumerate(chosen_pairs(alignment, self.max_rows))
                ]
            )
            found = measure(pools, shapes)
            odds = verdict.log_odds(against(found[:, 0], composition(pools[:, 0]), found[:, 1:]))
            odds = np.minimum(odds, found[:, 0, 2] + _MOST_ABOVE_SHAPE)
            scores[part] = odds.reshape(len(scores[part]), -1).mean(axis=1)
        return scores

    def screen(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        if not len(alignments):
            return np.empty(0)
        if alignments.shape[1] != 2:
            alignments = np.concatenate([chosen_pairs(each, 2) for each in alignments])
        return load(PARAMETERS)[0].log_odds(alignments)[:, 0]


def chosen_pairs(alignment: Codes, max_rows: int) -> Codes:
    """The reference with each of its best partners. A lone row counts as two identical ones."""
    return alignment[[[0, row] for row in best_rows(alignment, max_rows)[1:] or [0]]]


def with_shuffles(pair: Codes, seed: int, count: int = SHUFFLES) -> Codes:
    """The pair, followed by the shuffles that it is compared with."""
    return np.concatenate([[pair], pair_shuffles(pair, seed, count)])


def measure(pools: Codes, shapes: Shapes) -> Floats:
    """From (pools, members, 2, columns) to each member's energies and shapes."""
    pairs = np.concatenate(pools)
    return np.hstack([energies(pairs), shapes.log_odds(pairs)]).reshape(*pools.shape[:2], -1)
