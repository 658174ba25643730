"""The blocks of an alignment file, as the RNA commands take them."""

import logging
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from marlow.data.alignment import Block, Row
from marlow.errors import file_error, unknown_name
from marlow.formats.alignment.ancestors import without_ancestors
from marlow.formats.alignment.biopython import ALIGNMENTS
from marlow.formats.alignment.reading import read_alignment
from marlow.formats.alignment.reference_rows import NO_SPECIES, Reference, reference_by_names
from marlow.formats.files import FilePath

MAX_ROWS = 5000
#: How far a pipe, which cannot be read twice, is searched for a known sequence.
_BLOCKS_HELD = 1000

_log = logging.getLogger("marlow")


class Source(NamedTuple):
    """An alignment file, and its reference if that is not the species of its first row."""

    path: FilePath
    reference: str | Reference | None = None
    #: Where the genome is at hand: whether a row holds its bases, given the row's sequence.
    fits: Callable[[Row, str], bool] | None = None

    def placed(self, known: Collection[str]) -> Iterator["Placed"]:
        """Its `placed_blocks`. One that does not fit the genome has no place."""
        for each in placed_blocks(self.path, self.reference, known):
            fits = not self.fits or self.fits(each.block.rows[0], each.sequence)
            yield each if fits else Placed(each.block, "", 0, 0)


class Placed(NamedTuple):
    """A block, and where its leading row lies on the reference's forward strand."""

    block: Block
    #: Without the species. Empty if the block has no base of the reference.
    sequence: str
    start: int
    end: int


def reference_first(path: FilePath | list[Block], species: str | None) -> Iterator[Block]:
    """Stream the blocks of a file, each with its reference row moved to the top, and no ancestors.

    The reference is `species`, or else the species of the file's very first row. A block without
    that species keeps its order, as do all blocks of a pairwise file that names no species.
    """
    return (block for block, _ in _with_sequences(path, species, ()))


def placed_blocks(
    path: FilePath, species: str | Reference | None, known: Collection[str] = ()
) -> Iterator[Placed]:
    """The blocks of `reference_first`, with their places.

    `known` has sequences of the reference, as its genome or an annotation names them.
    """
    pairwise, stranger = True, None
    for number, (block, sequence) in enumerate(_with_sequences(path, species, known)):
        row = block.rows[0]
        pairwise = pairwise and len(block.rows) == 2
        stranger = stranger or (None if sequence else block)
        # Relatives often call their chromosomes the same, so a wrong guess would not show.
        if number == 0 and not species and sequence != row.name:
            _announce(str(path), row.name.removesuffix(f".{sequence}"))
        if not (sequence and row.size):
            yield Placed(block, "", 0, 0)
        elif (start := row.forward_start) is None:
            raise file_error(path, block.line, "axt cannot place a minus-strand reference")
        else:
            yield Placed(block, sequence, start, start + row.size)
    # Most likely the names hold no species, and all but the first sequence would be skipped.
    if pairwise and stranger and not species:
        cause = (
            f"'{stranger.rows[0].name}' does not seem to be of the first row's species; give "
            f"--reference {NO_SPECIES} if the names hold no species, "
            "or --reference SPECIES to skip such blocks"
        )
        raise file_error(path, stranger.line, cause)


@lru_cache(maxsize=1)
def _announce(path: str, species: str) -> None:
    """Once, though checks and the scan each read the file."""
    _log.info("The reference is %s, of the first row; --reference sets it", species)


@lru_cache(maxsize=1)
def _announce_ancestors(path: str, count: int) -> None:
    _log.info("Left out %d rows of inferred ancestors", count)


def _with_sequences(
    source: FilePath | list[Block], species: str | Reference | None, known: Collection[str]
) -> Iterator[tuple[Block, str]]:
    path = ALIGNMENTS if isinstance(source, list) else source
    blocks = iter(source) if isinstance(source, list) else read_alignment(source)
    if (first := next(blocks, None)) is None:
        raise file_error(path, None, "holds no alignment blocks")
    held: list[Block] = []
    if isinstance(species, Reference):
        reference = species
    elif isinstance(source, list):
        reference = reference_by_names(first, source, species, known)
    elif Path(path).is_file():
        reference = reference_by_names(first, read_alignment(path), species, known)
    else:
        held += islice(blocks, _BLOCKS_HELD if known else 0)
        reference = reference_by_names(first, held, species, known)

    def is_reference(row: Row) -> bool:
        if reference.species:
            return row.is_of(reference.species)
        return row.name in known or row is whole.rows[0]

    found, ancestors = False, 0
    for whole in chain([first], held, blocks):
        block = without_ancestors(whole, is_reference)
        ancestors += len(whole.rows) - len(block.rows)
        if len(block.rows) > MAX_ROWS:
            cause = f"this block has {len(block.rows):,} rows, and the limit is {MAX_ROWS:,}"
            raise file_error(path, block.line, cause)
        if block.rows:
            block, sequence = reference.leading(block, known)
            found = found or bool(sequence)
            yield block, sequence
    if not found:
        names = {row.species for row in first.rows}
        raise file_error(path, None, unknown_name("reference species", reference.species, names))
    if ancestors:
        _announce_ancestors(str(path), ancestors)
