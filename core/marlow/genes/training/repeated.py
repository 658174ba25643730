"""Which predictions are too repeated to learn from."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from marlow.genes.assembly.copies import Copies

#: A word is repeated if it has this many times the copies of a typical word.
COPIES = 5


class Repeats:
    """Tells transposons, masked or not, by words of 24 bases that the genome has many times."""

    def __init__(self, genome: Mapping[str, bytes], threads: int | None = 1) -> None:
        # Tandem copies count too: an array of one gene would swamp the training set.
        self._copies = Copies(genome.values(), word=24, apart=0, threads=threads)

    def positions(self, letters: bytes) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """A sample of places along a sequence, and whether each lies in a repeat."""
        at, repeated = self._copies.repeated(letters, COPIES)
        return at, repeated | (np.frombuffer(letters, np.uint8)[at] >= ord("a"))
