import numpy as np
from numpy.typing import NDArray

MAX_COLUMNS: int
#: Stands for the energy of an alignment that int16 lanes cannot hold.
TOO_LARGE: int
#: Those that this CPU can run, the fastest last.
INSTRUCTION_SETS: tuple[str, ...]

def fold(
    tables: NDArray[np.int16], alignments: NDArray[np.uint8], instruction_set: str
) -> NDArray[np.int32]:
    """The energy, summed over rows, of each of (alignments, rows, columns) with the same gaps."""
