"""Alignments as arrays, the form in which shuffles and ncRNA tools see them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from marlow.data import sequences
from marlow.data.alignment import Block, letter_table

#: A letter's code is its index here. T is U, and every ambiguous base is N.
RNA_ALPHABET = b"ACGUN-"
UNKNOWN_CODE, GAP_CODE = sequences.UNKNOWN, sequences.GAP_CODE
#: In columns. Folding takes time as the cube of the length.
LONGEST_FOLD = 5000

#: Letter codes. One alignment has the shape (rows, columns), with the reference row first.
Codes: TypeAlias = NDArray[np.uint8]


def encode(block: Block) -> Codes:
    """The block's codes, of shape (rows, columns)."""
    letters = b"".join(row.letters for row in block.rows)
    return sequences.coded_row(letters).reshape(len(block.rows), -1).copy()


def decode(shuffles: Codes, block: Block) -> NDArray[np.uint8]:
    """Shuffles of a block as upper-case ASCII, with its own ambiguous bases and its own T or U."""
    letters = letter_table([row._replace(letters=row.letters.upper()) for row in block.rows])
    bases = np.frombuffer(b"ACGU" if ord("U") in letters else b"ACGT", np.uint8)
    return np.where(shuffles < UNKNOWN_CODE, bases.take(shuffles, mode="clip"), letters)


def spelled(codes: Codes) -> Any:
    """Each row as a string in `RNA_ALPHABET`, in lists that are nested as the rows are."""
    letters = np.ascontiguousarray(np.frombuffer(RNA_ALPHABET, np.uint8)[codes])
    return letters.view(f"S{codes.shape[-1]}")[..., 0].astype(str).tolist()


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
