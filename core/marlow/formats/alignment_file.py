"""Reading an alignment file of any supported format."""

from collections.abc import Iterator
from itertools import chain

from marlow.formats.alignment import Block
from marlow.formats.axt import parse_axt
from marlow.formats.files import FilePath, read_text
from marlow.formats.maf import parse_maf


def read_alignment(path: FilePath) -> Iterator[Block]:
    """Stream the blocks of a MAF or axt file. Its content tells which, so pipes work too."""
    with read_text(path) as stream:
        lines = enumerate(stream, start=1)
        for number, line in lines:
            if (text := line.strip()) and text[0] != "#":
                parse = parse_axt if text[0].isdigit() else parse_maf
                yield from parse(chain([(number, line)], lines), path)
