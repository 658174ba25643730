import numpy as np
from numpy.typing import NDArray

class Index:
    """The seeds of one strand of a library. It takes 12 to 16 bytes a base.

    Codes 0 to 3 are bases, 4 is unknown, and 5 parts two sequences. `scores` is by the genome's
    code and then the library's, and must be -128 for a 5.
    """

    def __init__(self, library: NDArray[np.uint8], scores: NDArray[np.int8]) -> None: ...
    def matches(self, bases: NDArray[np.uint8], step: int, weakest: int) -> NDArray[np.int32]:
        """Those without gaps that score at least `weakest`, from a seed at every `step`-th base.

        A row has the start in `bases` and in the library, the length, the score, and the number
        of bases that differ. A match ends before its score falls 60 under its best. Seeds that
        the library has over 64 times are not used.
        """

def vote(votes: NDArray[np.int32], bases: NDArray[np.uint8], matches: NDArray[np.int32]) -> None:
    """Count each base of the matches, by its place in the library."""
