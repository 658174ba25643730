"""Reading coding sequences from GFF3, GTF and JGI's dialect. They differ only in column 9."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Literal, NamedTuple

from marlow.errors import file_error
from marlow.formats.files import FilePath
from marlow.formats.gff3_output import SOURCE
from marlow.formats.gff_row import gff_row
from marlow.formats.rows import parsed, rows_of
from marlow.formats.stated_cds import StatedCds, flaw_of_exception
from marlow.genes.annotation import Interval

_PARTS = {"cds", "exon", "start_codon", "stop_codon"}
_STRANDS: dict[str, Literal["+", "-"]] = {"+": "+", "-": "-"}
_END = itemgetter(1)
_NONCODING = re.compile(r"(?<!m)rna(_gene)?$")


class _Row(NamedTuple):
    """The little that we need of a line."""

    line: int
    seqid: str
    source: str
    type: str
    span: Interval
    probability: float | None
    strand: str
    phase: int
    id: str
    #: Of a part, its transcripts. Of a transcript, its gene.
    parents: list[str]
    gene: str
    #: GTF's `gene_id`. NCBI calls the transcripts of many genes `unknown_transcript_1`.
    scope: str
    #: JGI's `proteinId`, which tells apart genes of one name.
    protein: str
    flaw: str | None
    open_left: bool
    open_right: bool


def read_gff(lines: Iterable[str], path: FilePath) -> Iterator[StatedCds]:
    """Every coding sequence of the file, whatever the order of its rows."""
    parts: dict[tuple[str, str, str], list[_Row]] = defaultdict(list)
    features: dict[tuple[str, str], dict[object, _Row]] = defaultdict(dict)
    for row in parsed(rows_of(lines), path, _row):
        if row.type in _PARTS:
            for parent in row.parents:
                parts[row.seqid, parent, row.scope].append(row)
        elif row.id:  # Some files repeat a gene's row before each of its transcripts.
            content = row.type, row.span, row.flaw, bool(row.parents)
            features[row.seqid, row.id].setdefault(content, row)

    for (seqid, name, _), rows in parts.items():
        if not (coding := [row for row in rows if row.type == "cds"]):
            continue
        transcript = list(features.get((seqid, name), {}).values())
        if any(_NONCODING.search(row.type) for row in transcript):
            continue  # PomBase types the exons of its RNAs as CDS.
        gene = next((row.parents[0] for row in transcript if row.parents), coding[0].gene)
        ancestors = [*transcript, *features.get((seqid, gene), {}).values()]
        flaw = next((row.flaw for row in coding + ancestors if row.flaw), None)
        if flaw != "trans-spliced":
            _refuse_reused_id(ancestors, path)
        strands = sorted({row.strand for row in coding})
        for strand in strands:
            products = _products([row for row in coding if row.strand == strand])
            others = _other_parts(rows, strand)
            for product, pieces in products.items():
                cds = _stated_cds(pieces, others, transcript, shared=len(products) > 1)
                cds.id = f"{name}.{product}" if len(products) > 1 else name
                cds.gene = gene or (cds.id if pieces[0].protein else "")
                cds.flaw = "trans-spliced" if len(strands) > 1 else flaw
                yield cds


def _refuse_reused_id(rows: list[_Row], path: FilePath) -> None:
    """Two genes or transcripts under one ID would be fused."""
    first: dict[tuple[str, str], _Row] = {}
    for row in rows:
        other = first.setdefault((row.id, row.type), row)
        if other.span != row.span:
            raise file_error(path, row.line, f"ID '{row.id}' is already used on line {other.line}")


def _products(coding: list[_Row]) -> dict[str, list[_Row]]:
    """Tell apart the proteins of one parent.

    Some files give all rows of a CDS one ID, others an ID to each row. IDs mean several proteins
    only when they recur, or when rows share an end, which those of one CDS never do.
    """
    products: dict[str, list[_Row]] = defaultdict(list)
    for row in coding:
        products[row.protein or row.id].append(row)
    spans = {(row.id, *row.span) for row in coding}
    all_differ = all(len(set(column)) == len(spans) for column in zip(*spans, strict=True))
    return {"": coding} if all_differ and not coding[0].protein else products


def _other_parts(rows: list[_Row], strand: str) -> dict[str, list[Interval]]:
    """The spans of exons and codons, by type and in the order of their ends."""
    spans: dict[str, set[Interval]] = defaultdict(set)
    for row in rows:
        if row.strand == strand and row.type != "cds":
            spans[row.type].add(row.span)
    return {kind: sorted(found, key=_END) for kind, found in spans.items()}


def _stated_cds(
    coding: list[_Row], parts: dict[str, list[Interval]], transcript: list[_Row], *, shared: bool
) -> StatedCds:
    """Gather one protein's rows. `shared` says that `parts` also holds those of others."""
    coding = sorted(coding, key=lambda row: row.span)
    first = coding[0 if coding[0].strand == "+" else -1]
    left, right = coding[0].span[0], coding[-1].span[1]

    def spans(kind: str) -> list[Interval]:
        found = parts.get(kind, [])
        if shared:
            found = found[bisect_left(found, left, key=_END) : bisect_right(found, right, key=_END)]
        return sorted(found)

    # RefSeq marks an mRNA partial when it merely lacks a UTR, so only our own mRNA rows count.
    ends = coding + [row for row in transcript if row.source == SOURCE]
    return StatedCds(
        id="",
        gene="",
        seqid=first.seqid,
        strand=_STRANDS[first.strand],
        pieces=sorted({row.span for row in coding}),
        phase=first.phase,
        piece_phases={row.span: row.phase for row in coding},
        open_left=any(row.open_left for row in ends),
        open_right=any(row.open_right for row in ends),
        source=first.source,
        start_codon=spans("start_codon"),
        stop_codon=spans("stop_codon"),
        exons=spans("exon"),
        probability=transcript[0].probability if transcript and not shared else None,
        piece_probabilities={r.span: r.probability for r in coding if r.probability is not None},
    )


def _row(number: int, columns: list[str]) -> _Row:
    seqid, source, kind, (start, end), score, strand, phase, tags, parents = gff_row(columns)
    scope = "" if parents else tags.get("gene_id", "")
    if kind in _PARTS and not parents:
        names = ("transcript_id", "ID", "name", "proteinId", "gene_id")
        parents = [tags[name] for name in names if tags.get(name)][:1]
    if kind in _PARTS and not 0 <= start < end:
        raise ValueError(f"start {start + 1} must be at least 1 and not past end {end}")
    if kind == "cds" and strand not in _STRANDS:
        raise ValueError(f"the strand of a CDS must be + or -, not '{strand}'")
    if kind == "cds" and not parents:
        raise ValueError("this CDS has no Parent, ID or transcript_id to tie it to a gene")
    return _Row(
        line=number,
        seqid=seqid,
        source=source,
        type=kind,
        span=(start, end),
        probability=_probability(score) if source == SOURCE else None,
        strand=strand,
        phase=phase,
        id=tags.get("ID", ""),
        parents=parents,
        gene=tags.get("gene_id", ""),
        scope=scope,
        protein=tags.get("proteinId", "") if "name" in tags else "",
        flaw=_flaw(kind, tags),
        open_left="start_range" in tags,
        open_right="end_range" in tags,
    )


def _probability(score: str) -> float | None:
    """Only for our own rows: other tools' scores mean other things, even between 0 and 1."""
    try:
        value = float(score.replace(",", "."))  # A spreadsheet may write 0,5.
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None


def _flaw(kind: str, tags: dict[str, str]) -> str | None:
    biotype = tags.get("gene_biotype") or tags.get("gene_type") or tags.get("biotype", "")
    if (
        "pseudogen" in kind + biotype
        or kind == "blocked_reading_frame"
        or tags.get("pseudo", "").lower() == "true"
        or "pseudogene" in tags
    ):
        return "pseudogene"
    return flaw_of_exception(tags.get("exception", ""))
