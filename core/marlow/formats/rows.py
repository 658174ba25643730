"""What GFF, BED, PSL and their like share: lines of columns, among comments."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias, TypeVar

from marlow.errors import MarlowError, file_error
from marlow.formats.files import FilePath

T = TypeVar("T")
#: A line's number and its columns.
Row: TypeAlias = tuple[int, list[str]]

#: No coordinate or count is larger, so sums of them fit in 64 bits.
LARGEST_NUMBER = 10**12

# A sequence may be called `track`.
_COMMENT = re.compile(r'"?(#|track(\s+\w+=|$)|browser\s+(position|hide|dense|pack|squish|full)\s)')
#: Names for the first columns of BED or of GFF. Another table may count its bases otherwise.
_HEADER = re.compile(
    r"chr\w*\t(chrom_?)?start\t(chrom_?)?(end|stop)\b|seq\w*\tsource\t\w+\tstart\t(end|stop)\b",
    re.IGNORECASE,
)
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?[eE]\+?\d\d?")
_LONGEST_CAUSE = 300


def rows_of(lines: Iterable[str]) -> Iterator[Row]:
    """The lines that hold data, up to any FASTA that follows them."""
    any_row = False
    for number, raw in enumerate(lines, 1):
        line = raw.lstrip("\ufeff").strip()  # Joined files have a byte-order mark each.
        if line.startswith(("##FASTA", '"##FASTA')) or (any_row and line.startswith(">")):
            return
        if not line or _COMMENT.match(line):
            continue
        columns = _columns(line, "\t" if "\t" in line else None)
        if columns and (any_row or not _HEADER.match("\t".join(columns))):
            yield number, columns
            any_row = True


def cells_of(line: str) -> list[str]:
    """Those of a comment or a list's entry, which a spreadsheet treats as any row."""
    return _columns(line.lstrip("\ufeff").strip(), "\t")


def _columns(line: str, separator: str | None) -> list[str]:
    columns = [column.strip() for column in line.split(separator)]
    return _unquoted(columns) if line[:1] in ('"', "") or '\t"' in line else columns


def _unquoted(cells: list[str]) -> list[str]:
    """Without a spreadsheet's or R's quotes, and the empty cells that it pads a row with."""
    columns = [
        re.sub(r'["\\]"', '"', cell[1:-1]).strip() if cell[:1] == cell[1:][-1:] == '"' else cell
        for cell in cells
    ]
    while columns and not columns[-1]:
        columns.pop()
    return columns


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
            raise row_error(path, (number, columns), str(error)) from None


def row_error(path: FilePath, row: Row, cause: str) -> MarlowError:
    """An error at a row, with advice if the row seems to be no row of data at all."""
    number, columns = row
    cause = cause[:_LONGEST_CAUSE]
    if columns[0].startswith(">"):
        cause += "; this looks like FASTA"
    elif columns[0].count(",") > 1 or columns[0].count(";") > 1:
        cause += "; columns must be separated by tabs"
    elif not any(column[:1].isdecimal() for column in columns):
        cause += "; if this line is a heading, start it with #"
    return file_error(path, number, cause)


def is_gff(columns: list[str]) -> bool:
    """In BED, bedGraph, PSL and STAR's table, the third column is a number."""
    if len(columns) < 8 or columns[2].isdecimal():
        return False
    return columns[6] in ("+", "-", ".", "?")


def require_columns(columns: list[str], count: int, format: str) -> None:
    if len(columns) < count:
        raise ValueError(f"expected {count} columns of {format}, found {len(columns)}")


def whole_number(text: str) -> int:
    """Also as pandas and R write one: 100000.0 and 1e+05."""
    if len(text) <= 12 and text.isdecimal():
        return int(text)
    digits = text.removesuffix(".0")
    if _SCIENTIFIC.fullmatch(text):
        digits = f"{float(text.replace(',', '.')):.0f}"
        # R takes this form only where it is exact and shorter. A spreadsheet rounds to it.
        if "e" not in text or len(text) >= len(digits):
            raise ValueError(f"'{text}' may have been rounded; write whole numbers in full")
    if not digits.isdecimal():
        raise ValueError(f"expected a whole number, not '{text}'")
    if float(digits) > LARGEST_NUMBER:
        raise ValueError(f"expected a number up to {LARGEST_NUMBER:,}, not '{text}'")
    return int(digits)


def whole_numbers(text: str, count: int) -> list[int]:
    """A list with commas, as UCSC's formats have them."""
    numbers = [whole_number(each.strip()) for each in text.strip(",").split(",")]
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


def spreadsheet_text(text: str) -> str:
    """One cell of a table, which a spreadsheet will not run as a formula."""
    text = text.replace("\t", " ").replace("\n", " ").replace("\r", " ")
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
