"""Marlow's own ncRNA tool: a small network over shape, covariation, stability and conservation."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from marlow.api import GAP_CODE, Codes, RnaTool, derive_seed, pair_shuffles
from marlow_plugins.rna_tools.descriptors import (
    ENERGIES,
    Floats,
    against,
    composition,
    energies,
    unshuffled,
)
from marlow_plugins.rna_tools.networks import SPECIALISTS, Shapes, load

#: Written by scripts/train_learned.py.
PARAMETERS = Path(__file__).with_suffix(".npz")
#: With the pair itself, they fill the folding kernel's lanes. The network is trained for this many.
SHUFFLES = 31
#: Enough to fill the lanes of consensus folds, and few enough to keep memory flat.
_AT_ONCE = 32
#: Above the best specialist. It binds on perfect repeats, and where next to nothing can pair.
_MOST_ABOVE_SHAPE = 8


class LearnedTool(RnaTool):
    """Log odds of structured RNA against shuffles, genomic background and repeats."""

    name: ClassVar[str] = "learned"

    max_rows: int = Field(
        default=4, ge=2, le=20, description="Of more rows, only these many count."
    )

    def score(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        shapes, verdict, *_ = load(PARAMETERS)
        scores, pairs = np.empty(len(alignments)), chosen_pairs(alignments, self.max_rows)
        for start in range(0, len(alignments), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            pools = np.array(
                [
                    with_shuffles(pair, derive_seed(seed, "learned", number))
                    for own, seed in zip(pairs[part], seeds[part], strict=True)
                    for number, pair in enumerate(own)
                ]
            )
            found = measure(pools, shapes)
            odds = verdict.log_odds(against(found[:, 0], composition(pools[:, 0]), found[:, 1:]))
            specialists = found[:, 0, ENERGIES + 1 :]
            odds = np.minimum(odds, specialists.max(axis=1) + _MOST_ABOVE_SHAPE)
            scores[part] = odds.reshape(len(scores[part]), -1).mean(axis=1)
        return scores

    def classify(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        shapes, _, classes, _ = load(PARAMETERS)
        if not len(alignments):
            return np.empty((0, len(SPECIALISTS)))
        pairs = np.concatenate(chosen_pairs(alignments, self.max_rows))
        shaped = np.mean([each.log_odds(pairs) for each in shapes], axis=0)
        by_pair = classes.experts(unshuffled(shaped, pairs))
        odds = by_pair.reshape(len(alignments), -1, len(SPECIALISTS)).mean(axis=1)
        return np.asarray(np.exp(odds - np.logaddexp.reduce(odds, axis=1, keepdims=True)))

    def screen(self, alignments: Codes, seeds: Sequence[int]) -> Floats:
        if not len(alignments):
            return np.empty(0)
        return load(PARAMETERS).shapes[0].log_odds(chosen_pairs(alignments, 2)[:, 0])[:, 0]

    def usual_scores(self) -> dict[str, list[float]]:
        return {name: scores.tolist() for name, scores in load(PARAMETERS).usual_scores.items()}


def chosen_pairs(alignments: Codes, max_rows: int) -> Codes:
    """Each reference with the rows aligned to most of it: (alignments, pairs, 2, columns).

    A lone row counts as two identical ones.
    """
    own, others = alignments[:, :1], alignments[:, alignments.shape[1] > 1 :]
    shared = ((others != GAP_CODE) & (own != GAP_CODE)).sum(axis=2)
    best = np.sort(np.argsort(-shared, kind="stable")[:, : max_rows - 1])
    return np.stack(np.broadcast_arrays(own, np.take_along_axis(others, best[..., None], 1)), 2)


def with_shuffles(pair: Codes, seed: int, count: int = SHUFFLES) -> Codes:
    """The pair, followed by the shuffles that it is compared with."""
    return np.concatenate([[pair], pair_shuffles(pair, seed, count)])


def measure(pools: Codes, shapes: Sequence[Shapes]) -> Floats:
    """From (pools, members, 2, columns) to each member's energies and shapes.

    The first member gets the mean of all `shapes`. Of its shuffles only the mean is needed, so
    they share them out.
    """
    stable = energies(np.concatenate(pools)).reshape(*pools.shape[:2], -1)
    odds = np.zeros((*pools.shape[:2], 1 + len(SPECIALISTS)))
    for number, each in enumerate(shapes):
        members = [0, *range(1 + number, pools.shape[1], len(shapes))]
        found = each.log_odds(np.concatenate(pools[:, members]))
        odds[:, members] += found.reshape(len(pools), len(members), -1)
    odds[:, 0] /= len(shapes)
    return np.concatenate([stable, odds], axis=2)
