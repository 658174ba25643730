"""Alignments as arrays, the form in which shuffles and ncRNA tools see them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data.alignment import Block

#: A letter's code is its index here. T is U, and every ambiguous base is N.
RNA_ALPHABET = b"ACGUN-"
UNKNOWN_CODE = RNA_ALPHABET.index(b"N")
GAP_CODE = RNA_ALPHABET.index(b"-")
#: In columns. Folding takes time as the cube of the length.
LONGEST_FOLD = 5000

#: Letter codes. One alignment has the shape (rows, columns), with the reference row first.
Codes: TypeAlias = NDArray[np.uint8]

_CODES = np.full(256, UNKNOWN_CODE, np.uint8)
_CODES[list(b"ACGUacguTt-")] = [0, 1, 2, 3, 0, 1, 2, 3, 3, 3, GAP_CODE]


def _letters_of(block: Block) -> NDArray[np.uint8]:
    """The block's upper-case ASCII letters, of shape (rows, columns)."""
    letters = b"".join(row.letters for row in block.rows).upper()
    return np.frombuffer(letters, np.uint8).reshape(len(block.rows), -1)


def encode(block: Block) -> Codes:
    """The block's codes, of shape (rows, columns)."""
    return _CODES[_letters_of(block)]


def decode(shuffles: Codes, block: Block) -> NDArray[np.uint8]:
    """Shuffles of a block as upper-case ASCII, with its own ambiguous bases and its own T or U."""
    letters = _letters_of(block)
    bases = np.frombuffer(b"ACGU" if ord("U") in letters else b"ACGT", np.uint8)
    return np.where(shuffles < UNKNOWN_CODE, bases.take(shuffles, mode="clip"), letters)


def pair_rows(alignment: Codes) -> list[int]:
    """The rows that a pairwise method uses."""
    return best_rows(alignment, 2)


def best_rows(alignment: Codes, count: int) -> list[int]:
    """At most `count` rows, in their order: the first, and those aligned to most of it.

    Only gaps decide, so a control makes the same choice as its real alignment.
    """
    has_base = alignment != GAP_CODE
    shared = (has_base & has_base[0]).sum(axis=1)
    return sorted(np.argsort(-shared, kind="stable")[:count].tolist())
