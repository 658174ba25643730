"""Biopython's alignments, as blocks."""

from collections.abc import Iterable, Mapping
from typing import Any

from marlow.data.alignment import Block, Row, check_row, clean_letters
from marlow.errors import MarlowError, file_error

#: What messages call alignments that are no file.
ALIGNMENTS = "the given alignments"


def blocks_of(source: Any) -> list[Block]:
    """From one alignment or several. Aligned records are one alignment."""
    from Bio.Align import Alignment
    from Bio.SeqRecord import SeqRecord

    items = list(source.values()) if isinstance(source, Mapping) else source
    if isinstance(items, Alignment) or not isinstance(items, Iterable):
        items = [items]
    if (items := list(items)) and isinstance(items[0], SeqRecord):
        items = [items]
    blocks = []
    for number, each in enumerate(items, 1):
        rows: list[Row] = []
        try:
            if isinstance(each, Alignment):
                described = _of_alignment(each)
            elif isinstance(each, Iterable) and all(isinstance(one, SeqRecord) for one in each):
                described = [(one.id, str(one.seq), one.annotations) for one in each]
            else:
                raise MarlowError(f"expected Biopython's alignments, not {type(each).__name__}")
            for name, text, place in described:
                size = len(text) - text.count("-") - text.count(".")
                strand = "-" if place.get("strand") in (-1, "-") else "+"
                start = place.get("start", 0)
                length = place.get("srcSize", start + size)
                row = Row(name, start, size, strand, length, clean_letters(text, size))
                rows.append(check_row(row, rows))
        except ValueError as error:
            raise file_error(f"{ALIGNMENTS}, number {number}", None, str(error)) from None
        if rows:
            blocks.append(Block(tuple(rows), number).without_empty_columns())
    return blocks


def _of_alignment(alignment: Any) -> list[tuple[str, str, dict[str, Any]]]:
    """With each row's place, under the keys that `Bio.AlignIO` gives a row of MAF."""
    rows = []
    for index, sequence in enumerate(alignment.sequences):
        first, last = map(int, alignment.coordinates[index, [0, -1]])
        start, strand = (first, 1) if first <= last else (len(sequence) - first, -1)
        place = {"start": start, "strand": strand, "srcSize": len(sequence)}
        rows.append((getattr(sequence, "id", f"row{index + 1}"), alignment[index], place))
    return rows
