"""The blocks of an alignment file, as the RNA commands take them."""

import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from marlow.errors import file_error, unknown_name
from marlow.formats.alignment import Block
from marlow.formats.alignment_file import read_alignment
from marlow.formats.files import FilePath

MAX_ROWS = 5000
_BARE_SEQUENCE = re.compile(
    r"(?i:chr|scaffold|contig|supercont)[^.]*(\.\d+)?|[IVXY]+|[A-Z_]+\d{5,}\.\d+"
    r"|[^.]*\d[^.]*|NODE_\d+_length_.*"  # Numbered contigs; SPAdes ends its own with a decimal.
)

_log = logging.getLogger("marlow")


class Placed(NamedTuple):
    """A block, and where its leading row lies on the reference's forward strand."""

    block: Block
    #: Without the species. Empty if the block has no base of the reference.
    sequence: str
    start: int
    end: int


def reference_first(path: FilePath, species: str | None) -> Iterator[Block]:
    """Stream the blocks of a file, each with its reference row moved to the top.

    The reference is `species`, or else the species of the file's very first row. A block without
    that species keeps its order, as do all blocks of a pairwise file that names no species.
    """
    return (block for block, _ in _with_sequences(path, species))


def placed_blocks(path: FilePath, species: str | None) -> Iterator[Placed]:
    """The blocks of `reference_first`, with their places."""
    pairwise, stranger = True, None
    for number, (block, sequence) in enumerate(_with_sequences(path, species)):
        row = block.rows[0]
        pairwise = pairwise and len(block.rows) == 2
        stranger = stranger or (None if sequence else block)
        # Relatives often call their chromosomes the same, so a wrong guess would not show.
        if number == 0 and not species and sequence != row.name:
            _announce(str(path), row.species)
        if not (sequence and row.size):
            yield Placed(block, "", 0, 0)
        elif (start := row.forward_start) is None:
            raise file_error(path, block.line, "axt cannot place a minus-strand reference")
        else:
            yield Placed(block, sequence, start, start + row.size)
    # Most likely the names hold no species, and all but the first sequence would be skipped.
    if pairwise and stranger and not species:
        cause = (
            f"'{stranger.rows[0].name}' does not seem to be of the first row's species; "
            "name every row SPECIES.SEQUENCE, or give --reference to skip such blocks"
        )
        raise file_error(path, stranger.line, cause)


@lru_cache(maxsize=1)
def _announce(path: str, species: str) -> None:
    """Once, though checks and the scan each read the file."""
    _log.info("The reference is %s, of the first row; --reference sets it", species)


def _with_sequences(path: FilePath, species: str | None) -> Iterator[tuple[Block, str]]:
    first, found = None, False
    for block in read_alignment(path):
        if len(block.rows) > MAX_ROWS:
            cause = f"this block has {len(block.rows):,} rows, and the limit is {MAX_ROWS:,}"
            raise file_error(path, block.line, cause)
        if first is None:
            first = block
            if not species and not _names_no_species(block):
                species = block.rows[0].species
        if species:
            block = block.led_by(species)
            row = block.rows[0]
            sequence = row.name.removeprefix(f"{species}.") if row.is_of(species) else ""
        else:
            sequence = block.rows[0].name
        found = found or bool(sequence)
        yield block, sequence
    if first is None:
        raise file_error(path, None, "holds no alignment blocks")
    if not found:
        names = {row.species for row in first.rows}
        raise file_error(path, None, unknown_name("reference species", str(species), names))


def _names_no_species(block: Block) -> bool:
    """LAST and lastz write names such as `chrI` and `NC_001133.9` just as the FASTA has them."""
    return len(block.rows) == 2 and bool(_BARE_SEQUENCE.fullmatch(block.rows[0].name))
