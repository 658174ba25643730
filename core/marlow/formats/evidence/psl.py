"""Reading BLAT's PSL. Biopython's reader refuses UCSC's tables, which have a `bin` column."""

from collections.abc import Iterator
from itertools import dropwhile

from marlow.formats.evidence.spliced import Spliced, exons_and_introns
from marlow.formats.files import FilePath
from marlow.formats.rows import Row, parsed, require_columns, whole_number, whole_numbers

_STRANDS = {"+", "-", "++", "+-", "-+", "--"}
_HEADINGS = ("psLayout", "match", "---")


def is_psl(columns: list[str]) -> bool:
    if columns[0].startswith("psLayout"):
        return True
    return len(columns) >= 21 and not _STRANDS.isdisjoint(columns[8:10])


def read_psl(rows: Iterator[Row], path: FilePath) -> Iterator[Spliced]:
    return parsed(dropwhile(lambda row: row[1][0].startswith(_HEADINGS), rows), path, _alignment)


def _alignment(line: int, columns: list[str]) -> Spliced:
    if len(columns) > 21 and columns[8] not in _STRANDS:
        columns = columns[1:]
    require_columns(columns, 21, "PSL")
    length, first, last, count = map(whole_number, columns[14:18])
    sizes, in_query, starts = (whole_numbers(column, count) for column in columns[18:21])
    if starts[-1] + sizes[-1] - starts[0] != last - first:
        raise ValueError("the blocks do not span tStart to tEnd; is this a protein's alignment?")
    blocks = [(start, start + size) for start, size in zip(starts, sizes, strict=True)]
    if columns[8][1:] == "-":
        blocks = [(length - end, length - start) for start, end in blocks]
    if min(blocks)[0] < 0:
        raise ValueError("a block runs past tSize")
    # Where the transcript skips bases too, the ends of the gap are not splice sites.
    clean = {
        (min(blocks[i][1], blocks[i + 1][1]), max(blocks[i][0], blocks[i + 1][0]))
        for i in range(count - 1)
        if in_query[i] + sizes[i] == in_query[i + 1]
    }
    exons, gaps = exons_and_introns(blocks)
    # The strand column tells which way an EST was read, not which way it was transcribed.
    return Spliced(line, columns[13], exons, [gap for gap in gaps if gap in clean])
