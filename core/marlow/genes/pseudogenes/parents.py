"""For each suspect, another gene of the genome that it may be a damaged copy of."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene
from marlow.evidence.aligning.protein_search.chains import (
    NUMBER,
    PLACE,
    PROTEIN,
    SCORE,
    chained_hits,
)
from marlow.evidence.aligning.protein_search.residues import ProteinSet

#: A parent has a protein that is longer by this factor, or more introns.
_LONGER = 1.1
#: A gene so probable could not score as decayed. It is aligned only if it may be a retrocopy.
_SURE = 0.97
#: A retrocopy lacks so many of its parent's introns. One is often lost in other ways.
FEWEST_LOST = 2


def parents_of(
    suspects: Sequence[Gene],
    genes: Sequence[Gene],
    proteins: Mapping[str, str],
    threads: int | None,
) -> Iterator[tuple[Gene, Gene]]:
    """Suspects, each with the most alike of the `genes` that have more than it has."""
    suspects = [gene for gene in suspects if not (_is_sure(gene) and len(gene.main.introns) > 1)]
    if not suspects:
        return
    # A stop keeps hits within each protein.
    ours, theirs = (
        ProteinSet.of(f"{proteins[gene.id]}*".encode() for gene in some)
        for some in (suspects, genes)
    )
    borders = ours.ends[:-1].astype(np.int32)
    our_lengths, their_lengths = np.diff(ours.ends), np.diff(theirs.ends)
    our_introns, their_introns = _introns(suspects), _introns(genes)
    sure = np.array(list(map(_is_sure, suspects)))
    scores, parents = np.zeros((2, len(suspects)), np.intp)
    for table in chained_hits(theirs, ours.residues, 1, borders, threads):
        heads = table[table[:, NUMBER] == 0]
        copy, parent = borders.searchsorted(heads[:, PLACE], "right") - 1, heads[:, PROTEIN]
        lost = their_introns[parent] - our_introns[copy]
        longer = their_lengths[parent] > _LONGER * our_lengths[copy]
        fuller = np.where(sure[copy], lost >= FEWEST_LOST, longer | (lost > 0))
        [rows] = np.nonzero(fuller & (heads[:, SCORE] > scores[copy]))
        rows = rows[np.argsort(-heads[rows, SCORE], kind="stable")]
        rows = rows[np.unique(copy[rows], return_index=True)[1]]
        scores[copy[rows]], parents[copy[rows]] = heads[rows, SCORE], parent[rows]
    yield from ((suspects[k], genes[parents[k]]) for k in np.flatnonzero(scores))


def _is_sure(gene: Gene) -> bool:
    return (gene.main.probability or 0) >= _SURE


def _introns(genes: Sequence[Gene]) -> NDArray[np.intp]:
    return np.array([len(gene.main.introns) for gene in genes], np.intp)
