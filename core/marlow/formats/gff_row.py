"""One line of GFF3, GTF or a dialect of theirs."""

import re
from typing import NamedTuple
from urllib.parse import unquote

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
    if columns[0].startswith(">"):
        raise ValueError("this looks like FASTA; expected GFF3, GTF, GenBank or EMBL")
    if len(columns) < 8:
        raise ValueError(f"expected the 9 columns of GFF3 or GTF, found {len(columns)}")
    seqid, source, kind, start, end, score, strand, frame = columns[:8]
    if not (start.isdecimal() and end.isdecimal()):
        raise ValueError(f"start and end must be whole numbers, not '{start}' and '{end}'")
    ninth = " ".join(columns[8:]).strip()
    if ninth.startswith('"'):  # Quoted by a spreadsheet.
        ninth = ninth[1:].removesuffix('"').replace('""', '"')
    span, phase = (int(start) - 1, int(end)), int(frame) if frame in ("1", "2") else 0
    return GffRow(
        unquote(seqid), source, kind.lower(), span, score, strand, phase, *_attributes(ninth)
    )


def _attributes(column: str) -> tuple[dict[str, str], list[str]]:
    """The decoded tags, and apart from them the Parents, which must be split before decoding."""
    if not _GFF3_TAG.match(column):
        return {tag: quoted or bare for tag, quoted, bare in _GTF_PAIR.findall(column)}, []
    pairs = (pair.partition("=") for pair in column.split(";"))
    tags = {tag.strip(): value.strip() for tag, _, value in pairs}
    parents = [unquote(name.strip()) for name in tags.get("Parent", "").split(",") if name]
    return {tag: unquote(value) for tag, value in tags.items()}, parents
