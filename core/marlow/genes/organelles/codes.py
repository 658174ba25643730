"""An organelle's genetic code: the one under which its best conserved genes fit their profiles."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from marlow.data.genetic_code import genetic_code
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.organelles.families import Family, families
from marlow.genes.organelles.matches import Circle, column_scores
from marlow.parallel import ordered_map

#: The usual code comes first.
CODES = {"mitochondrion": (1, 4, 2, 5, 3, 9, 13, 24), "plastid": (11, 4)}
ANIMAL_CODES = (2, 5, 9, 13, 14, 21, 24, 33)
_CONSERVED = ["cox1", "cox2", "cox3", "cob", "atp6", "nad1", "nad2", "nad4", "nad5"]
_CONSERVED += ["psaA", "psbA", "rbcL", "rpoB", "rpl2"]
#: The bits by which a sequence must prefer another code than its kind's: it may be a parasite's.
_OWN_CODE = 30.0
#: It has only the stops that all of those codes have.
_OPEN_CODE = 4
#: A codon that the genes never use is likelier a stop. This is the bits that each one earns.
_STOP_BONUS = 6.0
#: An alignment may run on past a real stop or a frameshift. So a codon has a say only if so many
#: on each side of it fit their columns, with so many bits.
_MARGIN, _FITTING = 8, 8.0
#: The bits of a match that has a say.
_CLEAR = 40


def organelle_codes(genome: Assembly, threads: int | None = 1) -> dict[str, int]:
    """Each organelle's: as its header states, or else its kind's, unless it clearly differs."""
    codes: dict[str, int] = {}
    lengths = genome.lengths
    for kind in CODES:
        names = [name for name, origin in genome.organelles.items() if origin == kind]
        stated = {name: x.code_of(kind, name in names) for name, x in genome.headers.items()}
        codes |= {name: table for name in names if (table := stated.get(name))}
        others = [name for name in names if name not in codes]
        usual = Counter(filter(None, stated.values())).most_common(1)
        tables = tuple(dict.fromkeys(CODES[kind] + tuple(table for table, _ in usual)))
        bits = [_bits(genome.sequences[x], tables, families(kind, ()), threads) for x in others]
        table = usual[0][0] if usual else _likeliest(tables, np.sum(bits, axis=0))
        with_genes = sum(lengths[x] for x, own in zip(others, bits, strict=True) if own.any())
        for name, own in zip(others, bits, strict=True):
            # One without a gene, and longer than all that have one together, is of another genome.
            is_akin = bool(usual) or lengths[name] <= with_genes
            codes[name] = _likeliest(tables, own + is_akin * _OWN_CODE * np.equal(tables, table))
    return codes


def organelle_code(
    letters: bytes, organelle: str, families: Mapping[str, Family], threads: int | None = 1
) -> int:
    """The number of NCBI's table, from one sequence alone."""
    return _likeliest(CODES[organelle], _bits(letters, CODES[organelle], families, threads))


def _likeliest(tables: Sequence[int], bits: NDArray[np.float64]) -> int:
    stops = np.array([len(genetic_code(table).stops) for table in tables])
    return tables[int(np.argmax(bits + _STOP_BONUS * stops * bits.any()))]


def _bits(
    letters: bytes, tables: Sequence[int], families: Mapping[str, Family], threads: int | None
) -> NDArray[np.float64]:
    circle, bits = Circle(letters, _OPEN_CODE), np.zeros(len(tables))
    conserved = [families[gene] for gene in _CONSERVED if gene in families]
    found = ordered_map(
        lambda each: (each.profile, circle.matches(each.profile, _CLEAR)), conserved, threads
    )
    for profile, matches in found:
        for match in matches:
            bases = circle.strands[match.strand]
            codons = b"".join(bases[at : at + 3] for at in match.places.tolist())
            residues = (genetic_code(table).translate(codons) for table in tables)
            scores = np.array([column_scores(profile, match.columns, each) for each in residues])
            fits = np.convolve(scores.max(axis=0), np.ones(_MARGIN), "valid") >= _FITTING
            inner = np.flatnonzero(fits[: -_MARGIN - 1] & fits[_MARGIN + 1 :]) + _MARGIN
            bits += scores[:, inner].sum(axis=1)
    return bits
