import numpy as np
from numpy.typing import NDArray

def best_path(
    first_edge: NDArray[np.int32], source: NDArray[np.int32], score: NDArray[np.float64]
) -> tuple[float, NDArray[np.intp], NDArray[np.intp]]:
    """The best score, that path's nodes after the first, and the edge into each of them."""

def marginals(
    first_edge: NDArray[np.int32], source: NDArray[np.int32], score: NDArray[np.float64]
) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]:
    """log Z, each part's probability, and each edge's probability given its end node."""

def marginal_derivative(
    first_edge: NDArray[np.int32],
    source: NDArray[np.int32],
    marginal: NDArray[np.float64],
    arrival: NDArray[np.float64],
    direction: NDArray[np.float64],
) -> NDArray[np.float64]:
    """How each part's probability changes as the scores move along `direction`."""

def deviations(
    first_edge: NDArray[np.int32],
    source: NDArray[np.int32],
    marginal: NDArray[np.float64],
    arrival: NDArray[np.float64],
    matrix: tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]],
    columns: int,
    floor: float,
) -> NDArray[np.float64]:
    """D such that `D.T @ D` is the covariance of the path sums of a CSR matrix's columns.

    The matrix has a row for each part. Edges no likelier than `floor` are left out.
    """
