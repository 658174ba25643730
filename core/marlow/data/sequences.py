"""Sequences, as letters and as codes, and their other strand."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

#: Codes 0 to 3 are A, C, G, and T or U. Every other letter is unknown; only alignments have gaps.
UNKNOWN, GAP_CODE = 4, 5
#: Fewer Ns in a row are unknown bases, not a gap in the assembly.
SHORTEST_GAP = 10
#: By NCBI's convention, exactly so many Ns are a gap of unknown length.
UNKNOWN_GAP = 100

_COMPLEMENTS = bytes.maketrans(b"ACGTURYKMBVDHacgturykmbvdh", b"TGCAAYRMKVBHDtgcaayrmkvbhd")
_CODES = bytes(b"ACGT".find(letter) % 5 for letter in bytes(range(256)).upper().replace(b"U", b"T"))
_ROW_CODES = bytes(GAP_CODE if letter == ord("-") else code for letter, code in enumerate(_CODES))
#: For each letter, the set of bases that it stands for: a bit each for A, C, G and T.
BASE_SETS = bytes(max(0, b"-ACMGRSVTWYHKDBN".find(byte)) for byte in bytes(range(256)).upper())
_GUESSES = bytes.maketrans(b"RYKMSW", b"GCGCGA")
_CODE_COMPLEMENTS = bytes(3 - code if code < UNKNOWN else code for code in range(256))


class Record(NamedTuple):
    """One sequence of a genome."""

    id: str
    #: ASCII, in the case of the file.
    letters: bytes


def reverse_complement(letters: bytes) -> bytes:
    """The other strand's letters, in the same case. Gaps stay gaps."""
    return letters.translate(_COMPLEMENTS)[::-1]


def coded(letters: bytes) -> NDArray[np.uint8]:
    """The code of each letter of a genome."""
    return _looked_up(letters, _CODES)


def base_sets(letters: bytes) -> NDArray[np.uint8]:
    """The bases that each letter may stand for, with a bit each for A, C, G and T."""
    return _looked_up(letters, BASE_SETS)


def one_reading(letters: bytes) -> bytes:
    """With a base for each IUPAC code of two: C or G, which make fewest stops, but GT over GC."""
    return letters.upper().replace(b"GY", b"GT").replace(b"RC", b"AC").translate(_GUESSES)


def coded_row(letters: bytes) -> NDArray[np.uint8]:
    """The code of each letter of an alignment."""
    return _looked_up(letters, _ROW_CODES)


def other_strand(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The reverse complement of codes, along the last axis. A code that is no base is kept."""
    complements = _looked_up(codes.tobytes(), _CODE_COMPLEMENTS)
    return complements.reshape(codes.shape)[..., ::-1].copy()


def _looked_up(letters: bytes, table: bytes) -> NDArray[np.uint8]:
    import numpy as np  # Reading and writing annotations needs none.

    return np.frombuffer(letters.translate(table), np.uint8)
