"""Finding what to mask in an assembly."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from string import ascii_lowercase

import numpy as np
from numpy.typing import ArrayLike, NDArray

from marlow.data.annotation import Gene, Interval, joined
from marlow.data.sequences import Record
from marlow.genes.assembly.copies import Copies
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.prediction.finding_code import with_found_code
from marlow.genes.prediction.priors import SHORTEST_TRANSPOSON, with_priors
from marlow.genes.prediction.windows import find_genes
from marlow.progress import progress, silently

#: A repeat has this many dispersed copies in each haplotype.
MANY = 10
#: A gene is spared at odds of 1 to 150, since the model that is used in the end may be surer.
BENEFIT_OF_DOUBT = 5.0
#: What the gene finder sees on each side of a repeat.
_FLANK = 1000
_LOWER_CASE = ascii_lowercase.encode()


def repeats_to_mask(
    genome: Mapping[str, bytes], table: int | None = None, threads: int | None = None
) -> dict[str, list[Interval]]:
    """The repeats that are not masked yet, less the exons of any gene that shows in them.

    Copy number cannot tell a gene family from a transposon. So such a gene is left to be
    predicted, and is then judged by its protein. `table` is the genetic code, if it is stated.
    """
    copies = Copies(genome.values(), threads=threads)
    repeats = {}
    for name, letters in genome.items():
        spans = copies.repeats(letters, MANY)
        unmasked = [len(letters[a:b].translate(None, _LOWER_CASE)) for a, b in spans.tolist()]
        if len(spans := spans[np.greater_equal(unmasked, SHORTEST_TRANSPOSON)]):
            repeats[name] = spans
    del copies  # Its table is large, and the genes are yet to be sought.
    places: list[tuple[str, int]] = []

    def surroundings(advance: Callable[[], None]) -> Iterator[Record]:
        for name, spans in repeats.items():
            for start, end in joined((max(a - _FLANK, 0), b + _FLANK) for a, b in spans.tolist()):
                places.append((name, start))
                yield Record(str(len(places) - 1), genome[name][start:end])
            advance()

    exons: dict[str, list[Interval]] = {name: [] for name in repeats}
    with progress("Looking for genes among the repeats", len(repeats)) as advance:
        genes = _genes(surroundings(advance), genome, table, threads)
    for gene in genes:
        name, shift = places[int(gene.seqid)]
        exons[name] += [(start + shift, end + shift) for start, end in gene.main.cds]
    found = {}
    for name, spans in repeats.items():
        masked = covered(spans, len(genome[name])) & ~covered(exons[name], len(genome[name]))
        found[name] = [(start, end) for start, end in runs(masked).tolist()]
    return found


def soft_masked(letters: bytes, spans: ArrayLike | Sequence[Interval]) -> bytes:
    """The sequence with these stretches in lower case."""
    masked = bytearray(letters)
    for start, end in np.reshape(spans, (-1, 2)).tolist():
        masked[start:end] = masked[start:end].lower()
    return bytes(masked)


def lower_case(letters: bytes) -> list[Interval]:
    """The masked stretches, but for unknown bases."""
    return [found.span() for found in re.finditer(rb"[a-mo-z]+", letters)]


def covered(spans: ArrayLike | Sequence[Interval], length: int) -> NDArray[np.bool_]:
    """Whether each base lies in one of the spans."""
    inside = np.zeros(length, np.bool_)
    for start, end in np.reshape(spans, (-1, 2)).tolist():
        inside[start:end] = True
    return inside


def runs(inside: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The reverse of `covered`."""
    return np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)


def _genes(
    pieces: Iterator[Record], genome: Mapping[str, bytes], table: int | None, threads: int | None
) -> list[Gene]:
    if (first := next(pieces, None)) is None:
        return []
    model = load_model(DEFAULT_MODEL)
    if table:
        model = model.with_genetic_code(table)
    model, _ = with_found_code(model, map(Record._make, genome.items()), threads, quietly=True)
    model = with_priors(model, BENEFIT_OF_DOUBT)
    with silently():
        found = find_genes(chain([first], pieces), model, threads=threads)
        return [gene for _, genes in found for gene in genes]
