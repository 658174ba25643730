"""What GFF, BED, PSL and their like share: lines of columns, among comments."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias, TypeVar

from marlow.errors import file_error
from marlow.formats.files import FilePath

T = TypeVar("T")
#: A line's number and its columns.
Row: TypeAlias = tuple[int, list[str]]

_COMMENTS = ("#", '"#', "track ", "track\t", "browser ")


def rows_of(lines: Iterable[str]) -> Iterator[Row]:
    """The lines that hold data, up to any FASTA that follows them."""
    any_row = False
    for number, raw in enumerate(lines, 1):
        line = raw.strip()
        if line.startswith("##FASTA") or (any_row and line.startswith(">")):
            return
        if line and not line.startswith(_COMMENTS):
            yield number, [column.strip() for column in line.split("\t" if "\t" in line else None)]
            any_row = True


def with_first(rows: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """The columns of the first row, which tell the format, and still all the rows."""
    first = next(rows, None)
    return (first[1], chain([first], rows)) if first else ([], rows)


def parsed(
    rows: Iterable[Row], path: FilePath, parse: Callable[[int, list[str]], T]
) -> Iterator[T]:
    """Apply `parse` to each row. Its ValueError becomes an error that names the line."""
    for number, columns in rows:
        try:
            yield parse(number, columns)
        except ValueError as error:
            raise file_error(path, number, str(error)) from None


def is_gff(columns: list[str]) -> bool:
    """In BED, bedGraph, PSL and STAR's table, the third column is a number."""
    if len(columns) < 8 or columns[2].isdecimal():
        return False
    return columns[6] in ("+", "-", ".", "?")


def require_columns(columns: list[str], count: int, format: str) -> None:
    if len(columns) < count:
        raise ValueError(f"expected {count} columns of {format}, found {len(columns)}")


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"expected a whole number, not '{text}'")
    return int(text)


def whole_numbers(text: str, count: int) -> list[int]:
    """A list with commas, as UCSC's formats have them."""
    numbers = [whole_number(each.strip()) for each in text.strip('",').split(",")]
    if len(numbers) != count:
        raise ValueError(f"expected {count} blocks, found {len(numbers)} in '{text}'")
    return numbers


def real_number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e30:  # Values are kept in single precision.
        raise ValueError(f"expected a number, not '{text}'")
    return value


def checked_span(start: int, end: int) -> tuple[int, int]:
    if not 0 <= start <= end:
        raise ValueError("the start must lie on the sequence, and not past the end")
    return start, end


def strand_sign(text: str) -> int:
    return {"+": 1, "-": -1}.get(text, 0)
