import numpy as np
from numpy.typing import NDArray

def tallies(pairs: NDArray[np.uint8]) -> NDArray[np.int32]:
    """For (pairs, 2, columns) of codes, 21 counts each. Words skip gaps and have no unknown base.

    - The 16 dinucleotides of both rows.
    - The columns that are not two gaps, that are two known bases, and that are the same one twice.
    - The first row's words of five bases, and those of them that it has had before.
    """
