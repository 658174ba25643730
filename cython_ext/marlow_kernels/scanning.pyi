import numpy as np
from numpy.typing import NDArray

def kmers(bases: NDArray[np.uint8], k: int) -> NDArray[np.int32]:
    """The word of `k` bases that ends at each base, in base 4; `4**k` if any is unknown."""

def find_words(words: NDArray[np.int32], wanted: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Every i at which `wanted[words[i]]` is 1."""

def matrix_scores(
    words: NDArray[np.int32], first: NDArray[np.intp], matrix: NDArray[np.float32]
) -> NDArray[np.float32]:
    """For each i, the sum over rows j of `matrix[j, words[first[i] + j]]`, clipped to the ends."""

def add_track(total: NDArray[np.float32], values: NDArray[np.float32], weight: float) -> None:
    """`total += weight * values`, without a temporary array."""

def prefix_sums(
    tracks: NDArray[np.float32], opposite_intergenic: NDArray[np.float32]
) -> NDArray[np.float64]:
    """Sums of five tracks (three codon positions, intron, intergenic) up to each boundary.

    Columns 0 to 2 are for an exon that is in that phase at the boundary, and column 3 is for an
    intron. All are relative to the mean of the two strands' intergenic tracks.
    """
