"""Finding a genome's genetic code, with a model that suits any species.

A stop codon that has come to code cuts every gene to bits, so far more is found once it is read
through. CTG is told by its neighbours: those of serine and of leucine differ in any proteome.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from marlow.data.genetic_code import coding_sequence, genetic_code
from marlow.data.sequences import Record, coded
from marlow.genes.model.trained import Model
from marlow.genes.prediction.windows import find_genes
from marlow.progress import silently

#: The sample is a stretch of this length from the middle of each of the first few stretches.
_STRETCH, _STEP, _SAMPLE = 150_000, 400_000, 900_000
#: Codes in which TAA and TAG, or TGA, are no stops; and one in which CTG is serine.
READ_THROUGH, CTG_SERINE = (6, 10), 12
#: The standard stops hold if they leave this share of the sample surely coding.
PLAINLY_STANDARD = 0.2
#: Another code must give so many times their coding bases, and at least so many.
GAIN, FEWEST_BASES = 1.5, 15_000
#: CTG is judged from at least so many, by the residues up to this far on each side.
FEWEST_CODONS, _REACH = 150, 8
#: Of the way from leucine to serine, standard genomes reach 0.05 at most, and Candida 0.45.
_WAY = 0.25
_CTG, _UNKNOWN = 30, 64

log = logging.getLogger(__name__)


def with_found_code(
    model: Model, records: Iterable[Record], threads: int | None = None
) -> tuple[Model, Iterator[Record]]:
    """The model under the genome's code, unless it has a code of its own; and the records again."""
    records = iter(records)
    if not model.any_code:
        return model, records
    sample: list[Record] = []
    seen, room = [], _SAMPLE
    for record in records:
        seen.append(record)
        for stretch in _stretches(record.letters):
            if room > 0 and (known := len(stretch) - stretch.count(b"N")):
                sample.append(Record(str(len(sample)), stretch))
                room -= known
        if room <= 0:
            break
    table = _code_of(sample, model, threads)
    if table != 1:
        log.warning("The genome reads as genetic code %d; give --genetic-code to overrule", table)
    return model.with_genetic_code(table), chain(seen, records)


def _stretches(letters: bytes) -> Iterator[bytes]:
    """Spread along a long sequence, away from its ends, where genes are few."""
    if len(letters) <= _STEP:
        yield letters
        return
    count = min(len(letters) // _STEP, _SAMPLE // _STRETCH)
    for i in range(count):
        start = (2 * i + 1) * (len(letters) - _STRETCH) // (2 * count)
        yield letters[start : start + _STRETCH]


def _code_of(sample: Sequence[Record], model: Model, threads: int | None) -> int:
    bases = sum(len(each.letters) for each in sample)
    if bases < FEWEST_BASES:
        return 1
    standard, codons = _coding(sample, model.with_genetic_code(1), threads)
    if standard < PLAINLY_STANDARD * bases:
        found = {n: _coding(sample, model.with_genetic_code(n), threads)[0] for n in READ_THROUGH}
        best = max(found, key=found.__getitem__)
        log.debug("Surely coding bases: %d in the standard code; others %s", standard, found)
        if found[best] >= max(GAIN * standard, FEWEST_BASES):
            return best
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


def ctg_is_serine(codons: NDArray[np.intp]) -> bool:
    """From codons in base 4, with a run of 64s before and after each gene."""
    letters = np.frombuffer(f"{genetic_code(1).amino_acids}X".encode(), np.uint8).copy()
    letters[_CTG] = ord("X")
    residues = letters[codons]
    offsets = np.array([each for each in range(-_REACH, _REACH + 1) if each])
    places = [np.flatnonzero(rows) for rows in (residues == ord("L"), residues == ord("S"))]
    places.append(np.flatnonzero(codons == _CTG))
    if min(map(len, places)) < FEWEST_CODONS:
        return False
    leucine, serine, ctg = (
        residues[at[:, None] + offsets] + 128 * np.abs(offsets) for at in places
    )
    counts = [
        np.bincount(each.ravel(), minlength=128 * (_REACH + 1)) + 5 for each in (leucine, serine)
    ]
    odds = np.log(counts[1] / counts[1].sum() / (counts[0] / counts[0].sum()))
    low, high, own = (odds[each].sum(axis=1) for each in (leucine, serine, ctg))
    # How far CTG lies on the way from leucine to serine, less twice its standard error.
    way = (own.mean() - 2 * own.std() / len(own) ** 0.5 - low.mean()) / (high.mean() - low.mean())
    log.debug("CTG is %.2f of the way from leucine to serine, in %d codons", way, len(own))
    return bool(way > _WAY)
