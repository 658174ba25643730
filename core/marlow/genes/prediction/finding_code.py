"""Finding a genome's genetic code, with a model that suits any species.

A stop codon that has come to code cuts every gene to bits, so far more is found once it is read
through. CTG is told by its neighbours: those of serine and of leucine differ in any proteome.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.data.genetic_code import coding_sequence, genetic_code
from marlow.data.sequences import Record, coded
from marlow.genes.model.trained import Model
from marlow.genes.prediction.first_sample import sampled
from marlow.genes.prediction.windows import find_genes
from marlow.progress import silently

#: Most genomes are settled by so much of the sample.
_FIRST_PART = 750_000
#: Codes in which TAA and TAG, or TGA, are no stops; and one in which CTG is serine.
READ_THROUGH, CTG_SERINE = (6, 10), 12
#: The standard stops hold if they leave this share of the sample surely coding.
PLAINLY_STANDARD = 0.2
#: Another code must give so many times their coding bases, and at least so many.
GAIN, FEWEST_BASES = 1.5, 15_000
#: Reading through the stops of decayed transposons gains less than this share of the sample.
BY_DECAY = 0.04
#: CTG is judged from at least so many, by the residues up to this far on each side.
FEWEST_CODONS, _REACH = 60, 8
#: And only if there are at most this many for each other codon of leucine.
_RARE = 0.4
_CTG, _UNKNOWN = 30, 64

log = logging.getLogger(__name__)


def with_found_code(
    model: Model, records: Iterable[Record], threads: int | None = None, *, quietly: bool = False
) -> tuple[Model, Iterator[Record]]:
    """The model under the genome's code, unless it has a code of its own; and the records again."""
    records = iter(records)
    if not model.any_code:
        return model, records
    sample, records = sampled(records)
    table = _code_of(sample, model, threads)
    if table != 1 and not quietly:
        log.warning("The genome reads as genetic code %d; give --genetic-code to overrule", table)
    return model.with_genetic_code(table), records


def _code_of(whole: Sequence[Record], model: Model, threads: int | None) -> int:
    step = max(sum(len(each.letters) for each in whole) // _FIRST_PART, 1)
    sample = whole[::step]
    bases = sum(len(each.letters) for each in sample)
    if bases < FEWEST_BASES:
        return 1
    standard, codons = _coding(sample, model.with_genetic_code(1), threads)
    if standard < PLAINLY_STANDARD * bases:
        found = {n: _coding(sample, model.with_genetic_code(n), threads)[0] for n in READ_THROUGH}
        best = max(found, key=found.__getitem__)
        log.debug("Surely coding bases: %d in the standard code; others %s", standard, found)
        if found[best] >= max(GAIN * standard, standard + BY_DECAY * bases, FEWEST_BASES):
            return best
    if step > 1 and ctg_is_serine(codons, errors=0, way=0.2):
        _, codons = _coding(whole, model.with_genetic_code(1), threads)
    return CTG_SERINE if ctg_is_serine(codons) else 1


def _coding(
    sample: Sequence[Record], model: Model, threads: int | None
) -> tuple[float, NDArray[np.intp]]:
    """The expected number of coding bases in the predicted exons, and the genes' codons."""
    expected, codons = 0.0, [np.full(_REACH, _UNKNOWN)]
    with silently():
        for record, genes in find_genes(sample, model, threads=threads):
            for gene in genes:
                [each] = gene.transcripts
                expected += float(np.diff(each.cds).ravel() @ each.exon_probabilities)
                bases = coded(coding_sequence(record.letters, gene.strand, each)[each.phase :])
                triplets = bases[: len(bases) // 3 * 3].reshape(-1, 3)
                words = np.where(triplets.max(axis=1) < 4, triplets @ [16, 4, 1], _UNKNOWN)
                codons += [words, codons[0]]
    return expected, np.concatenate(codons)


def ctg_is_serine(codons: NDArray[np.intp], errors: float = 4.5, way: float = 0.4) -> bool:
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
    contexts = [e[np.sort(np.unique(e[:, 5:11], return_index=True, axis=0)[1])] for e in contexts]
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
        np.bincount(e.ravel(), minlength=128 * (_REACH + 1)) + 20 for e in (leucine, serine)
    )
    return np.asarray(np.log(high / high.sum() / (low / low.sum())))
