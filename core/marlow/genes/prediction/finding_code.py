"""Finding a genome's genetic code, with a model that suits any species.

A stop codon that has come to code cuts every gene to bits, so far more is found once it is read
through.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.sequences import Record
from marlow.genes.model.trained import Model
from marlow.genes.prediction.ctg_codon import codons_in, ctg_is_serine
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
#: The whole sample is read if CTG has gone so much of the way to serine in its first part.
_SUSPECT = 0.2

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
        codons = codons_in(decoders[1].genome, genes[1])
        if ctg_is_serine(codons, errors=0, way=_SUSPECT):
            more = decoders[1].sampled(list(chain(*sample)))
            codons = np.append(codons, codons_in(decoders[1].genome, more))
        best = CTG_SERINE if ctg_is_serine(codons) else 1
    if best != 1 and not quietly:
        log.warning("The genome reads as genetic code %d; give --genetic-code to overrule", best)
    return best


def _needed(standard: float, bases: int) -> float:
    return max((GAIN - 1) * standard, BY_DECAY * bases)


def _coding(genes: Iterable[Gene]) -> float:
    """The expected number of coding bases in their exons."""
    return sum(float(np.diff(g.main.cds).ravel() @ g.main.exon_probabilities) for g in genes)
