import numpy as np
from numpy.typing import NDArray

def peak_scores(
    codes: NDArray[np.uint8], profile: NDArray[np.int8], widest: int = 64
) -> NDArray[np.uint8]: ...
