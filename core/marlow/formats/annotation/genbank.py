"""Reading genes from GenBank and EMBL flat files."""

import io
import re
import warnings
from collections.abc import Callable, Container, Iterator
from itertools import pairwise
from typing import Any, TypeVar
from urllib.parse import unquote

from marlow.data.annotation import Attributes, Interval
from marlow.data.cds_exceptions import TRANS_SPLICING
from marlow.errors import file_error
from marlow.formats.annotation.exception_tags import ELSEWHERE
from marlow.formats.annotation.insdc_words import ID_NOTE
from marlow.formats.annotation.stated_cds import FLAT, StatedCds, add_exceptions, stated_table
from marlow.formats.files import FilePath
from marlow.formats.rows import LARGEST_NUMBER

T = TypeVar("T")
#: Qualifiers that the record holds in fields of its own.
_STRUCTURAL = {"translation", "codon_start", "transl_table"}
#: A space in these is where a long line was broken.
_ONE_WORD = {"anticodon", "transl_except", "protein_id", "transcript_id"}
_END = re.compile(r"^//", re.MULTILINE)
_LEADING = re.compile(r"[\s\ufeff]*")
_BLANK_LINES = re.compile(r"\n[^\S\n]*(?=\n)")
_NAME_AND_LENGTH = re.compile(r"LOCUS +(\S{16,200}\d) bp\b(.*)")
#: By layout: the lines that a record has once, from its first on.
_SECTIONS = {"genbank": ("LOCUS ", "FEATURES ", "ORIGIN"), "embl": ("ID   ", "FH   Key", "SQ   ")}


def read_flat_file(
    text: str, path: FilePath, seqids: Container[str], take: Callable[[Any, str], Iterator[T]]
) -> list[T]:
    """What `take` finds in each record, on sequences named as in `seqids` where it allows that."""
    from Bio import BiopythonParserWarning, SeqIO

    found: list[T] = []
    with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
        for line, layout, entry in _entries(text.replace("\xa0", " "), path):
            try:
                record = SeqIO.read(io.StringIO(_with_length_apart(entry)), layout)
                found += take(record, _seqid(record, seqids))
            except MemoryError:
                raise
            except Exception as error:  # Biopython's parser fails in many ways on a damaged record.
                cause = " ".join(f"{error!s:.300}".split())
                cause = f"this record cannot be read as {layout}: {cause}"
                raise file_error(path, line, cause) from error
    return found


def _entries(text: str, path: FilePath) -> Iterator[tuple[int, str, str]]:
    """Each record's first line, layout and text. Biopython would pass over a damaged one."""
    start, line = 0, 1
    while (first := _LEADING.match(text, start).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", start, first)
        end = _END.search(text, first)
        entry = text[first : (start := end.end() if end else len(text))]
        layout = "genbank" if entry.startswith("LOCUS") else "embl"
        if not entry.startswith(_SECTIONS[layout][0]):
            raise file_error(path, line, "expected a record that starts with LOCUS or ID")
        if not end or any(f"\n{entry}".count(f"\n{each}") > 1 for each in _SECTIONS[layout]):
            raise file_error(path, line, "cut short: this record does not end with '//'")
        yield line, layout, _BLANK_LINES.sub("", entry) + "\n"
        line += entry.count("\n")


def _with_length_apart(entry: str) -> str:
    """Prokka runs a long name into the length. The record's letters tell where the name ends."""
    if not (first := _NAME_AND_LENGTH.match(entry)):
        return entry
    origin = entry.partition("\nORIGIN")[2].partition("\n")[2]
    length = str(len(origin.encode().translate(None, b"0123456789 \t\r\n/")))
    if length == "0" or not first[1][1:].endswith(length):
        raise ValueError(f"the LOCUS line needs a space between a name and a length: {first[1]}")
    name, shape = first[1].removesuffix(length), "circular" if "circular" in first[2] else "linear"
    # Clear of the standard's columns, Biopython splits the line at its spaces.
    return f"LOCUS       {name:40} {length} bp DNA {shape} UNK 01-JAN-1980{entry[first.end() :]}"


def _seqid(record: Any, seqids: Container[str]) -> str:
    """The name that the genome uses, or else the accession and version."""
    names = record.name, record.id, *record.annotations.get("accessions", ())
    # Biopython takes what follows a dot for a version, so that LmjF.01 would become LmjF.1.
    dotted = "." in record.name and record.id.startswith(record.name.partition(".")[0])
    unnamed = record.id.partition(".")[0].lower() in ("", "unknown", "xxx")
    default = record.name if dotted or unnamed else record.id
    return str(next((name for name in names if name in seqids), default))


def own_parts(feature: Any) -> list[Any]:
    """The parts of its location that are on its own record."""
    if feature.location is None:
        raise ValueError(f"the location of one {feature.type} is malformed")
    parts = [part for part in feature.location.parts if not part.ref]
    if not all(0 <= part.start < part.end <= LARGEST_NUMBER for part in parts):
        raise ValueError(f"one {feature.type} has the impossible location {feature.location}")
    return parts


def pieces_of(parts: list[Any], circle: int) -> list[Interval]:
    """In the order of the join, along the forward strand. A step back crosses a circle's origin."""
    pieces: list[Interval] = []
    turn = 0
    for part in parts[:: -1 if parts[0].strand == -1 else 1]:
        if pieces and part.end <= pieces[-1][0]:
            turn = circle
        pieces.append((int(part.start) + turn, int(part.end) + turn))
    return pieces


def open_sides(parts: list[Any]) -> tuple[bool, bool]:
    """Whether a feature runs on past its left end, and past its right end."""
    from Bio.SeqFeature import AfterPosition, BeforePosition

    left = any(isinstance(part.start, BeforePosition) for part in parts)
    return left, any(isinstance(part.end, AfterPosition) for part in parts)


def circle_of(record: Any) -> int:
    """Its length, if it is circular."""
    return len(record) if record.annotations.get("topology") == "circular" else 0


def qualifiers_of(feature: Any) -> Attributes:
    """As attributes. A protein is among them if an exception says that the genome's is another."""
    found = {
        tag: [
            (value.replace(" ", "") if tag in _ONE_WORD else value) or "true"
            for value in values
            if not value.startswith(ID_NOTE)
        ]
        for tag, values in feature.qualifiers.items()
        if tag not in _STRUCTURAL or (tag == "translation" and "exception" in feature.qualifiers)
    }
    return {tag: values for tag, values in found.items() if values}


def kept_id(feature: Any) -> str:
    """The ID that Marlow kept in a note, if any."""
    notes = (note for note in feature.qualifiers.get("note", ()) if note.startswith(ID_NOTE))
    return unquote(next(notes, "").removeprefix(ID_NOTE).replace(" ", ""))


def coding_features(record: Any, seqid: str) -> Iterator[StatedCds]:
    """Every CDS."""
    features = [(each, own_parts(each)) for each in record.features if each.type == "CDS"]
    features.sort(key=lambda pair: int(pair[0].location.start))
    circle = circle_of(record)
    genes: dict[str, tuple[str, int]] = {}
    for number, (feature, parts) in enumerate(features, 1):
        tags = {tag: values[0] for tag, values in feature.qualifiers.items()}
        if not parts:
            continue
        name = kept_id(feature) or tags.get("protein_id", f"{seqid}.cds{number}")
        trans = "trans_splicing" in tags or "trans-splicing" in tags.get("exception", "")
        pieces = pieces_of(parts, circle if feature.location.strand and not trans else 0)
        # Paralogues may share a name, so only overlapping namesakes are isoforms.
        label = tags.get("locus_tag") or tags.get("gene") or name
        gene, end = genes.get(label, (label, 0))
        if label in genes and (trans or min(pieces)[0] >= end) and not kept_id(feature):
            gene = f"{label}.{number}"
        reach = 0 if trans or max(pieces)[1] > len(record) else max(pieces)[1]
        genes[label] = gene, max(end, reach)

        attributes = qualifiers_of(feature)
        causes = [*attributes.get("exception", ()), *attributes.get("artificial_location", ())]
        backward = any(right[1] <= left[0] for left, right in pairwise(pieces))
        causes += [TRANS_SPLICING] * (trans or backward or not feature.location.strand)
        causes += [ELSEWHERE] * (len(parts) < len(feature.location.parts))
        open_left, open_right = open_sides(parts)
        cds = StatedCds(
            id=name,
            gene=gene,
            seqid=seqid,
            strand="-" if parts[0].strand == -1 else "+",
            pieces=sorted(pieces),
            phase=(int(tags.get("codon_start", 1)) - 1) % 3,
            source=FLAT,
            open_left=open_left,
            open_right=open_right,
            pseudo="pseudo" in tags or "pseudogene" in tags,
            mixes_strands=not (trans or feature.location.strand),
            mrnas=[(min(pieces)[0], max(end for _, end in pieces))],  # A join is one protein.
            locus_tag=tags.get("locus_tag", ""),
            table=stated_table(tags.get("transl_table", "")),
            circle=circle,
            attributes=attributes,
        )
        path = [(int(p.start), int(p.end), "-" if p.strand == -1 else "+") for p in parts]
        add_exceptions(cds, {**attributes, "exception": causes}, path)
        yield cds
