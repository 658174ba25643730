import numpy as np
from numpy.typing import NDArray

def link(
    order: NDArray[np.intp],
    position: NDArray[np.intp],
    role: NDArray[np.uint8],
    live: NDArray[np.uint8],
    roles: NDArray[np.int32],
    bases: NDArray[np.uint8],
    barriers: NDArray[np.uint8],
    piece_starts: NDArray[np.intp],
    intron_class: NDArray[np.uint8],
    closable_classes: NDArray[np.uint32],
    shortest: NDArray[np.int32],
    explicit: NDArray[np.int32],
    fan_in: int,
    offered: NDArray[np.intp],
    source: NDArray[np.int32],
) -> tuple[NDArray[np.int32], NDArray[np.int32], int]:
    """Fill `source`; return each node's slot (3 * site + phase, or -1), `first_edge` and the
    number of edges. If that number is above `len(source)`, call again with more room.
    `offered` has the two slots of each extra edge, in the order in which the right ones come."""

def prune(
    slot: NDArray[np.int32],
    first_edge: NDArray[np.int32],
    source: NDArray[np.int32],
    keep: NDArray[np.uint8],
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
    """The same three arrays for the parts marked in `keep`, and the chains between them."""
