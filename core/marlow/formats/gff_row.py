"""The rows of GFF3, GTF and their dialects. All are parsed by `marlow_kernels.gff_rows`."""

import io
from collections.abc import Callable
from functools import lru_cache

from marlow.formats.files import FilePath
from marlow.formats.rows import parsed, rows_of, whole_number
from marlow_kernels.gff_rows import GffRow as GffRow
from marlow_kernels.gff_rows import Parser, cuts

#: Rows take several times the memory of their text.
_BATCH_BYTES = 1 << 21
_NO_BREAK_SPACE = "\xa0"
#: GFF3 allows a Sequence Ontology accession in place of a type's name.
_TYPES = {
    "so:0000104": "polypeptide",
    "so:0000147": "exon",
    "so:0000188": "intron",
    "so:0000195": "coding_exon",
    "so:0000204": "five_prime_utr",
    "so:0000205": "three_prime_utr",
    "so:0000234": "mrna",
    "so:0000252": "rrna",
    "so:0000253": "trna",
    "so:0000316": "cds",
    "so:0000318": "start_codon",
    "so:0000319": "stop_codon",
    "so:0000336": "pseudogene",
    "so:0000516": "pseudogenic_transcript",
    "so:0000655": "ncrna",
    "so:0000673": "transcript",
    "so:0000704": "gene",
}


def gff_rows(
    text: bytes, before: int, path: FilePath, has_bases: Callable[[str], bool]
) -> list[GffRow]:
    """Those of a file, after so many lines. A spreadsheet's or an editor's marks are tidied.

    A row of a type that `has_bases` must have a proper span.
    """

    def tidied(line: int, columns: list[str]) -> GffRow:
        row = gff_row(columns, line)
        if not 0 <= row.start < row.end and has_bases(row.type):
            raise ValueError(f"start {row.start + 1} must be at least 1 and not past end {row.end}")
        return row

    is_tidy = text.isascii() or _NO_BREAK_SPACE.encode() not in text
    if is_tidy and (rows := Parser(type_name).rows(text, before)) is not None:
        return rows
    lines = rows_of(io.TextIOWrapper(io.BytesIO(text), "utf-8"))
    return list(parsed(((before + line, columns) for line, columns in lines), path, tidied))


def gff_batches(text: bytes) -> list[tuple[slice, int]]:
    """The bytes of a few whole sequences at a time, each with the number of lines before it.

    The last is never a short remainder, as each must show the file's dialect.
    """
    batches, start, before = [], 0, 0
    for end, lines in cuts(text):
        if min(end - start, len(text) - end) >= _BATCH_BYTES:
            batches.append((slice(start, end), before))
            start, before = end, lines
    return [*batches, (slice(start, None), before)]


def gff_row(columns: list[str], line: int = 0) -> GffRow:
    """From columns as `rows_of` gives them."""
    if len(columns) < 8:
        raise ValueError(f"expected the 9 columns of GFF3 or GTF, found {len(columns)}")
    span = str(whole_number(columns[3])), str(whole_number(columns[4]))
    cells = *columns[:3], *span, *columns[5:8], " ".join(columns[8:]).strip() or "."
    row = Parser(type_name).row("\t".join(cells).encode(), line)
    if _NO_BREAK_SPACE in cells[8] and not row.is_gff3:  # GTF parts its words by spaces.
        return gff_row([*cells[:8], cells[8].replace(_NO_BREAK_SPACE, " ")], line)
    return row


def row_of(text: str) -> GffRow:
    """One of the lines that the record keeps."""
    return Parser(type_name).row(text.rstrip("\r\n").encode(), 0)


@lru_cache(1000)
def type_name(kind: str) -> str:
    """Column 3 in lower case, with a name in place of an accession."""
    return _TYPES.get(kind.lower(), kind.lower())
