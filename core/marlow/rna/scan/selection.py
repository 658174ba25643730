"""Keeping the blocks of an alignment that lie on chosen sequences or ranges."""

import re
import sys
from collections.abc import Iterator, Sequence

from marlow.data.alignment import Block
from marlow.errors import file_error
from marlow.formats.alignment.maf import MAF_HEADER, format_block
from marlow.formats.files import FilePath, write_text
from marlow.formats.sequence_names import some_names
from marlow.rna.alignment.blocks import placed_blocks

_RANGE = re.compile(r"(.+):(\d[\d,]*)-(\d[\d,]*)")


def blocks_within(
    alignment: FilePath, species: str | None, places: Sequence[str]
) -> Iterator[Block]:
    """The whole blocks that touch any of `places`, such as `chr4` or `chr4:1-2,000,000`."""
    spans = {place: _span(place) for place in places}
    unmet, seen = set(places), set()
    for block, sequence, start, end in placed_blocks(alignment, species, sequences_of(places)):
        if not sequence:
            continue
        seen.add(sequence)
        if met := {
            place
            for place, (name, left, right) in spans.items()
            if name == sequence and max(left, start) < min(right, end)
        }:
            unmet -= met
            yield block
    if unmet:
        cause = f"no block lies within {some_names(unmet)}; its sequences are {some_names(seen)}"
        raise file_error(alignment, None, cause)


def write_within(
    alignment: FilePath, species: str | None, places: Sequence[str], output: FilePath
) -> None:
    with write_text(output) as stream:
        stream.write(MAF_HEADER)
        stream.writelines(format_block(b.rows) for b in blocks_within(alignment, species, places))


def sequences_of(places: Sequence[str]) -> set[str]:
    return {_span(place)[0] for place in places}


def _span(place: str) -> tuple[str, int, int]:
    if match := _RANGE.fullmatch(place):
        return match[1], int(match[2].replace(",", "")) - 1, int(match[3].replace(",", ""))
    return place, 0, sys.maxsize
