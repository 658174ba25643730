import numpy as np
from numpy.typing import NDArray

def best_chains(
    group: NDArray[np.int64],
    query: NDArray[np.int64],
    target: NDArray[np.int64],
    length: NDArray[np.int64],
    worth: NDArray[np.float32],
    look_back: int,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """For each match, the score of the best chain that ends with it, and the match before, or -1.

    Matches are sorted by group, and then by their place in the target. A chain stays in one group,
    goes forward in both sequences, and steps over fewer than `look_back` matches. One that follows
    by less than its `length` adds only that share of its `worth`. A step of a in one sequence and
    b > a in the other costs 2 log2(1 + b - a) + 8 log2((b + 100) / (a + 100)).
    """

def separate(
    score: NDArray[np.float64], before: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Chains that share no match, the best being taken first, from the results of `best_chains`.

    Gives for each match the last of its chain, and for each such last one the chain's own score.
    """
