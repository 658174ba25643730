"""Telling CTG by its neighbours: those of serine and of leucine differ in any proteome."""

import logging
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene
from marlow.data.genetic_code import genetic_code
from marlow.data.searched import Searched
from marlow.data.sequences import coded, other_strand

#: CTG is judged from at least so many, by the residues up to this far on each side.
FEWEST_CODONS, _REACH = 60, 8
#: And only if there are at most this many for each other codon of leucine.
_RARE = 0.4
_CTG, _UNKNOWN = 30, 64
#: Its neighbours must differ from leucine's by so many standard errors, and lie so much of the way
#: to serine's. That takes some 300 genes.
_ERRORS, _WAY = 4.5, 0.4
#: Two contexts are taken for copies if they share these, the three residues on each side.
_NEAREST = slice(_REACH - 3, _REACH + 3)
_PSEUDOCOUNT = 20

log = logging.getLogger(__name__)


def codons_in(genome: Searched, genes: Iterable[Gene]) -> NDArray[np.intp]:
    codons = [np.full(_REACH, _UNKNOWN)]
    for gene in genes:
        bases = coded(b"".join(genome.stretch(gene.seqid, *exon) for exon in gene.main.cds))
        bases = (other_strand(bases) if gene.strand == "-" else bases)[gene.main.phase :]
        triplets = bases[: len(bases) // 3 * 3].reshape(-1, 3)
        codons += [np.where(triplets.max(axis=1) < 4, triplets @ [16, 4, 1], _UNKNOWN), codons[0]]
    return np.concatenate(codons)


def ctg_is_serine(codons: NDArray[np.intp], errors: float = _ERRORS, way: float = _WAY) -> bool:
    """From codons in base 4, with a run of 64s before and after each gene.

    CTG must lie so many standard `errors` from leucine, and so much of the `way` to serine.
    """
    letters = np.frombuffer(f"{genetic_code(1).amino_acids}X".encode(), np.uint8).copy()
    letters[_CTG] = ord("X")
    residues = letters[codons]
    offsets = np.array([each for each in range(-_REACH, _REACH + 1) if each])
    places = [np.flatnonzero(rows) for rows in (residues == ord("L"), residues == ord("S"))]
    places.append(np.flatnonzero(codons == _CTG))
    # Where CTG is serine it is rare, as it was ambiguous on the way there.
    if min(map(len, places)) < FEWEST_CODONS or len(places[2]) > _RARE * len(places[0]):
        return False
    contexts = [residues[at[:, None] + offsets] + 128 * np.abs(offsets) for at in places]
    # Repeats within proteins would count one context many times.
    firsts = (np.unique(each[:, _NEAREST], return_index=True, axis=0)[1] for each in contexts)
    contexts = [each[np.sort(rows)] for each, rows in zip(contexts, firsts, strict=True)]
    # Each half is scored by the other's odds. By its own, the two known classes would seem further
    # apart than they are, and CTG would lie between them.
    halves = [np.array_split(each, 2) for each in contexts]
    odds = [_serine_odds(halves[0][i], halves[1][i]) for i in (1, 0)]
    low, high, own = (
        np.concatenate([table[half].sum(axis=1) for table, half in zip(odds, each, strict=True)])
        for each in halves
    )
    error = errors * (own.var() / len(own) + low.var() / len(low)) ** 0.5
    apart = high.mean() - low.mean()
    log.debug(
        "CTG lies %.2f ± %.2f above leucine, serine %.2f", own.mean() - low.mean(), error, apart
    )
    return bool(apart > 0 and own.mean() - low.mean() > max(error, way * apart))


def _serine_odds(leucine: NDArray[np.intp], serine: NDArray[np.intp]) -> NDArray[np.float64]:
    low, high = (
        np.bincount(e.ravel(), minlength=128 * (_REACH + 1)) + _PSEUDOCOUNT
        for e in (leucine, serine)
    )
    return np.asarray(np.log(high / high.sum() / (low / low.sum())))
