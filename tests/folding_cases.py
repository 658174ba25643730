"""Random batches that reach the corners of the energy model."""

import numpy as np

from marlow.api import GAP_CODE, RNA_ALPHABET

#: Frequencies of A, C, G, U and N.
COMPOSITIONS = np.array(
    [[1, 1, 1, 1, 0], [4, 4, 4, 4, 1], [1, 9, 9, 1, 0], [0, 1, 1, 0, 0], [9, 1, 1, 9, 0],
     [0, 0, 1, 1, 0], [0, 3, 3, 0, 1]]
)  # fmt: skip
SPECIAL_HAIRPINS = [b"CAACG", b"GUUAC", b"CUUCGG", b"GGAAAC", b"CCGAGG", b"ACAGUGUU", b"ACAGUACU"]


def codes(text):
    return np.array([RNA_ALPHABET.index(letter) for letter in text], np.uint8)


def random_sequences(rng, count, length):
    batch = np.empty((count, length), np.uint8)
    for row in batch:
        weights = rng.choice(COMPOSITIONS)
        row[:] = rng.choice(5, length, p=weights / weights.sum())
        loop = codes(b"GGC" + SPECIAL_HAIRPINS[rng.integers(len(SPECIAL_HAIRPINS))] + b"GCC")
        if length >= len(loop) and rng.random() < 0.3:
            start = rng.integers(length - len(loop) + 1)
            row[start : start + len(loop)] = loop
    return batch


def random_alignments(rng, count, rows, columns):
    """Mutated copies of random sequences. All have the same gaps, as shuffles do."""
    batch = np.repeat(random_sequences(rng, count, columns)[:, None], rows, axis=1)
    mutated = rng.random(batch.shape) < rng.choice([0.02, 0.1, 0.3], (count, 1, 1))
    batch[mutated] = rng.choice(5, mutated.sum(), p=[0.24] * 4 + [0.04])
    for _ in range(rng.choice([0, 1, 3, 8])):
        start = rng.integers(-2, columns)
        batch[:, rng.random(rows) < 0.4, max(start, 0) : max(start + rng.geometric(0.3), 0)] = (
            GAP_CODE
        )
    return batch
