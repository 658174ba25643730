"""Finding what to mask in an assembly that nobody has masked."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from marlow.data.annotation import Gene, Interval
from marlow.data.sequences import Record
from marlow.genes.assembly.copies import Copies
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.prediction.finding_code import with_found_code
from marlow.genes.prediction.windows import find_genes
from marlow.progress import progress, silently

#: A repeat has this many dispersed copies. Hardly a gene family has `COUNTLESS` so alike.
MANY, COUNTLESS = 10, 100
#: A gene in a repeat is spared if it is expected to have this many coding bases.
FEWEST_CODING = 150
_FLANK = 1000


def repeats_to_mask(
    genome: Mapping[str, bytes], table: int | None = None, threads: int | None = None
) -> dict[str, list[Interval]]:
    """The repeats, less the exons of any gene that shows in those of moderate copy number.

    Copy number cannot tell a gene family from a transposon. So such a gene is left to be
    predicted, and is then judged by its protein. `table` is the genetic code, if it is stated.
    """
    copies = Copies(genome.values(), threads=threads)
    repeats = {name: copies.repeats(letters, MANY) for name, letters in genome.items()}
    repeats = {name: spans for name, spans in repeats.items() if len(spans)}
    certain = {name: copies.repeats(genome[name], COUNTLESS) for name in repeats}
    del copies  # Its table is large, and the genes are yet to be sought.
    places: list[tuple[str, int]] = []

    def doubtful(advance: Callable[[], None]) -> Iterator[Record]:
        for name, spans in repeats.items():
            letters = soft_masked(genome[name], certain[name])
            for start, end in _surroundings(spans, certain[name], len(letters)):
                places.append((name, start))
                yield Record(str(len(places) - 1), letters[start:end])
            advance()

    exons: dict[str, list[Interval]] = {name: [] for name in repeats}
    with progress("Looking for genes among the repeats", len(repeats)) as advance:
        genes = _likely_genes(doubtful(advance), genome, table, threads)
    for gene in genes:
        name, shift = places[int(gene.seqid)]
        exons[name] += [(start + shift, end + shift) for start, end in gene.transcripts[0].cds]
    found = {}
    for name, spans in repeats.items():
        masked = covered(spans, len(genome[name]))
        for some, value in (exons[name], False), (certain[name].tolist(), True):
            for start, end in some:
                masked[start:end] = value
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


def _surroundings(
    repeats: NDArray[np.int64], certain: NDArray[np.int64], length: int
) -> list[list[int]]:
    """The repeats that have room for a gene beside their certain parts, with flanks."""
    owners = np.searchsorted(repeats[:, 0], certain[:, 0], "right") - 1
    room = np.diff(repeats).ravel() - np.bincount(owners, np.diff(certain).ravel(), len(repeats))
    spans = np.maximum(repeats[room >= FEWEST_CODING] + np.array([-_FLANK, _FLANK]), 0)
    return list(runs(covered(spans, length)).tolist())


def _likely_genes(
    pieces: Iterator[Record], genome: Mapping[str, bytes], table: int | None, threads: int | None
) -> list[Gene]:
    if (first := next(pieces, None)) is None:
        return []
    model = load_model(DEFAULT_MODEL)
    if table:
        model = model.with_genetic_code(table)
    model, _ = with_found_code(model, map(Record._make, genome.items()), threads, quietly=True)
    with silently():
        return [
            gene
            for _, genes in find_genes(chain([first], pieces), model, threads=threads)
            for gene in genes
            for each in gene.transcripts
            if np.diff(each.cds).ravel() @ each.exon_probabilities >= FEWEST_CODING
        ]
