"""Finding a genome's genetic code, with a model that suits any species.

A stop codon that has come to code cuts every gene to bits, so far more is found once it is read
through. CTG is told by its neighbours: those of serine and of leucine differ in any proteome.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene
from marlow.data.genetic_code import genetic_code
from marlow.data.searched import Searched
from marlow.data.sequences import Record, coded, other_strand
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.laps import laps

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
#: A code is tried no further once it has gained less than this share of what it needs.
_HOPELESS = 0.25
#: CTG is judged from at least so many, by the residues up to this far on each side.
FEWEST_CODONS, _REACH = 60, 8
#: And only if there are at most this many for each other codon of leucine.
_RARE = 0.4
_CTG, _UNKNOWN = 30, 64

log = logging.getLogger(__name__)


def with_found_code(
    model: Model, records: Iterable[Record], threads: int | None = None
) -> tuple[Model, Iterator[Record]]:
    """The model under the genome's code, unless it has a code of its own; and the records again."""
    genome = dict(records)
    table = found_code(genome, model, threads)
    return model.with_genetic_code(table), map(Record._make, genome.items())


def found_code(
    genome: Mapping[str, bytes], model: Model, threads: int | None, *, quietly: bool = False
) -> int:
    """The genome's table if the model is for any species, and else the model's own."""
    if not model.any_code:
        return model.genetic_code
    decoders = {
        n: Decoder(genome, model.with_genetic_code(n), None, threads) for n in (1, *READ_THROUGH)
    }
    sample, bases, genes = laps(genome), 0, {table: list[Gene]() for table in decoders}
    for lap in sample:
        bases += sum(each.bases for each in lap)
        for table in list(genes):
            genes[table] += decoders[table].sampled(lap)
            standard, own = _coding(genes[1]), _coding(genes[table])
            if standard >= PLAINLY_STANDARD * bases:
                genes = {1: genes[1]}
                break
            if table != 1 and own - standard < _needed(standard, bases) * _HOPELESS:
                del genes[table]
        if bases >= _FIRST_PART or list(genes) == [1]:
            break
    best, standard = max(genes, key=lambda table: _coding(genes[table])), _coding(genes[1])
    if _coding(genes[best]) < max(standard + _needed(standard, bases), FEWEST_BASES):
        codons = _codons(decoders[1].genome, genes[1])
        if ctg_is_serine(codons, errors=0, way=0.2):
            more = decoders[1].sampled(list(chain(*sample)))
            codons = np.append(codons, _codons(decoders[1].genome, more))
        best = CTG_SERINE if ctg_is_serine(codons) else 1
    if best != 1 and not quietly:
        log.warning("The genome reads as genetic code %d; give --genetic-code to overrule", best)
    return best


def _needed(standard: float, bases: int) -> float:
    return max((GAIN - 1) * standard, BY_DECAY * bases)


def _coding(genes: Iterable[Gene]) -> float:
    """The expected number of coding bases in their exons."""
    return sum(float(np.diff(g.main.cds).ravel() @ g.main.exon_probabilities) for g in genes)


def _codons(genome: Searched, genes: Iterable[Gene]) -> NDArray[np.intp]:
    codons = [np.full(_REACH, _UNKNOWN)]
    for gene in genes:
        bases = coded(b"".join(genome.stretch(gene.seqid, *exon) for exon in gene.main.cds))
        bases = (other_strand(bases) if gene.strand == "-" else bases)[gene.main.phase :]
        triplets = bases[: len(bases) // 3 * 3].reshape(-1, 3)
        codons += [np.where(triplets.max(axis=1) < 4, triplets @ [16, 4, 1], _UNKNOWN), codons[0]]
    return np.concatenate(codons)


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
