import numpy as np
from numpy.typing import NDArray

class SplicedAligner:
    """Aligns proteins to coded `bases`. Each thread needs its own.

    `text` has the residue of the codon at each base, and `code` those of the 64 codons. Residues
    are numbered as in "ARNDCQEGHILKMFPSTWYVX*", and none of their `scores` is above 11.
    """

    def __init__(
        self,
        bases: NDArray[np.uint8],
        text: NDArray[np.uint8],
        code: NDArray[np.uint8],
        scores: NDArray[np.int8],
    ) -> None: ...
    def align(
        self, protein: NDArray[np.uint8], hits: NDArray[np.int32], start: int, end: int
    ) -> NDArray[np.int32]:
        """Align through a chain's hits (place, first residue, length), within `start` and `end`.

        These must be at least 3 bases from the ends of the text. Each residue gets a row: where
        its codon ends, what that codes for, and the start and end of an intron in or just before
        it. What it lacks is 0.
        """
