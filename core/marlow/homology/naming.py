"""Naming proteins after the named ones that they are most like."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from marlow.errors import file_error
from marlow.evidence.aligning.protein_search.chains import (
    NUMBER,
    PLACE,
    PROTEIN,
    SCORE,
    chained_hits,
)
from marlow.evidence.aligning.protein_search.residues import RESIDUES, ProteinSet
from marlow.formats.evidence.forms import is_nucleotides
from marlow.formats.evidence.proteins import parse_proteins
from marlow.formats.files import FilePath, read_lines
from marlow.homology.products import product_of_header, putative
from marlow.parallel import bundled, ordered_map

#: The least identity and coverage for a name as it is, and for a putative one.
_SURE, _PUTATIVE = (0.6, 0.8), (0.35, 0.6)
#: The named proteins that are tried for each protein.
_CANDIDATES = 3
#: Only so much of a protein is aligned, as time and memory grow with the square.
_LONGEST = 5000
_PAIRS_AT_ONCE = 500_000
_PROTEINS_PER_JOB = 200
_LETTERS = np.frombuffer(RESIDUES.encode(), np.uint8)


@dataclass(frozen=True, eq=False)
class NamedProteins:
    proteins: ProteinSet
    #: The ID and the product of each.
    names: list[tuple[str, str]]


class Naming(NamedTuple):
    product: str
    #: The ID of the named protein.
    source: str
    #: Identical residues, of the alignment's columns.
    identity: float
    #: The aligned share of whichever protein has less of itself aligned.
    coverage: float


#: A protein's name and letters, and the ID, product and letters of its candidates.
_Job: TypeAlias = tuple[str, str, list[tuple[str, str, str]]]


def read_named_proteins(path: FilePath) -> NamedProteins:
    """The proteins of a FASTA file whose headers say what they are."""
    names = []

    def named() -> Iterator[bytes]:
        for header, letters in parse_proteins(read_lines(path), path):
            if product := product_of_header(header):
                names.append((header.split()[0], product))
                yield letters

    proteins = ProteinSet.of(named())
    if not names:
        cause = "holds no named protein; a header needs a name after the ID, as in '>P1 enolase'"
        raise file_error(path, None, cause)
    if is_nucleotides(_LETTERS[proteins.residues[:100_000]].tobytes().decode()):
        raise file_error(path, None, "this is nucleotide FASTA; names come from proteins")
    return NamedProteins(proteins, names)


def name_proteins(
    named: NamedProteins, proteins: Mapping[str, str], threads: int | None = 1
) -> dict[str, Naming]:
    """The names of those proteins that are enough like a named one."""
    if not proteins:
        return {}
    items = list(proteins.items())
    alike = most_alike(named.proteins, proteins.values(), _CANDIDATES, threads)
    jobs = (
        (*items[number], [(*named.names[k], _letters(named.proteins, k)) for k in theirs])
        for number, theirs in alike.items()
    )
    batches = bundled(jobs, lambda _: 1, _PROTEINS_PER_JOB)
    return dict(chain.from_iterable(ordered_map(_named, batches, threads, fork=True)))


def _letters(proteins: ProteinSet, number: int) -> str:
    return _LETTERS[proteins[number]].tobytes().decode()


def most_alike(
    named: ProteinSet, proteins: Iterable[str], count: int, threads: int | None
) -> dict[int, list[int]]:
    """For each protein's number, so many named ones with the best chains of ungapped hits."""
    ours = ProteinSet.of(f"{letters}*".encode() for letters in proteins)
    borders = ours.ends[:-1].astype(np.int32)
    best = np.empty((0, 3), np.int64)
    tables = chained_hits(named, ours.residues, 1, borders, threads)
    for several in bundled((t[t[:, NUMBER] == 0] for t in tables), len, _PAIRS_AT_ONCE):
        heads = np.concatenate(several)
        owners = np.searchsorted(borders, heads[:, PLACE], "right") - 1
        # Sorted by our protein, then from the best score down, then as in the file.
        pairs = np.column_stack([owners, -heads[:, SCORE], heads[:, PROTEIN]])
        pairs = np.concatenate([best, pairs])
        pairs = pairs[np.lexsort(pairs.T[::-1])]
        _, firsts = np.unique(pairs[:, 0] << 32 | pairs[:, 2], return_index=True)
        pairs = pairs[np.sort(firsts)]
        ranks = np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0])
        best = pairs[ranks < count]
    found = defaultdict(list)
    for number, _, theirs in best.tolist():
        found[number].append(theirs)
    return found


def _named(jobs: list[_Job]) -> list[tuple[str, Naming]]:
    """The first candidate that is alike enough decides, so that a paralog cannot outbid it."""
    found = []
    for name, letters, candidates in jobs:
        for source, product, theirs in candidates:
            if min(len(letters), len(theirs)) < _PUTATIVE[1] / 2 * max(len(letters), len(theirs)):
                continue
            identity, coverage = _likeness(letters[:_LONGEST], theirs[:_LONGEST])
            if identity >= _PUTATIVE[0] and coverage >= _PUTATIVE[1]:
                is_sure = identity >= _SURE[0] and coverage >= _SURE[1]
                product = product if is_sure else putative(product)
                found.append((name, Naming(product, source, identity, coverage)))
                break
    return found


def _likeness(ours: str, theirs: str) -> tuple[float, float]:
    for alignment in _aligner().align(ours, theirs):
        ends = alignment.coordinates
        shares = (ends[:, -1] - ends[:, 0]) / [len(ours), len(theirs)]
        return alignment.counts().identities / int(alignment.length), float(shares.min())
    return 0, 0


@cache
def _aligner() -> Any:
    """Smith-Waterman, with BLAST's scores."""
    from Bio.Align import PairwiseAligner

    return PairwiseAligner(scoring="blastp", mode="local")
