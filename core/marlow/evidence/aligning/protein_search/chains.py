"""Tables of chained hits, as `SeedIndex.chains` gives them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from marlow.evidence.aligning.protein_search.residues import (
    CLASSES,
    ProteinSet,
    substitution_scores,
)
from marlow.parallel import ordered_map
from marlow_kernels.align.seeding import SeedIndex

#: The first columns of a table.
PROTEIN, SCORE, NUMBER, PLACE = range(4)
#: In BLOSUM62's half bits. Weaker chains are mostly chance, and each costs an alignment.
_WEAKEST_CHAIN = 90
#: As in miniprot: few of a mammal's are longer.
LONGEST_INTRON = 200_000
#: For speed only.
_PROTEINS_PER_JOB = 1000


def chained_hits(
    proteins: ProteinSet,
    text: NDArray[np.uint8],
    step: int,
    borders: NDArray[np.int32],
    threads: int | None,
    longest_intron: int = LONGEST_INTRON,
) -> Iterator[NDArray[np.int32]]:
    """A table for each batch of proteins."""
    index = SeedIndex(text, step, borders, CLASSES, substitution_scores())

    def search(first: int) -> NDArray[np.int32]:
        ends = proteins.ends[first : first + _PROTEINS_PER_JOB + 1]
        hits = index.chains(proteins.residues, ends, _WEAKEST_CHAIN, longest_intron)
        hits[:, PROTEIN] += first
        return hits

    return ordered_map(search, range(0, len(proteins), _PROTEINS_PER_JOB), threads)
