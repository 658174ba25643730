"""Naming proteins after the named ones that they are most like."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from math import sqrt
from typing import Any, NamedTuple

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
from marlow.homology.products import common_family, is_numbered, product_of_header, symbol_of_header
from marlow.parallel import bundled, ordered_map

ORTHOLOGUE, FAMILY = "orthologue", "family"
#: A hit is shared if another is at most so many times as far. Only a tie shares a perfect one.
_AS_CLOSE = 1.25
#: The named proteins that are tried for each protein.
CANDIDATES = 3
#: Our proteins that are tried for each best hit.
_RIVALS = 2
#: Only so much of a protein is aligned, as time and memory grow with the square.
_LONGEST = 5000
_PAIRS_AT_ONCE = 500_000
_ALIGNMENTS_PER_JOB = 500
_LETTERS = np.frombuffer(RESIDUES.encode(), np.uint8)


class Likeness(NamedTuple):
    #: Identical residues, of the alignment's columns.
    identity: float
    #: The aligned share of whichever protein has less of itself aligned.
    coverage: float
    columns: int

    @property
    def distance(self) -> float:
        return 1 - self.identity * self.coverage

    @property
    def sure_identity(self) -> float:
        """Less two standard errors, as a short peptide is alike more easily."""
        return self.identity - 2 * sqrt(self.identity * (1 - self.identity) / self.columns)


class Least(NamedTuple):
    """The coverage and the sure identity that each kind of name needs."""

    coverage: float = 0.9
    family_coverage: float = 0.7
    orthologue: float = 0.5
    #: For a name such as `alcohol dehydrogenase 2`, as each lineage numbers its own copies.
    numbered: float = 0.85
    family: float = 0.45
    #: So much less is enough for a name that another hit has too.
    seconded: float = 0.1
    #: A hit has a say in the family's name if it has this share of the best's identity x coverage.
    vote: float = 2 / 3


#: As chosen with tests/benchmarks/names.py.
LEAST = Least()


class Entry(NamedTuple):
    id: str
    product: str
    symbol: str

    def is_like(self, other: "Entry") -> bool:
        """Whether it is the same gene, to judge by either name."""
        same_symbol = self.symbol and self.symbol.lower() == other.symbol.lower()
        return bool(same_symbol) or self.product.lower() == other.product.lower()


@dataclass(frozen=True, eq=False)
class NamedProteins:
    proteins: ProteinSet
    names: list[Entry]


class BestHit(NamedTuple):
    entry: Entry
    likeness: Likeness
    #: Whether no other of our proteins is as close to it, and no other name as close to ours.
    is_reciprocal: bool
    #: Its other hits.
    others: list[tuple[Entry, Likeness]]


class Naming(NamedTuple):
    product: str
    #: The ID of the named protein.
    source: str
    identity: float
    coverage: float
    tier: str = ORTHOLOGUE
    symbol: str = ""


def read_named_proteins(path: FilePath) -> NamedProteins:
    """The proteins of a FASTA file whose headers say what they are."""
    names = []

    def named() -> Iterator[bytes]:
        for header, letters in parse_proteins(read_lines(path), path):
            if product := product_of_header(header):
                names.append(Entry(header.split()[0], product, symbol_of_header(header)))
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
    candidates = most_alike(named.proteins, proteins.values(), CANDIDATES, threads)
    return names_of(best_hits(named, proteins, candidates, threads))


def names_of(hits: Mapping[str, BestHit], least: Least = LEAST) -> dict[str, Naming]:
    """Each name is as specific as its hit allows. A symbol goes to the closest protein only."""
    found: dict[str, Naming] = {}
    taken: set[str] = set()
    for name in sorted(hits, key=lambda name: hits[name].likeness.distance):
        hit = hits[name]
        source, product, symbol = hit.entry
        behind = source, hit.likeness.identity, hit.likeness.coverage
        if _is_orthologue(hit, least) and symbol.lower() not in taken:
            found[name] = Naming(product, *behind, ORTHOLOGUE, symbol)
            taken |= {symbol.lower()} - {""}
        elif family := _family(hit, least):
            found[name] = Naming(family, *behind, FAMILY)
    return {name: found[name] for name in hits if name in found}


def _is_orthologue(hit: BestHit, least: Least) -> bool:
    entry, likeness, is_reciprocal, others = hit
    is_seconded = any(entry.is_like(other) for other, _ in others)
    identity = likeness.sure_identity + least.seconded * is_seconded
    needed = least.numbered if is_numbered(entry.product) and not is_seconded else least.orthologue
    return is_reciprocal and likeness.coverage >= least.coverage and identity >= needed


def _family(hit: BestHit, least: Least) -> str:
    """What its hits agree on. Where they differ, the family's members have names of their own."""
    entry, likeness, _, others = hit
    voters = [x for x, its in others if 1 - its.distance >= least.vote * (1 - likeness.distance)]
    identity = likeness.sure_identity + least.seconded * bool(voters)
    if likeness.coverage < least.family_coverage or identity < least.family:
        return ""
    return common_family([entry.product, *(x.product for x in voters if not entry.is_like(x))])


def best_hits(
    named: NamedProteins,
    proteins: Mapping[str, str],
    candidates: Mapping[int, Sequence[int]],
    threads: int | None = 1,
) -> dict[str, BestHit]:
    """The closest of each protein's candidates, which are as `most_alike` gives them."""
    ids, ours = list(proteins), list(proteins.values())
    aligned: dict[tuple[int, int], Likeness] = {}

    def align(pairs: Iterable[tuple[int, int]]) -> None:
        new = [pair for pair in pairs if pair not in aligned]
        letters = ((ours[n], _letters(named.proteins, k)) for n, k in new)
        batches = bundled(letters, lambda _: 1, _ALIGNMENTS_PER_JOB)
        found = chain.from_iterable(ordered_map(_aligned, batches, threads, fork=True))
        aligned.update(zip(new, found, strict=True))

    align((n, k) for n, theirs in candidates.items() for k in theirs)
    best = {
        n: min(theirs, key=lambda k: aligned[n, k].distance) for n, theirs in candidates.items()
    }
    if not (best := {n: k for n, k in best.items() if aligned[n, k].coverage}):
        return {}
    # The search back: a hit's closest protein may have had better candidates than that hit.
    sources = sorted(set(best.values()))
    own = ProteinSet.of(letters.encode() for letters in ours)
    back = most_alike(own, (_letters(named.proteins, k) for k in sources), _RIVALS, threads)
    align((n, sources[row]) for row, some in back.items() for n in some)
    suitors = defaultdict(list)
    for (n, k), likeness in aligned.items():
        suitors[k].append((likeness.distance, n))
    closest = {k: sorted(some)[:2] for k, some in suitors.items()}

    hits = {}
    for n, k in best.items():
        entry, likeness = named.names[k], aligned[n, k]
        rivals = [distance for distance, other in closest[k] if other != n]
        others = [
            (named.names[x], aligned[n, x])
            for x in candidates[n]
            if x != k and aligned[n, x].coverage
        ]
        rivals += [its.distance for other, its in others if not entry.is_like(other)]
        is_reciprocal = all(distance > _AS_CLOSE * likeness.distance for distance in rivals)
        hits[ids[n]] = BestHit(entry, likeness, is_reciprocal, others)
    return hits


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


def _aligned(pairs: list[tuple[str, str]]) -> list[Likeness]:
    return [_likeness(*pair) for pair in pairs]


def _likeness(ours: str, theirs: str) -> Likeness:
    # With under half of the other's length, it cannot cover enough of it.
    if 2 * min(len(ours), len(theirs)) >= max(len(ours), len(theirs), 1):
        ours, theirs = ours[:_LONGEST], theirs[:_LONGEST]
        for alignment in _aligner().align(ours, theirs):
            ends = alignment.coordinates
            shares = (ends[:, -1] - ends[:, 0]) / [len(ours), len(theirs)]
            columns = int(alignment.length)
            return Likeness(alignment.counts().identities / columns, float(shares.min()), columns)
    return Likeness(0, 0, 1)


@cache
def _aligner() -> Any:
    """Smith-Waterman, with BLAST's scores."""
    from Bio.Align import PairwiseAligner

    return PairwiseAligner(scoring="blastp", mode="local")
