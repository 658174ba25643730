import numpy as np
from numpy.typing import NDArray

def kmers(bases: NDArray[np.uint8], k: int) -> NDArray[np.int32]:
    """The word of `k` bases that ends at each base, in base 4; `4**k` if any is unknown.

    `k` is 14 at most.
    """

def find_words(words: NDArray[np.int32], wanted: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Every i at which `wanted[words[i]]` is 1."""

def matrix_scores(
    words: NDArray[np.int32], first: NDArray[np.intp], matrix: NDArray[np.float32]
) -> NDArray[np.float32]:
    """For each i, the sum over rows j of `matrix[j, words[first[i] + j]]`, clipped to the ends."""

def add_track(total: NDArray[np.float32], values: NDArray[np.float32], weight: float) -> None:
    """`total += weight * values`, without a temporary array."""

def add_prefix_sums(
    tracks: NDArray[np.float32],
    opposite_intergenic: NDArray[np.float32],
    order: NDArray[np.intp],
    position: NDArray[np.intp],
    role: NDArray[np.uint8],
    signs: NDArray[np.float64],
    total: NDArray[np.float64],
) -> None:
    """Add to `total[site, phase]` the sums, up to each site, of an exon and of an intron.

    `tracks` holds three codon positions, intron and intergenic; sums are relative to the mean of
    both strands' intergenic tracks. They are multiplied by `signs[role]`, a pair for exon and
    intron. `order` lists this strand's sites by position.
    """

def add_lookup(
    total: NDArray[np.float32], table: NDArray[np.float32], index: NDArray[np.int32]
) -> None:
    """`total += table[index]`; an index past the table takes its last entry."""

def word_sums(words: NDArray[np.int32], table: NDArray[np.float32]) -> NDArray[np.float64]:
    """Sums of `table[words]`, whose columns are three codon positions and intron, to each boundary.

    Columns 0 to 2 are for an exon that is in that phase at the boundary.
    """

def flank_sums(
    sums: NDArray[np.float64],
    position: NDArray[np.intp],
    start: NDArray[np.intp],
    end: NDArray[np.intp],
    reaches: NDArray[np.intp],
) -> NDArray[np.float32]:
    """Shape (reaches, 4, sites): the sum from each position out to each reach, over its root.

    Flanks stop at `start` and `end`. Columns 0 to 2 are for that phase at the position.
    """
