"""Satellite arrays. They hold no genes, and would flood the lattice and mislead training."""

import numpy as np

from marlow.data.sequences import coded
from marlow_kernels.genes import scanning

#: Longer than the repeats inside real proteins, such as mucins.
SHORTEST_ARRAY = 30_000
#: A block is satellite if at most this share of its words differ. So the unit has at most 1,250
#: bases, and arrays of whole genes are spared.
DISTINCT = 0.25
_WORD, _BLOCK, _WINDOW = 12, 5000, 1_000_000


def without_satellites(letters: bytes) -> bytes:
    """The sequence with unknown bases in place of long tandem arrays."""
    if len(letters) < SHORTEST_ARRAY:
        return letters
    repetitive = []
    for start in range(0, len(letters), _WINDOW):
        words = scanning.kmers(coded(letters[start : start + _WINDOW]), _WORD)
        blocks = np.sort(words[: len(words) // _BLOCK * _BLOCK].reshape(-1, _BLOCK))
        distinct = np.count_nonzero(blocks[:, 1:] != blocks[:, :-1], axis=1)
        is_gap = blocks[:, _BLOCK // 2] == 4**_WORD
        repetitive.append((distinct <= DISTINCT * _BLOCK) & ~is_gap)
    edges = np.flatnonzero(np.diff(np.concatenate(repetitive), prepend=False, append=False))
    arrays = _BLOCK * edges.reshape(-1, 2)
    arrays = arrays[arrays[:, 1] - arrays[:, 0] >= SHORTEST_ARRAY]
    if not len(arrays):
        return letters
    blanked = np.frombuffer(letters, np.uint8).copy()
    flank = int(DISTINCT * _BLOCK)  # So much of an outer block may be ordinary sequence.
    for start, end in arrays.tolist():
        blanked[start + flank : end - flank] = ord("N")
    return blanked.tobytes()
