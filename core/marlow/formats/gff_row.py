"""One line of GFF3, GTF or a dialect of theirs."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from marlow.formats.rows import whole_number
from marlow.genes.annotation import Interval

_GFF3_TAG = re.compile(r'[^=;"]+=')
_GTF_PAIR = re.compile(r'([^\s;"]+)\s*(?:"([^"]*)"|([^\s;]*))')


class GffRow(NamedTuple):
    seqid: str
    source: str
    #: In lower case.
    type: str
    #: Zero-based and half-open.
    span: Interval
    score: str
    strand: str
    phase: int
    tags: dict[str, str]
    parents: list[str]


def gff_row(columns: list[str]) -> GffRow:
    if len(columns) < 8:
        raise ValueError(f"expected the 9 columns of GFF3 or GTF, found {len(columns)}")
    seqid, source, kind, start, end, score, strand, frame = columns[:8]
    span = whole_number(start) - 1, whole_number(end)
    phase = int(frame[0]) if frame in ("1", "2", "1.0", "2.0") else 0
    ninth = " ".join(columns[8:]).strip()
    return GffRow(
        unquote(seqid), source, kind.lower(), span, score, strand, phase, *_attributes(ninth)
    )


def _attributes(column: str) -> tuple[dict[str, str], list[str]]:
    """The decoded tags, and apart from them the Parents, which must be split before decoding."""
    if not _GFF3_TAG.match(column):
        return {tag: quoted or bare for tag, quoted, bare in _GTF_PAIR.findall(column)}, []
    tags = {}
    for pair in column.split(";"):
        tag, _, value = pair.partition("=")
        tags[tag.strip()] = value.strip()
    parents = [unquote(name.strip()) for name in tags.get("Parent", "").split(",") if name]
    if "%" in column:
        tags = {tag: unquote(value) if "%" in value else value for tag, value in tags.items()}
    return tags, parents
