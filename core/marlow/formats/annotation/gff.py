"""Reading coding sequences from GFF3, GTF, GFF2 and their dialects."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from operator import itemgetter
from typing import Literal, NamedTuple

from marlow.data.annotation import Interval
from marlow.errors import file_error
from marlow.formats.annotation.gff3_output import SOURCE
from marlow.formats.annotation.gff_dialects import (
    CODING_EXONS,
    PROTEINS,
    SNAP_EXONS,
    first_of,
    shared_name,
    stated_transcripts,
)
from marlow.formats.annotation.stated_cds import StatedCds, add_exceptions, stated_table
from marlow.formats.files import FilePath
from marlow.formats.gff_row import gff_row
from marlow.formats.rows import Row, parsed

_PARTS = {"cds", "exon", "start_codon", "stop_codon", *CODING_EXONS}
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
    #: -1 where a gene finder's dialect has none, or counts it otherwise.
    phase: int
    id: str
    #: Of a part, its transcripts. Of a transcript, its gene.
    parents: list[str]
    gene: str
    #: GTF's `gene_id`. NCBI calls the transcripts of many genes `unknown_transcript_1`.
    scope: str
    #: JGI's `proteinId`, which tells apart genes of one name.
    protein: str
    pseudo: bool
    open_left: bool
    open_right: bool
    #: What ties it to other rows if it has no parents.
    name: str
    #: Tells apart the proteins of one parent.
    product: str
    locus_tag: str
    table: int | None
    exception: str
    transl_except: str
    translation: str
    part: str
    circular: bool


def read_gff(
    lines: Iterable[Row], path: FilePath, seqids: Container[str], circles: dict[str, int]
) -> Iterator[StatedCds]:
    """Every coding sequence of the file, whatever the order of its rows.

    `seqids` are the sequences whose letters can later tell namesakes apart. `circles` receives
    the lengths of the circular ones.
    """
    rows = list(parsed(lines, path, _row))
    circles |= {row.seqid: row.span[1] for row in rows if row.circular}
    features: dict[tuple[str, str], dict[object, _Row]] = defaultdict(dict)
    for row in rows:
        if row.type not in _PARTS and row.id:
            # Some files repeat a gene's row before each of its transcripts.
            content = row.type, row.span, row.pseudo, bool(row.parents)
            features[row.seqid, row.id].setdefault(content, row)
    genes, mrnas = _spans(rows, {"gene", "pseudogene"}), _spans(rows, {"mrna", "transcript"})
    snap = {row.source for row in rows if row.type in SNAP_EXONS}

    for (seqid, name, scope), parts in _grouped(rows, seqids).items():
        if not (coding := _coding(parts, snap)):
            continue
        transcript = list(features.get((seqid, name), {}).values())
        if any(_NONCODING.search(row.type) for row in transcript):
            continue  # PomBase types the exons of its RNAs as CDS.
        gene = next((row.parents[0] for row in transcript if row.parents), coding[0].gene)
        ancestors = [*transcript, *features.get((seqid, gene), {}).values()]
        trans = any("trans-splicing" in row.exception.lower() for row in coding + ancestors)
        if not trans:
            _refuse_reused_id(ancestors, path, circles.get(seqid))
        elif all(row.part.isdecimal() for row in coding):
            coding.sort(key=lambda row: int(row.part))
        elif {row.strand for row in coding} == {"-"} and coding == sorted(coding, key=_span):
            coding.reverse()
        strands = [coding[0].strand] if trans else sorted({row.strand for row in coding})
        mixes = not trans and {row.strand for row in parts + ancestors} >= {"+", "-"}
        for strand in strands:
            products = _products([row for row in coding if trans or row.strand == strand])
            others = _other_parts(parts, coding[-1].strand if trans else strand)
            for product, pieces in products.items():
                cds = _stated_cds(pieces, others, transcript, shared=len(products) > 1)
                cds.id = f"{name}.{product}" if len(products) > 1 else name
                if len(pieces) == 1:
                    cds.id = cds.piece_ids.get(pieces[0].span, cds.id)
                cds.gene = gene or (cds.id if pieces[0].protein else "")
                cds.names = name, gene
                cds.pseudo = any(row.pseudo for row in pieces + ancestors)
                cds.has_namesake = len(strands) > 1 and not cds.pseudo
                cds.mixes_strands = mixes
                cds.mrnas = sorted(mrnas.get((seqid, strand, name, scope), ()))
                cds.gene_spans = sorted(genes.get((seqid, strand, gene or name, ""), ()))
                cds.circle = circles.get(seqid, 0)
                _add_qualifiers(cds, pieces, ancestors)
                yield cds


def _spans(rows: list[_Row], types: set[str]) -> dict[tuple[str, str, str, str], set[Interval]]:
    """Where the rows of these types lie, by sequence, strand, name and scope."""
    found = defaultdict(set)
    for row in rows:
        if row.type in types:
            name = row.id or (row.gene if "gene" in types else "".join(row.parents)) or row.name
            scope = "" if "gene" in types or row.id else row.scope
            found[row.seqid, row.strand, name, scope].add(row.span)
    return found


def _grouped(rows: list[_Row], seqids: Container[str]) -> dict[tuple[str, str, str], list[_Row]]:
    """The parts of each transcript, by sequence, name and scope."""
    # TAIR makes each CDS a child of the protein as well as of the mRNA.
    origins = {
        (row.seqid, row.id): row.parents[0]
        for row in rows
        if row.type in PROTEINS and row.id and row.parents
    }
    by_id = _ids_name_proteins(rows, seqids)
    parts = defaultdict(list)
    for row in rows:
        if row.type in _PARTS or row.type in PROTEINS:
            own = (row.id or row.name) if by_id else (row.name or row.id)
            for parent in filter(None, row.parents or [own]):
                parts[row.seqid, origins.get((row.seqid, parent), parent), row.scope].append(row)
    return parts


def _ids_name_proteins(rows: list[_Row], seqids: Container[str]) -> bool:
    """Whether the ID of a CDS without a parent stands for the whole CDS, not for one row of it."""
    orphans = {(r.seqid, r.id, r.span) for r in rows if r.type == "cds" and r.id and not r.parents}
    recur = len({(seqid, name) for seqid, name, _ in orphans}) < len(orphans)
    return recur or all(
        (end - start) % 3 == 0 and seqid not in seqids for seqid, _, (start, end) in orphans
    )


def _coding(parts: list[_Row], snap: set[str]) -> list[_Row]:
    """The pieces of CDS among a transcript's rows. `snap` are the sources that write as SNAP."""
    cds = [row for row in parts if row.type == "cds"]
    stranded = [row for row in parts if row.strand in _STRANDS]
    named = [row for row in stranded if row.type in CODING_EXONS]
    # WormBase's GFF2 has one CDS row over all of a gene's coding exons.
    if cds and not (len(cds) == 1 and sum(_within(row, cds[0]) for row in named) > 1):
        return cds
    exons = [row for row in stranded if row.type == "exon"]
    if named := named + [row for row in exons if row.source in snap]:
        return named
    # Chado states a CDS as the part of the exons that a polypeptide covers.
    return [
        exon._replace(span=(start, end), id="", product=protein.id, phase=-1)
        for protein in parts
        if protein.type in PROTEINS
        for exon in exons
        if (start := max(exon.span[0], protein.span[0]))
        < (end := min(exon.span[1], protein.span[1]))
    ]


def _within(row: _Row, other: _Row) -> bool:
    return other.span[0] <= row.span[0] and row.span[1] <= other.span[1]


def _add_qualifiers(cds: StatedCds, pieces: list[_Row], ancestors: list[_Row]) -> None:
    rows = pieces + ancestors
    cds.table = next((row.table for row in rows if row.table is not None), None)
    cds.locus_tag = next((row.locus_tag for row in rows if row.locus_tag), "")
    tags = {
        "exception": [row.exception for row in rows],
        "transl_except": list(dict.fromkeys(row.transl_except for row in pieces)),
        "translation": [row.translation for row in rows if row.translation][:1],
    }
    add_exceptions(cds, tags, list(dict.fromkeys((*row.span, row.strand) for row in pieces)))
    if cds.trans:
        cds.strand, cds.phase = _STRANDS[pieces[0].strand], max(pieces[0].phase, 0)


def _span(row: _Row) -> Interval:
    return row.span


def _refuse_reused_id(rows: list[_Row], path: FilePath, circle: int | None) -> None:
    """Two genes or transcripts under one ID would be fused."""
    first: dict[tuple[str, str], _Row] = {}
    for row in rows:
        other = first.setdefault((row.id, row.type), row)
        halves = circle and (0, circle) in (
            (row.span[0], other.span[1]),
            (other.span[0], row.span[1]),
        )
        if other.span != row.span and not halves:
            raise file_error(path, row.line, f"ID '{row.id}' is already used on line {other.line}")


def _products(coding: list[_Row]) -> dict[str, list[_Row]]:
    """Tell apart the proteins of one parent.

    Some files give all rows of a CDS one ID, others an ID to each row. IDs mean several proteins
    only when they recur, or when rows share an end, which those of one CDS never do.
    """
    products: dict[str, list[_Row]] = defaultdict(list)
    named = all(row.product for row in coding) and len({row.product for row in coding}) > 1
    for row in coding:
        products[row.protein or (row.product if named else row.id)].append(row)
    spans = {(row.id, *row.span) for row in coding}
    all_differ = all(len(set(column)) == len(spans) for column in zip(*spans, strict=True))
    return {"": coding} if all_differ and not (named or coding[0].protein) else products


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

    own_ids = len({row.id for row in coding}) == len(coding)
    # RefSeq marks an mRNA partial when it merely lacks a UTR, so only our own mRNA rows count.
    ends = coding + [row for row in transcript if row.source == SOURCE]
    phases = {row.span: row.phase for row in coding}
    return StatedCds(
        id="",
        gene="",
        seqid=first.seqid,
        strand=_STRANDS[first.strand],
        pieces=list(phases),
        phase=max(first.phase, 0),
        piece_phases=list(phases.values()),
        piece_ids={r.span: r.id for r in coding if r.id and not r.parents and own_ids},
        shares_exons=shared,
        open_left=any(row.open_left for row in ends),
        open_right=any(row.open_right for row in ends),
        source=first.source,
        start_codon=spans("start_codon"),
        stop_codon=spans("stop_codon"),
        exons=spans("exon") if first.phase >= 0 else [],
        probability=transcript[0].probability if transcript and not shared else None,
        piece_probabilities={r.span: r.probability for r in coding if r.probability is not None},
    )


def _row(number: int, columns: list[str]) -> _Row:
    seqid, source, kind, (start, end), score, strand, phase, tags, parents = gff_row(columns)
    scope = "" if parents else tags.get("gene_id", "")
    if not parents and (kind in _PARTS or kind in PROTEINS or "ID" not in tags):
        parents = stated_transcripts(tags)
    name = "" if parents else shared_name(tags)
    if kind in _PARTS and not 0 <= start < end:
        raise ValueError(f"start {start + 1} must be at least 1 and not past end {end}")
    if kind == "cds" and strand not in _STRANDS:
        raise ValueError(f"the strand of a CDS must be + or -, not '{strand}'")
    if kind == "cds" and not (parents or name or tags.get("ID")):
        raise ValueError("this CDS has no Parent, ID, transcript_id or name to tie it to a gene")
    return _Row(
        line=number,
        seqid=seqid,
        source=source,
        type=kind,
        span=(start, end),
        probability=_probability(score) if source == SOURCE else None,
        strand=strand,
        phase=phase if kind == "cds" else -1,
        id=tags.get("ID", ""),
        parents=parents,
        gene=first_of(tags, "gene_id", "locus_tag"),
        scope=scope,
        protein=tags.get("proteinId", "") if "name" in tags else "",
        pseudo=_is_pseudo(kind, tags),
        open_left="start_range" in tags,
        open_right="end_range" in tags,
        name=name,
        product=first_of(tags, "protein_id", "transcript_id"),
        locus_tag=tags.get("locus_tag", ""),
        table=stated_table(tags.get("transl_table", "")),
        exception=tags.get("exception", ""),
        transl_except=tags.get("transl_except", ""),
        translation=tags.get("translation", ""),
        part=tags.get("part", ""),
        circular=first_of(tags, "Is_circular", "is_circular").lower() == "true",
    )


def _probability(score: str) -> float | None:
    """Only for our own rows: other tools' scores mean other things, even between 0 and 1."""
    try:
        value = float(score.replace(",", "."))  # A spreadsheet may write 0,5.
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None


def _is_pseudo(kind: str, tags: dict[str, str]) -> bool:
    biotype = tags.get("gene_biotype") or tags.get("gene_type") or tags.get("biotype", "")
    return (
        "pseudogen" in kind + biotype
        or kind == "blocked_reading_frame"
        or tags.get("pseudo", "").lower() == "true"
        or "pseudogene" in tags
    )
