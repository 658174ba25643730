"""Which rows of an alignment are the reference's, and whether their names hold a species.

`LmjF.01` is a sequence, and `Scer.chrI` a species and a sequence. Only the names in a genome or an
annotation can tell for certain; without them, the look of the file's first row decides.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from marlow.data.alignment import Block, Row
from marlow.formats.alignment.ancestors import is_ancestor

#: Given as the reference species, it says that the names hold none.
NO_SPECIES = "none"
# An accession with its version, a polisher's or SPAdes's contig, a chromosome as in TriTrypDB.
_SURELY_SEQUENCE = re.compile(
    r"[A-Z_]+\d{5,}\.\d+|[^.]+(?:\.(?:pilon|arrow|quiver|racon|medaka|polished))+"
    r"|NODE_\d+_length_.*|[A-Za-z]+\.0\d+"
)
_LIKELY_SEQUENCE = re.compile(
    rf"{_SURELY_SEQUENCE.pattern}|(?i:chr|scaffold|contig|supercont)[^.]*(\.\d+)?"
    r"|[IVXY]+|[^.]*\d[^.]*"
)


class Reference(NamedTuple):
    """Where a file keeps the reference: under a species or, if names are bare, in one row."""

    species: str
    #: With no species, its place in each block. If None, only a sequence's name shows it.
    row: int | None = None
    #: Its sequences are known with the species in front, as `Scer.chrI`.
    whole_names: bool = False

    def leading(self, block: Block, known: Collection[str]) -> tuple[Block, str]:
        """The block with the reference's row on top, and that row's sequence if there is one."""
        if self.species:
            block = block.led_by(self.species)
            row = block.rows[0]
            name = row.name if self.whole_names else row.name.removeprefix(f"{self.species}.")
            return block, name if row.is_of(self.species) else ""
        index = self.row
        named = (i for i, row in enumerate(block.rows) if row.name in known)
        if index is None:
            index = next(named, len(block.rows))
        elif index == 0:  # Relatives share names such as `chrI`, so those move no row.
            index = next((i for i in named if not (i and _looks_bare(block.rows[i], 2))), 0)
        if index >= len(block.rows):
            return block, ""
        return block.led_by_row(index), block.rows[index].name


def readings(name: str, known: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each way to read a name as a species, which may be empty, and a `known` sequence."""
    sequence = name
    while sequence:
        if sequence in known:
            yield name[: -len(sequence) - 1], sequence
        sequence = sequence.partition(".")[2]


def reference_by_names(
    first: Block, later: Iterable[Block], species: str | None, known: Collection[str]
) -> Reference:
    """The reference: `species`, or else what the first row is of.

    Blocks are read until the reference is met on a `known` sequence.
    """
    if species == NO_SPECIES:
        return Reference("", 0)
    real = [row for row in first.rows if not is_ancestor(row)]
    guesses = [Reference(species)] if species else []
    # Cactus may start with the root, though the known sequences are of the species after it.
    for row in [] if species else dict.fromkeys([first.rows[0], *real[:1]]):
        guesses.append(Reference("", 0) if _looks_bare(row, len(real)) else Reference(row.species))
    for block in chain([first], later) if known else ():
        for guess in guesses:
            row = guess.leading(block, ())[0].rows[0]
            for prefix, sequence in readings(row.name, known):
                if not prefix:
                    stem = f"{guess.species}."
                    is_species = len(real) > 2 and all(name.startswith(stem) for name in known)
                    if species or is_species:
                        return guess._replace(whole_names=True)
                    return Reference("", 0)
                if prefix == guess.species:
                    return guess
                # The `1` of `NC_001133.1` is a version, whatever sequences are known.
                longer = not species and not sequence.isdecimal()
                if longer and first.rows[0].is_of(prefix):
                    return Reference(prefix)
    return guesses[0]


def _looks_bare(row: Row, rows: int) -> bool:
    """LAST and lastz, which align pairs, write names just as the FASTA has them."""
    return bool((_LIKELY_SEQUENCE if rows <= 2 else _SURELY_SEQUENCE).fullmatch(row.name))
