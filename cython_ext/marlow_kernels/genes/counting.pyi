import numpy as np
from numpy.typing import NDArray

def sampled_words(
    bases: NDArray[np.uint8], width: int, one_in: int
) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """The starts and the codes of about one word in `one_in`, of those with no unknown base.

    A word and its reverse complement have one code, the lesser. Words are chosen by their code,
    so every copy of a chosen word is chosen.
    """

def add(table: NDArray[np.uint8], words: NDArray[np.uint64]) -> None:
    """Count these words in a table that began as zeros. Their order does not matter."""

def counts(table: NDArray[np.uint8], words: NDArray[np.uint64]) -> NDArray[np.uint8]:
    """How often each word was added, up to 255. Too high only if both its cells are shared."""
