"""Alignment blocks, whichever file they come from."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

GAP = b"-"
#: Several times the longest known chromosome. A scan lays sequences this far apart on one line.
LONGEST_SEQUENCE = 2**36
_BASES = b"ACGTURYKMBVDHSWNX"
_LETTERS = _BASES + _BASES.lower()
# One pass both checks and cleans a row: dots become dashes, and anything foreign a zero.
_CLEAN = bytes(byte if byte in _LETTERS else GAP[0] if byte in b"-." else 0 for byte in range(256))
#: The `S.par` of `S.par.chrI` and the `Sac.par` of `Sac.par.chrI`, but nothing of `A.scaffold.1`.
BINOMIAL = re.compile(
    r"(?!\w+\.(?:chr(?:[IVXYMUZW\d_.]|om)|scaffold|contig|supercont))"
    r"(?:[A-Z]\.[a-z]{2}[^.]*|[A-Z][a-z]{1,2}\.[a-z]{3,})(?=\.)"
)
# The species ends at the first dot, unless that dot is inside an assembly accession or a binomial.
_SPECIES = re.compile(rf"[^.]*?GC[AF]_\d+\.\d+[^.]*(?=\.)|{BINOMIAL.pattern}|[^.]*")


class Row(NamedTuple):
    """One sequence's part in a block, in the coordinates of MAF."""

    #: "species.sequence"
    name: str
    #: Zero-based, and counted along `strand`.
    start: int
    #: The number of bases, gaps aside.
    size: int
    strand: str
    #: The length of the whole sequence, which axt does not give.
    source_size: int | None
    #: ASCII with the case kept; a gap is "-".
    letters: bytes

    @property
    def end(self) -> int:
        return self.start + self.size

    @property
    def species(self) -> str:
        """The `Scer` of `Scer.NC_001133.9`."""
        match = _SPECIES.match(self.name)
        return match[0] if match else self.name

    @property
    def sequence(self) -> str:
        """The `NC_001133.9` of `Scer.NC_001133.9`; a name without a dot is its own sequence."""
        return self.name[len(self.species) + 1 :] or self.name

    @property
    def forward_start(self) -> int | None:
        """The lowest position on the forward strand; unknown for a minus-strand row of axt."""
        if self.strand == "+":
            return self.start
        return None if self.source_size is None else self.source_size - self.end

    def is_of(self, species: str) -> bool:
        """Whether this row belongs to `species`, which may itself hold dots."""
        return f"{self.name}.".startswith(f"{species}.")


class Block(NamedTuple):
    """One or more rows of equal length, in the order of the file."""

    rows: tuple[Row, ...]
    #: Where the block starts in its file.
    line: int
    #: The accession of a Stockholm alignment, such as RF00003.
    family: str = ""

    @property
    def columns(self) -> int:
        return len(self.rows[0].letters)

    def led_by(self, species: str) -> "Block":
        """The block with its first row of `species`, if it has one, moved to the top."""
        for index, row in enumerate(self.rows):
            if row.is_of(species):
                return self.led_by_row(index)
        return self

    def led_by_row(self, index: int) -> "Block":
        return self._replace(rows=(self.rows[index], *self.rows[:index], *self.rows[index + 1 :]))

    def without_empty_columns(self) -> "Block":
        """Rows that were taken from a deeper alignment keep columns in which all have a gap."""
        if all(row.size < len(row.letters) for row in self.rows) and any(r.size for r in self.rows):
            table = letter_table(self.rows)
            filled = (table != GAP[0]).any(axis=0)
            if not filled.all():
                rows = zip(self.rows, table[:, filled], strict=True)
                return self._replace(rows=tuple(r._replace(letters=t.tobytes()) for r, t in rows))
        return self


def letter_table(rows: Sequence[Row]) -> NDArray[np.uint8]:
    """ASCII, of shape (rows, columns)."""
    return np.frombuffer(b"".join(row.letters for row in rows), np.uint8).reshape(len(rows), -1)


def clean_letters(text: str, size: int) -> bytes:
    """The letters of a row that claims to hold `size` bases. Raises ValueError with the cause."""
    letters = text.encode("ascii", "replace").translate(_CLEAN)
    if (column := letters.find(0)) >= 0:
        raise ValueError(f"{text[column]!r} in column {column + 1} is neither a base nor a gap")
    if (bases := len(letters) - letters.count(GAP)) != size:
        raise ValueError(f"the row has {bases} bases, but its coordinates say {size}")
    return letters


def check_row(row: Row, earlier: list[Row]) -> Row:
    """Return `row` if it can join the `earlier` rows of a block; else raise ValueError."""
    if row.strand not in ("+", "-"):
        raise ValueError(f"the strand is {row.strand!r}, not + or -")
    if row.start < 0:
        raise ValueError(f"{row.name} starts before its sequence does")
    if max(row.end, row.source_size or 0) >= LONGEST_SEQUENCE:
        raise ValueError(f"the coordinates of {row.name} must be under {LONGEST_SEQUENCE:,}")
    if row.source_size is not None and row.end > row.source_size:
        raise ValueError(f"{row.name} runs past its stated length of {row.source_size}")
    if earlier and len(row.letters) != len(earlier[0].letters):
        raise ValueError(
            f"the row has {len(row.letters)} columns, "
            f"but the first of its block has {len(earlier[0].letters)}"
        )
    return row
