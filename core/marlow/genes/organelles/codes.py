"""An organelle's genetic code: the one under which its best conserved genes fit their profiles."""

from collections.abc import Mapping

from marlow.data.genetic_code import genetic_code
from marlow.genes.organelles.families import Family
from marlow.genes.organelles.matches import Circle, column_scores
from marlow.parallel import ordered_map

#: The usual code comes first.
CODES = {"mitochondrion": (1, 4, 2, 5, 3, 9, 13, 24), "plastid": (11, 4)}
ANIMAL_CODES = (2, 5, 9, 13, 24)
_CONSERVED = [
    "cox1",
    "cox2",
    "cox3",
    "cob",
    "nad1",
    "nad4",
    "nad5",
    "psaA",
    "psbA",
    "rbcL",
    "rpoB",
    "rpl2",
]
#: It has only the stops that all of those codes have.
_OPEN_CODE = 4
#: A codon that the genes never use is likelier a stop. This is the bits that each one earns.
_STOP_BONUS = 6.0
#: An alignment may run so many codons past a real stop.
_MARGIN = 8


def organelle_code(
    letters: bytes, organelle: str, families: Mapping[str, Family], threads: int | None = 1
) -> int:
    """The number of NCBI's table."""
    circle = Circle(letters, _OPEN_CODE)
    bits = {table: _STOP_BONUS * len(genetic_code(table).stops) for table in CODES[organelle]}
    seen = False
    conserved = [families[gene] for gene in _CONSERVED if gene in families]
    found = ordered_map(lambda f: (f.profile, circle.matches(f.profile, 40)), conserved, threads)
    for profile, matches in found:
        for match in matches:
            seen, bases, inner = True, circle.strands[match.strand], slice(_MARGIN, -_MARGIN)
            codons = b"".join(bases[at : at + 3] for at in match.places[inner].tolist())
            for table in bits:
                residues = genetic_code(table).translate(codons)
                bits[table] += column_scores(profile, match.columns[inner], residues).sum()
    return max(bits, key=bits.__getitem__) if seen else CODES[organelle][0]
