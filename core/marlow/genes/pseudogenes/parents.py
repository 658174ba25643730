"""For each suspect, other genes of the genome that it may be a damaged copy of."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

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

#: A parent has more introns, or a protein longer by this factor: sound paralogues differ less.
_LONGER = 1.1
#: A gene so probable could not score as decayed. It is aligned only if it may be a retrocopy.
_SURE = 0.97
#: A retrocopy lacks so many of its parent's introns. One is often lost in other ways.
FEWEST_LOST = 2
#: So many of the most alike genes are asked whether a break is real.
_RELATIVES = 3

_Numbers: TypeAlias = NDArray[np.intp]
#: Which pairs will do, given the numbers of their suspects and of their genes.
_Choice: TypeAlias = Callable[[_Numbers, _Numbers], NDArray[np.bool_]]


def parents_of(
    suspects: Sequence[Gene],
    genes: Sequence[Gene],
    proteins: Mapping[str, str],
    threads: int | None,
) -> list[tuple[Gene, Gene]]:
    """Suspects, each with the most alike of the `genes` that have more than it has."""
    suspects = [gene for gene in suspects if not (_is_sure(gene) and len(gene.main.introns) > 1)]
    our_lengths, their_lengths = (
        np.array([len(proteins[gene.id]) for gene in some]) for some in (suspects, genes)
    )
    our_introns, their_introns = _introns(suspects), _introns(genes)
    sure = np.array(list(map(_is_sure, suspects)))

    def has_more(copy: _Numbers, parent: _Numbers) -> NDArray[np.bool_]:
        lost = their_introns[parent] - our_introns[copy]
        longer = their_lengths[parent] > _LONGER * our_lengths[copy]
        return np.where(sure[copy], lost >= FEWEST_LOST, longer | (lost > 0))

    return _most_alike(suspects, genes, proteins, has_more, 1, threads)


def relatives_of(
    suspects: Sequence[Gene],
    genes: Sequence[Gene],
    proteins: Mapping[str, str],
    threads: int | None,
) -> list[tuple[Gene, Gene]]:
    """Suspects, which are among the `genes`, each with a few of the others that are most alike."""
    numbers = {gene.id: number for number, gene in enumerate(genes)}
    itself = np.array([numbers[gene.id] for gene in suspects])
    return _most_alike(
        suspects, genes, proteins, lambda copy, other: itself[copy] != other, _RELATIVES, threads
    )


def _most_alike(
    suspects: Sequence[Gene],
    genes: Sequence[Gene],
    proteins: Mapping[str, str],
    will_do: _Choice,
    count: int,
    threads: int | None,
) -> list[tuple[Gene, Gene]]:
    if not suspects:
        return []
    # A stop keeps hits within each protein.
    ours, theirs = (
        ProteinSet.of(f"{proteins[gene.id]}*".encode() for gene in some)
        for some in (suspects, genes)
    )
    borders = ours.ends[:-1].astype(np.int32)
    found = []
    for table in chained_hits(theirs, ours.residues, 1, borders, threads):
        heads = table[table[:, NUMBER] == 0]
        copy, parent = borders.searchsorted(heads[:, PLACE], "right") - 1, heads[:, PROTEIN]
        rows = np.column_stack([copy, parent, heads[:, SCORE]])
        found.append(_best(rows[will_do(copy, parent)], count))
    best = _best(np.concatenate(found), count).tolist()
    return [(suspects[copy], genes[parent]) for copy, parent, _ in best]


def _best(rows: _Numbers, count: int) -> _Numbers:
    """So many for each suspect, of rows that hold a suspect, a gene and a score."""
    rows = rows[np.lexsort((-rows[:, 2], rows[:, 1], rows[:, 0]))]
    # Proteins with repeated domains match more than once.
    rows = rows[np.diff(rows[:, :2], axis=0, prepend=-1).any(axis=1)]
    rows = rows[np.lexsort((-rows[:, 2], rows[:, 0]))]
    return rows[np.arange(len(rows)) - rows[:, 0].searchsorted(rows[:, 0]) < count]


def _is_sure(gene: Gene) -> bool:
    return (gene.main.probability or 0) >= _SURE


def _introns(genes: Sequence[Gene]) -> NDArray[np.intp]:
    return np.array([len(gene.main.introns) for gene in genes], np.intp)
