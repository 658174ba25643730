"""One line of BED."""

from marlow.data.annotation import Interval
from marlow.formats.rows import checked_span, require_columns, whole_number, whole_numbers


def bed_blocks(columns: list[str]) -> list[Interval]:
    """The blocks of a BED12 row, or the whole span of any other."""
    require_columns(columns, 3, "BED")
    start, end = checked_span(whole_number(columns[1]), whole_number(columns[2]))
    if not is_bed12(columns):
        return [(start, end)]
    sizes, offsets = (whole_numbers(column, int(columns[9])) for column in columns[10:12])
    blocks = sorted((start + at, start + at + n) for at, n in zip(offsets, sizes, strict=True))
    if max(last for _, last in blocks) > end:
        raise ValueError("a block runs past the end in column 3")
    return blocks


def is_bed12(columns: list[str]) -> bool:
    """Other tools put columns of their own after BED's first few. A first block starts at 0."""
    return len(columns) >= 12 and columns[9].isdecimal() and columns[11].split(",")[0] == "0"
