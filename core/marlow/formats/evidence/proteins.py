"""Reading proteins from FASTA."""

from collections.abc import Iterable, Iterator
from string import ascii_letters

from marlow.formats.evidence.fasta_records import Molecule, fasta_records
from marlow.formats.files import FilePath

_STOPS = b"*."
_STOPS_AS_UNKNOWN = bytes.maketrans(_STOPS, b"XX")
#: The longest known has 45,000 residues.
_PROTEIN = Molecule("protein", "an amino acid", ascii_letters.encode() + _STOPS, 100_000)


def parse_proteins(lines: Iterable[str], path: FilePath) -> Iterator[tuple[str, bytes]]:
    """Each header, with its residues in upper case and no final stop. Empty records are skipped."""
    for header, letters in fasta_records(enumerate(lines, 1), path, _PROTEIN):
        if residues := letters.rstrip(_STOPS).translate(_STOPS_AS_UNKNOWN).upper():
            yield header, residues
