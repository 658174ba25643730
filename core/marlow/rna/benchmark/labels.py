"""The class and family of each block of a benchmark."""

import csv
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from marlow.data.alignment import Block
from marlow.errors import file_error
from marlow.formats.files import FilePath, read_text, write_text
from marlow.formats.rows import spreadsheet_text

#: The cell `class` of a header, and the separators on either side of it.
_CLASS_HEADING = re.compile(r'(?:^[#" ]*|([\t,;])[" ]*)class[" ]*(?:([\t,;])|$)', re.IGNORECASE)


class Label(NamedTuple):
    """What is known about a block. Either may be empty."""

    rna_class: str = ""
    family: str = ""

    @property
    def held_out(self) -> bool:
        """Whether the shipped tools were kept from this family, as they were from a third."""
        return zlib.crc32(self.family.encode()) % 3 == 0

    @property
    def open_to_training(self) -> bool:
        """Whether this is an Rfam family that the shipped tools may have learned from."""
        return bool(re.fullmatch(r"RF\d{5}", self.family)) and not self.held_out


def labelled(blocks: Iterable[Block], path: FilePath | None) -> Iterator[tuple[Block, Label]]:
    """Join blocks to a table of classes: by its `id` column, or in order if it has none."""
    if path is None:
        yield from ((block, Label(family=block.family)) for block in blocks)
        return
    labels, by_id = _read(path)
    number = 0
    for number, block in enumerate(blocks, start=1):
        row = block.rows[0]
        keys = (row.name, row.sequence) if by_id else (str(number),)
        label = next((labels[key] for key in keys if key in labels), None)
        if label is None:
            cause = f"has no row for block {number}, {row.name}"
            raise file_error(path, None, cause + ("; an id is such a name" if by_id else ""))
        yield block, label._replace(family=label.family or block.family)
    if not by_id and number != len(labels):
        cause = f"has {len(labels)} rows for {number} blocks, and no 'id' column to match them by"
        raise file_error(path, None, cause)


def write_feature_classes(extracted: FilePath, output: FilePath) -> None:
    """Write a table of classes for what `extract` wrote: the type on each `a` line."""
    with read_text(extracted) as lines, write_text(output) as stream:
        print("class", file=stream)
        for line in lines:
            if match := re.match(r"a .* type=(\S*)", line):
                print(spreadsheet_text(match[1] or "feature"), file=stream)


def _read(path: FilePath) -> tuple[dict[str, Label], bool]:
    """The labels by id or by row number, and whether it is by id."""
    with read_text(path) as stream:
        lines = list(stream)
    # A spreadsheet may have saved it with commas or semicolons.
    heading = next(filter(None, map(_CLASS_HEADING.search, lines)), None)
    table = csv.reader(lines, delimiter=(heading and (heading[1] or heading[2])) or "\t")
    try:
        rows = [(table.line_num, [cell.strip() for cell in row]) for row in table]
    except csv.Error as error:
        raise file_error(path, table.line_num, str(error)) from error
    labels: dict[str, Label] = {}
    header: list[str] = []
    for line, cells in rows:
        if not header:
            names = [cell.lstrip("# ").lower() for cell in cells]
            header = names if "class" in names else []
            if not header and any(cells) and not cells[0].startswith("#"):
                raise file_error(path, line, "expected a header with a column 'class'")
        elif any(cells) and not cells[0].startswith("#"):
            fields = dict(zip(header, cells, strict=False))
            if not fields.get("class") or any(cells[len(header) :]):
                raise file_error(path, line, f"expected {len(header)} columns, with a class")
            key = fields.get("id", "") if "id" in header else str(len(labels) + 1)
            label = Label(fields["class"], fields.get("family", ""))
            if labels.setdefault(key, label) != label:
                raise file_error(path, line, f"the id '{key}' already has another class or family")
    if not labels:
        raise file_error(path, None, "holds no classes")
    return labels, "id" in header
