"""The blocks of an alignment file, as the RNA commands take them."""

from collections.abc import Iterator

from marlow.errors import file_error, unknown_name
from marlow.formats.alignment import Block
from marlow.formats.alignment_file import read_alignment
from marlow.formats.files import FilePath


def reference_first(path: FilePath, species: str | None) -> Iterator[Block]:
    """Stream the blocks of a file, each with its reference row moved to the top.

    The reference is `species`, or else the species of the file's very first row. A block without
    that species keeps its order.
    """
    first, found = None, False
    for block in read_alignment(path):
        first = first or block
        species = species or block.rows[0].species
        block = block.led_by(species)
        found = found or block.rows[0].is_of(species)
        yield block
    if first is None:
        raise file_error(path, None, "holds no alignment blocks")
    if not found:
        names = {row.species for row in first.rows}
        raise file_error(path, None, unknown_name("reference species", str(species), names))
