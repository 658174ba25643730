"""Satellite arrays. They hold no genes, and would flood the lattice and mislead training."""

import numpy as np
from numpy.typing import NDArray

from marlow.data.intervals import runs_of
from marlow.data.searched import Letters
from marlow.data.sequences import coded
from marlow_kernels.genes import scanning

#: Longer than the repeats inside real proteins, such as mucins.
SHORTEST_ARRAY = 30_000
#: A block is satellite if at most this share of its words differ. So the unit has at most 1,250
#: bases, and arrays of whole genes are spared.
DISTINCT = 0.25
#: A block seldom has such a word twice by chance. The window only bounds memory.
_WORD, _BLOCK, _WINDOW = 12, 5000, 1_000_000


def satellites(letters: Letters) -> NDArray[np.intp]:
    """Shape (arrays, 2): where the long tandem arrays of a sequence are."""
    if len(letters) < SHORTEST_ARRAY:
        return np.empty((0, 2), np.intp)
    repetitive = []
    for start in range(0, len(letters), _WINDOW):
        words = scanning.kmers(coded(letters[start : start + _WINDOW]), _WORD)
        blocks = np.sort(words[: len(words) // _BLOCK * _BLOCK].reshape(-1, _BLOCK))
        distinct = np.count_nonzero(blocks[:, 1:] != blocks[:, :-1], axis=1)
        is_gap = blocks[:, _BLOCK // 2] == 4**_WORD
        repetitive.append((distinct <= DISTINCT * _BLOCK) & ~is_gap)
    arrays = _BLOCK * runs_of(np.concatenate(repetitive))
    flank = int(DISTINCT * _BLOCK)  # So much of an outer block may be ordinary sequence.
    arrays = arrays.compress(arrays[:, 1] - arrays[:, 0] >= SHORTEST_ARRAY, axis=0)
    return np.column_stack([arrays[:, 0] + flank, arrays[:, 1] - flank])
