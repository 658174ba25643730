import numpy as np
from numpy.typing import NDArray

def self_matches(
    codes: NDArray[np.uint8], nearest: int, farthest: int, mismatch: int, least_score: int
) -> NDArray[np.int64]:
    """Stretches that come again without gaps. Rows of start, end, distance to the copy, and score.

    Each word of 12 bases is paired with its last occurrence, if the distance is in range. The pair
    is extended by up to 1,000 bases each way, at 1 for a match and `-mismatch` otherwise, until it
    falls over 12 below its best. Matches of one distance do not overlap. So that time is linear in
    satellites, words are passed over while the matches lie more than 8 deep.
    """

def unit_runs(codes: NDArray[np.uint8], least_score: int) -> NDArray[np.int64]:
    """Runs of a unit of 1 to 7 bases. Rows of start, end, unit and score.

    A run starts from 7 bases that repeat those one unit before. It is extended both ways, at 2 for
    a match, -5 for a mismatch and -7 for each base of a gap, until it falls over 20 below its best.
    One unit's worth of matches is not counted. Only runs of different units overlap.
    In base 4, a unit is a 1 and then the codes of its lowest rotation.
    """
