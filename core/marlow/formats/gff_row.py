"""One line of GFF3, GTF or a dialect of theirs."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from marlow.data.annotation import Interval
from marlow.formats.rows import whole_number

_GFF3_TAG = re.compile(r'[^=;"]+=')
_GTF_PAIR = re.compile(r'([^\s;"]+)\s*(?:"([^"]*)"|([^\s;]*))')
#: GTF has no escapes. These are the ones that Marlow writes, and any other `%` is only text.
GTF_ESCAPE = re.compile("%(?=22|25|3B|[01][0-9A-F]|7F)")
_GTF_ESCAPED = re.compile(f"{GTF_ESCAPE.pattern}..")
#: GFF2's ninth column may be a bare name.
_GROUP = re.compile(r'"?([^\s;"]+)"?;?')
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
    kind = type_name(kind)
    return GffRow(unquote(seqid), source, kind, span, score, strand, phase, *_attributes(ninth))


@lru_cache(1000)
def type_name(kind: str) -> str:
    """Column 3 in lower case, with a name in place of an accession."""
    return _TYPES.get(kind.lower(), kind.lower())


def is_gff3(column: str) -> bool:
    """Whether column 9 is in GFF3's syntax."""
    return bool(_GFF3_TAG.match(column))


def attribute_lists(column: str) -> dict[str, list[str]]:
    """Every value of every tag, decoded. GFF3 parts values by commas, and GTF repeats the tag."""
    tags: dict[str, list[str]] = {}
    if is_gff3(column):
        for tag, _, values in (pair.strip().partition("=") for pair in column.split(";")):
            if values:
                tags.setdefault(unquote(tag.strip()), []).extend(map(unquote, values.split(",")))
    else:
        for tag, value in _gtf_pairs(column):
            if value:
                tags.setdefault(tag, []).append(value)
    return tags


def _gtf_pairs(column: str) -> list[tuple[str, str]]:
    pairs = [(tag, quoted or bare) for tag, quoted, bare in _GTF_PAIR.findall(column)]
    if "%" not in column:
        return pairs
    return [
        (unquote(tag), _GTF_ESCAPED.sub(lambda found: unquote(found[0]), value))
        for tag, value in pairs
    ]


def _attributes(column: str) -> tuple[dict[str, str], list[str]]:
    """The decoded tags, and apart from them the Parents, which must be split before decoding."""
    if not _GFF3_TAG.match(column):
        if column != "." and (group := _GROUP.fullmatch(column)):
            return {"group": group[1]}, []
        pairs = _gtf_pairs(column)
        if column.count("transl_except") > 1:  # GTF repeats a tag for each of its values.
            pairs.append(("transl_except", ",".join(v for t, v in pairs if t == "transl_except")))
        return dict(pairs), []
    tags = {}
    for pair in column.split(";"):
        tag, _, value = pair.partition("=")
        tags[tag.strip()] = value.strip()
    parents = [unquote(name.strip()) for name in tags.get("Parent", "").split(",") if name]
    if "%" in column:
        tags = {tag: unquote(value) if "%" in value else value for tag, value in tags.items()}
    return tags, parents
