import numpy as np
from numpy.typing import NDArray

class SeedIndex:
    """Every run of six residues in a text, by their `classes` (0 to 14; 15 is in no seed).

    Neighbouring residues are `step` apart: 3 if the text has the translation of the codon at every
    base. No chain crosses one of the `borders`, which ascend from 0.
    """

    def __init__(
        self,
        text: NDArray[np.uint8],
        step: int,
        borders: NDArray[np.int32],
        classes: NDArray[np.uint8],
        scores: NDArray[np.int8],
    ) -> None: ...
    def chains(
        self, residues: NDArray[np.uint8], ends: NDArray[np.intp], weakest: int, longest_gap: int
    ) -> NDArray[np.int32]:
        """Chains of ungapped hits that score at least `weakest`, each protein's best first.

        Protein k is `residues[ends[k] : ends[k + 1]]`. A row is a hit: its protein, its chain's
        score, its number in the chain, its place in the text, its first residue and its length.
        """

def leading(
    hits: NDArray[np.int32], heads: NDArray[np.intp], length: int, depth: int
) -> NDArray[np.bool_]:
    """Which hits to keep, so that about `depth` chains cover a place in a translated text.

    Chains are taken in the order of `heads`, their first rows. One is kept if a third of it lies
    where there is still room.
    """
