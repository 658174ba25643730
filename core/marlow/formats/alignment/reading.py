"""Reading an alignment file of any supported format."""

from collections.abc import Iterator
from itertools import chain

from marlow.data.alignment import Block
from marlow.formats.alignment.axt import parse_axt
from marlow.formats.alignment.family_alignment import (
    HEADINGS,
    parse_aligned_fasta,
    parse_interleaved,
)
from marlow.formats.alignment.maf import parse_maf
from marlow.formats.files import FilePath, read_text


def read_alignment(path: FilePath) -> Iterator[Block]:
    """Stream the blocks of an alignment file. Its content tells the format, so pipes work too."""
    with read_text(path) as stream:
        lines = enumerate(stream, start=1)
        for number, line in lines:
            text = line.strip()
            if text.startswith(HEADINGS):
                parse = parse_interleaved
            elif text.startswith(">"):
                parse = parse_aligned_fasta
            elif text and text[0] != "#":
                parse = parse_axt if text[0].isdigit() else parse_maf
            else:
                continue
            blocks = parse(chain([(number, line)], lines), path)
            yield from map(Block.without_empty_columns, blocks)
