"""Reading whole transcripts, coding or not, from GFF3, GTF, refFlat or genePred."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from marlow.data.annotation import Interval
from marlow.errors import file_error
from marlow.formats.annotation.gff_dialects import CODING_EXONS, shared_name, stated_transcripts
from marlow.formats.files import FilePath, read_lines
from marlow.formats.gff_row import GffRow, gff_row
from marlow.formats.rows import (
    checked_span,
    parsed,
    rows_of,
    whole_number,
    whole_numbers,
    with_first,
)

_CODING = {"cds", "start_codon", "stop_codon", *CODING_EXONS}
_EXON = re.compile(r"(noncoding_|pseudogenic_)?exon|((five|three)_prime_|[35]'?-?)?utr")
_RNA = re.compile(r"(?!(pre_?)?mrna|.*pseudo)(.*rna)(_gene)?", re.IGNORECASE)
_BIOTYPES = ("transcript_biotype", "transcript_type", "gene_biotype", "gene_type", "biotype")
#: The class of a UCSC transcript without a CDS, which may also be a pseudogene's.
UNTYPED_RNA = "non-coding transcript"


@dataclass
class TranscriptModel:
    """Intervals are zero-based and half-open, in no order, and may overlap."""

    seqid: str
    strand: str
    name: str
    #: Such as `tRNA`; empty for anything but a known RNA.
    rna_class: str = ""
    #: These include the coding parts.
    exons: list[Interval] = field(default_factory=list)
    cds: list[Interval] = field(default_factory=list)

    @property
    def span(self) -> Interval:
        return hull(self.exons)


def hull(intervals: list[Interval]) -> Interval:
    return min(start for start, _ in intervals), max(end for _, end in intervals)


def read_transcript_models(path: FilePath) -> list[TranscriptModel]:
    """Every transcript, and every RNA gene that has none. The first row tells the format."""
    first, rows = with_first(rows_of(read_lines(path)))
    if len(first) >= 10 and {"+", "-"} & set(first[2:4]):
        models = list(parsed(rows, path, _gene_pred))
    else:
        models = list(_assemble(parsed(rows, path, _gff)))
    if not models:
        raise file_error(path, None, "holds no exons, CDS or RNA genes")
    return models


def _gene_pred(_: int, columns: list[str]) -> TranscriptModel:
    """refFlat puts the gene's name first, and UCSC's database tables a bin number."""
    if columns[2:3] not in (["+"], ["-"]):
        columns = columns[1:]
    if len(columns) < 10 or columns[2] not in ("+", "-"):
        raise ValueError("expected the columns of genePred or refFlat, with a strand of + or -")
    name, seqid, strand = columns[:3]
    left, right, count = map(whole_number, columns[5:8])
    starts, ends = (whole_numbers(column, count) for column in columns[8:10])
    exons = [checked_span(*exon) for exon in zip(starts, ends, strict=True)]
    cds = [(max(a, left), min(b, right)) for a, b in exons if max(a, left) < min(b, right)]
    return TranscriptModel(seqid, strand, name, "" if cds else UNTYPED_RNA, exons, cds)


def _gff(_: int, columns: list[str]) -> tuple[GffRow, str]:
    """The row, and the class of RNA that its type or its biotype names."""
    row = gff_row(columns)
    if _is_part(row):
        checked_span(*row.span)
        if row.strand not in ("+", "-") and row.type in _CODING:
            raise ValueError(f"the strand of a CDS must be + or -, not '{row.strand}'")
    names = [*(row.tags.get(tag, "") for tag in _BIOTYPES), columns[2]]
    names.append(row.type.replace("rna", "RNA"))  # Column 3 may be an accession.
    rna = next(filter(None, map(_RNA.fullmatch, names)), None)
    return row, rna[2] if rna else ""


def _is_part(row: GffRow) -> bool:
    return row.type in _CODING or bool(_EXON.fullmatch(row.type))


def _assemble(rows: Iterable[tuple[GffRow, str]]) -> Iterator[TranscriptModel]:
    models: dict[tuple[str, str, str], TranscriptModel] = {}
    rnas: dict[tuple[str, str, str], TranscriptModel] = {}
    parents: set[tuple[str, str, str]] = set()
    for row, rna_class in rows:
        names = *stated_transcripts(row.tags), row.tags.get("ID"), shared_name(row.tags)
        name = next(filter(None, names), f"{row.seqid}:{row.span[0] + 1}")
        if _is_part(row):
            for parent in row.parents or [name]:
                blank = TranscriptModel(row.seqid, row.strand, parent, rna_class)
                model = models.setdefault((row.seqid, row.strand, parent), blank)
                model.exons.append(row.span)
                model.cds += [row.span] if row.type in _CODING else []
            parents.add((row.seqid, row.strand, row.tags.get("gene_id", "")))
        elif rna_class:
            name = row.tags.get("ID", name)
            model = TranscriptModel(row.seqid, row.strand, name, rna_class, [row.span])
            rnas[row.seqid, row.strand, name] = model
            parents.update((row.seqid, row.strand, parent) for parent in row.parents)
    for key, rna in rnas.items():
        if key in models:
            # PomBase types the exons of its RNAs as CDS.
            models[key].rna_class, models[key].cds = rna.rna_class, []
        elif key not in parents:
            yield rna
    yield from models.values()
