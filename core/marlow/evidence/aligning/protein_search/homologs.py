"""The same search among proteins: each one's best match in a collection."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from Bio.Align import PairwiseAligner

from marlow.evidence.aligning.protein_search.chains import (
    NUMBER,
    PLACE,
    PROTEIN,
    SCORE,
    chained_hits,
)
from marlow.evidence.aligning.protein_search.residues import RESIDUES, ProteinSet

_LETTERS = RESIDUES.encode().ljust(256)
#: A stop after each query keeps hits within it.
_END = b"*"


class Homolog(NamedTuple):
    #: Its place in the collection.
    number: int
    #: Of the aligned pairs of residues.
    identity: float
    #: The shares of the two proteins that are aligned.
    query_coverage: float
    coverage: float


def best_homologs(
    queries: Sequence[bytes], collection: ProteinSet, threads: int | None = None
) -> list[Homolog | None]:
    """For each query, in upper case, the protein with the best chain of hits, if there is one."""
    joined = ProteinSet.of(query + _END for query in queries)
    best: dict[int, tuple[int, int]] = {}
    borders = joined.ends.astype(np.int32)
    for hits in chained_hits(collection, joined.residues, 1, borders, threads):
        heads = hits[hits[:, NUMBER] == 0]
        owners = borders.searchsorted(heads[:, PLACE], "right") - 1
        for query, score, protein in np.c_[owners, heads[:, [SCORE, PROTEIN]]].tolist():
            if score > best.get(query, (0,))[0]:
                best[query] = score, protein
    aligner = PairwiseAligner(scoring="blastp", mode="local")

    def compared(query: int, number: int) -> Homolog:
        pair = joined[query][:-1], collection[number]
        one, other = (each.tobytes().translate(_LETTERS).decode() for each in pair)
        counts = aligner.align(one, other)[0].counts()
        pairs = counts.identities + counts.mismatches
        return Homolog(number, counts.identities / pairs, pairs / len(one), pairs / len(other))

    return [compared(k, best[k][1]) if k in best else None for k in range(len(queries))]
