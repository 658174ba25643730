"""What the `learned` tool measures in a pair of rows."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    GAP_CODE,
    RNA_ALPHABET,
    UNKNOWN_CODE,
    Codes,
    consensus_energies,
    fold_energies,
    pair_rows,
    structure_log_sum,
)
from marlow_plugins.rna_tools.evofold import pairing_odds
from marlow_plugins.rna_tools.grammar import trained

Floats = NDArray[np.float64]

_LETTERS = len(RNA_ALPHABET)
#: Shuffles that hardly vary would give any difference a huge z-score.
_MIN_SPREAD = 0.5
#: Substitutions per base from each row to their ancestor, in a typical pair.
_BRANCH = 0.12
#: Per column, a chance stem in a shorter block would look like strong evidence.
_MIN_COLUMNS = 40
_WORD = 5


def chosen_pair(alignment: Codes) -> Codes:
    """The two rows to describe. A lone row counts as two identical ones."""
    rows = pair_rows(alignment)
    return alignment[[rows[0], rows[-1]]]


def measure(pairs: Codes) -> Floats:
    """The evidence of structure in each of (pairs, 2, columns), in kcal/mol or as log odds."""
    has_base = pairs != GAP_CODE
    rows = _packed(pairs, has_base).reshape(-1, pairs.shape[2])
    stability = fold_energies(rows).reshape(-1, 2).mean(axis=1) / -100
    consensus = consensus_energies(_packed(pairs, has_base.all(axis=1, keepdims=True))) / -100
    kinds = pairs[:, 0].astype(np.intp) * _LETTERS + pairs[:, 1]
    # Columns that only other rows fill are no part of the pair.
    own = [each[each != _LETTERS**2 - 1] for each in kinds]
    stems, covarying, hairpin, helices = np.array(
        [[structure_log_sum(each, *grammar) for each in own] for grammar in _grammars()]
    )
    # Differences get z-scores of their own, as their terms rise and fall together in shuffles.
    differences = consensus - stability, covarying - stems, hairpin - stems, helices - stems
    return np.stack([stability, consensus, stems, covarying, hairpin, helices, *differences], 1)


def composition(pairs: Codes) -> Floats:
    """The length, conservation, bases and repetitiveness of each of (pairs, 2, columns)."""
    count = len(pairs)
    has_base, known = pairs != GAP_CODE, pairs < UNKNOWN_CODE
    columns = np.maximum(has_base.any(axis=1).sum(axis=1), 1)
    aligned = known.all(axis=1)
    same = (aligned & (pairs[:, 0] == pairs[:, 1])).sum(axis=1)
    rows = _packed(pairs, has_base).astype(np.intp)
    words = (
        rows[..., :-1] * _LETTERS + rows[..., 1:] + np.arange(count)[:, None, None] * _LETTERS**2
    )
    tally = np.bincount(words.ravel(), minlength=count * _LETTERS**2)
    counts = tally.reshape(count, _LETTERS, _LETTERS)[:, :4, :4] + 0.1
    shares = counts / counts.sum(axis=(1, 2), keepdims=True)
    a, c, g, u = shares.sum(axis=2).T
    entropy = -(shares * np.log2(shares)).sum(axis=(1, 2))
    # The chance that two dinucleotides could stack: it sets how well shuffles fold.
    stacking = shares * shares[:, ::-1, ::-1].transpose(0, 2, 1)
    strong = stacking[:, 1:3, 1:3].sum(axis=(1, 2))
    conservation = same / np.maximum(aligned.sum(axis=1), 1), aligned.sum(axis=1) / columns
    bases = g + c, g - c, u - a, entropy, np.sqrt(stacking.sum(axis=(1, 2))), np.sqrt(strong)
    return np.stack([np.log(columns), *conservation, *bases, _repeated(rows[:, 0])], axis=1)


def alone(measures: Floats, compositions: Floats) -> Floats:
    """The descriptors that need no shuffles."""
    columns = np.maximum(np.exp(compositions[..., :1]), _MIN_COLUMNS)
    conserved = measures[..., 1:2] / np.maximum(measures[..., :1], 1)
    return np.concatenate([compositions, measures / columns, conserved], axis=-1)


def against(measures: Floats, compositions: Floats, shuffled: Floats) -> Floats:
    """All descriptors, given the measures of shuffles along the last axis but one."""
    excess = measures - shuffled.mean(axis=-2)
    z_scores = excess / np.maximum(shuffled.std(axis=-2, ddof=1), _MIN_SPREAD)
    # A few shuffles give a noisy spread; the root of the length is a steady stand-in for it.
    steady = excess / np.exp(compositions[..., :1] / 2)
    return np.concatenate([alone(measures, compositions), z_scores, steady], axis=-1)


def _packed(pairs: Codes, kept: NDArray[np.bool_]) -> Codes:
    """The kept letters first, then N. Without gaps, any pairs share the folding kernel's lanes."""
    order = np.argsort(~kept, axis=-1, kind="stable")
    return np.take_along_axis(np.where(kept, pairs, np.uint8(UNKNOWN_CODE)), order, axis=-1)


def _repeated(rows: NDArray[np.intp]) -> Floats:
    """The share of each row's words that it has had before."""
    padded = np.pad(rows, ((0, 0), (0, _WORD)), constant_values=UNKNOWN_CODE)
    letters = np.lib.stride_tricks.sliding_window_view(padded, _WORD, axis=1)
    whole = (letters < UNKNOWN_CODE).all(axis=2)
    words = np.sort(np.where(whole, letters @ 4 ** np.arange(_WORD), -1), axis=1)
    again = (words[:, 1:] == words[:, :-1]) & (words[:, 1:] >= 0)
    return np.asarray(again.sum(axis=1) / np.maximum(whole.sum(axis=1), 1))


@cache
def _grammars() -> list[tuple[Floats, dict[str, float]]]:
    """The odds and weights of `qrna`, of `evofold`, of unbranched stems and of long helices."""
    weights = trained()["weights"]
    counted = np.array(trained()["qrna"]["pairing_odds"])
    columns = np.indices((_LETTERS, _LETTERS), np.uint8).reshape(2, -1)
    evolved = pairing_odds(columns, [((0, _BRANCH), (1, _BRANCH))])
    return [
        (counted, weights),
        (evolved, weights),
        (counted, weights | {"stem": 1e-4, "multiple": 0.0}),
        (counted, weights | {"interior": weights["interior"] / 30, "multiple": 0.02}),
    ]
