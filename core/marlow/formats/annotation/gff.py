"""Reading coding sequences from GFF3, GTF, GFF2 and their dialects."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from operator import itemgetter
from typing import Literal

from marlow.data.annotation import Interval
from marlow.data.cds_exceptions import TRANS_SPLICING
from marlow.errors import file_error
from marlow.formats.annotation.exception_rows import READ_AS, add_exception_rows
from marlow.formats.annotation.exception_tags import EXCEPTION_TAGS
from marlow.formats.annotation.gff3_output import SOURCE
from marlow.formats.annotation.gff_families import (
    CODING_EXONS,
    GENES,
    PROTEINS,
    PSEUDO_TAGS,
    RANGES,
    SNAP_EXONS,
    TRANSCRIPTS,
    Families,
    Key,
    first_of,
    is_pseudo,
)
from marlow.formats.annotation.stated_cds import StatedCds, add_exceptions, stated_table
from marlow.formats.files import FilePath
from marlow.formats.gff_row import GffRow, gff_row
from marlow_kernels.gff_rows import Tags, in_order, spans_by_type, spans_on, strands_of

_STRANDS: dict[str, Literal["+", "-"]] = {"+": "+", "-": "-"}
_END = itemgetter(1)
_IS_RNA = cache(re.compile(r"(?<!m)rna(_gene)?$").search)
_PARTS = ("exon", "start_codon", "stop_codon")
#: What may tell apart the proteins of one parent. JGI's `proteinId` parts genes of one name.
_OF_PRODUCT = ("ID", "protein_id", "transcript_id", "proteinId")
_INHERITED = (*PSEUDO_TAGS, "locus_tag", "transl_table", *EXCEPTION_TAGS)
_OF_ANCESTORS, _OF_CDS = Tags(*_INHERITED), Tags(*_INHERITED, *RANGES, *_OF_PRODUCT)
_OF_ENDS = Tags(*RANGES)

_Kinds = dict[str, list[GffRow]]
_Tags = dict[str, list[str]]


def read_gff(batches: Iterable[Families], path: FilePath) -> list[StatedCds]:
    """Every coding sequence, whatever the order of rows."""
    return [cds for family in batches for cds in _read_batch(family, path)]


def _read_batch(family: Families, path: FilePath) -> list[StatedCds]:
    whole = [row for row in family.features if row.start == 0]
    circular = (r for r in whole if first_of(r, "Is_circular", "is_circular").lower() == "true")
    circles = {row.seqid: row.end for row in circular}
    # A `region` row may state the code for the CDS rows that state none.
    codes = {r.seqid: _table(r.attributes, r, path) for r in whole if r.type == "region"}
    snap = {row.source for kind in SNAP_EXONS for row in family.types.get(kind, ())}
    stated, is_dialect = [], not (CODING_EXONS | PROTEINS).isdisjoint(family.types)
    for key, kinds in family.children.items():
        if coding := _coding(kinds, snap) if is_dialect else kinds.get("cds"):
            for cds in _proteins(family, key, kinds, coding, path, circles.get(key[0], 0)):
                cds.table = cds.table if cds.table is not None else codes.get(cds.seqid)
                stated.append(cds)
    add_exception_rows(stated, family.of_types(READ_AS))
    return stated


def _coding(kinds: _Kinds, snap: set[str]) -> list[GffRow]:
    """The pieces of CDS among a transcript's rows. `snap` are the sources that write as SNAP."""
    cds = kinds.get("cds", [])
    stranded = [row for rows in kinds.values() for row in rows if row.strand in _STRANDS]
    named = [row for row in stranded if row.type in CODING_EXONS]
    # WormBase's GFF2 has one CDS row over all of a gene's coding exons.
    if len(cds) > 1 or (
        cds and sum(cds[0].start <= r.start and r.end <= cds[0].end for r in named) < 2
    ):
        return cds
    exons = [row for row in stranded if row.type == "exon"]
    if named := named + [row for row in exons if row.source in snap]:
        return named
    # Chado states a CDS as the part of the exons that a polypeptide covers.
    pieces = []
    for protein in (row for kind in sorted(PROTEINS) for row in kinds.get(kind, ())):
        for exon in exons:
            if (start := max(exon.start, protein.start)) < (end := min(exon.end, protein.end)):
                place = str(start + 1), str(end), ".", exon.strand, "."
                tags = f'protein_id "{protein.id}"'
                pieces.append(gff_row([".", exon.source, "coding_exon", *place, tags]))
    return pieces


def _proteins(
    family: Families, key: Key, kinds: _Kinds, coding: list[GffRow], path: FilePath, circle: int
) -> Iterator[StatedCds]:
    """Those of one parent: as a rule, one."""
    seqid, name, scope = key
    transcript, gene = family.of_transcript(seqid, name, scope), ""
    for row in transcript:
        if _IS_RNA(row.type):
            return  # PomBase types the exons of its RNAs as CDS.
        gene = gene or (row.parents[0] if row.parents and row.parents[0] != name else "")
    gene = gene or scope or first_of(coding[0], "gene_id", "locus_tag")
    genes = family.of_gene(seqid, gene or name)
    ancestors = transcript if genes is transcript else transcript + genes
    inherited = _OF_ANCESTORS.of(ancestors)
    tags = inherited | _OF_CDS.of(coding)
    trans = "exception" in tags and TRANS_SPLICING in "".join(tags["exception"]).lower()
    strands = strands_of(coding)
    if not strands <= _STRANDS.keys():
        row = next(row for row in coding if row.strand not in _STRANDS)
        raise file_error(path, row.line, f"the strand of a CDS must be + or -, not '{row.strand}'")
    if not trans and (len(transcript) > 1 or len(genes) > 1):
        _refuse_reused_id(ancestors, path, circle)
    mixes = not trans and strands_of(ancestors, *kinds.values()) >= _STRANDS.keys()
    for strand in [""] if trans else sorted(strands):
        rows = _in_stated_order(coding) if trans else coding
        rows = [row for row in rows if row.strand == strand] if mixes else rows
        products = _products(rows, tags) if tags else {"": rows}
        shared = len(products) > 1
        parts = spans_by_type(kinds, _PARTS, strand)
        for product, pieces in products.items():
            own = tags if pieces is coding else inherited | _OF_CDS.of(pieces)
            cds = _stated_cds(pieces, strand, parts, transcript, own, shared=shared)
            cds.seqid, cds.id, cds.gene = seqid, f"{name}.{product}" if shared else name, gene
            if family.loose and key in family.loose:
                if len({row.id for row in pieces}) == len(pieces):
                    cds.piece_ids = {row.span: row.id for row in pieces if row.id}
                    cds.id = pieces[0].id if len(pieces) == 1 and pieces[0].id else cds.id
                cds.gene = gene or (cds.id if "proteinId" in own else "")
            cds.names, cds.circle, cds.mixes_strands = (name, gene), circle, mixes
            cds.mrnas = spans_on(transcript, strand, TRANSCRIPTS)
            cds.gene_spans = spans_on(genes, strand, GENES)
            cds.pseudo = is_pseudo(ancestors, own)
            cds.has_namesake = mixes and len(strands) > 1 and not cds.pseudo
            cds.locus_tag = own["locus_tag"][0] if "locus_tag" in own else ""
            cds.table = _table(own, pieces[0], path) if "transl_table" in own else None
            if "exception" in own or "transl_except" in own:
                order = dict.fromkeys((row.start, row.end, row.strand) for row in pieces)
                add_exceptions(cds, own, list(order))
            yield cds


def _in_stated_order(coding: list[GffRow]) -> list[GffRow]:
    """That of `part`, or else of the rows, unless they were sorted against their strand."""
    if all(row.tags.get("part", "").isdecimal() for row in coding):
        return sorted(coding, key=lambda row: float(row.tags["part"]))
    return coding[::-1] if [row.span for row in coding] == spans_on(coding, "-") else coding


def _table(tags: _Tags, row: GffRow, path: FilePath) -> int | None:
    """The number in `transl_table`."""
    try:
        return stated_table(tags.get("transl_table", [""])[0])
    except ValueError as error:
        raise file_error(path, row.line, str(error)) from None


def _refuse_reused_id(rows: list[GffRow], path: FilePath, circle: int) -> None:
    """Two genes or transcripts under one ID would be fused. Some files repeat a gene's row."""
    first: dict[tuple[str, str], GffRow] = {}
    for row in rows:
        other = first.setdefault((row.id, row.type), row)
        halves = circle and (0, circle) in ((row.start, other.end), (other.start, row.end))
        if row.id and other.span != row.span and not halves:
            raise file_error(path, row.line, f"ID '{row.id}' is already used on line {other.line}")


def _products(coding: list[GffRow], tags: _Tags) -> dict[str, list[GffRow]]:
    """Tell apart the proteins of one parent.

    Some files give all rows of a CDS one ID, others an ID to each row. IDs mean several proteins
    only when they recur, or when rows share an end, which those of one CDS never do.
    """
    several = [tag for tag, values in tags.items() if len(values) > 1 and tag in _OF_PRODUCT]
    if not several:
        return {"": coding}
    names = [row.id for row in coding]
    if "proteinId" in several and "name" in coding[0].tags:
        names = [first_of(row, "proteinId") for row in coding]
    elif (
        several != ["ID"]
        and len(set(own := [first_of(r, *_OF_PRODUCT[1:3]) for r in coding])) > 1
        and all(own)
    ):
        names = own
    else:
        rows = {(name, row.start, row.end) for name, row in zip(names, coding, strict=True)}
        if all(len(set(column)) == len(rows) for column in zip(*rows, strict=True)):
            return {"": coding}
    products = defaultdict(list)
    for name, row in zip(names, coding, strict=True):
        products[name].append(row)
    return products


def _stated_cds(
    coding: list[GffRow],
    strand: str,
    parts: list[list[Interval]],
    transcript: list[GffRow],
    tags: _Tags,
    *,
    shared: bool,
) -> StatedCds:
    """Gather one protein's rows, which are in their order if they have no one `strand`.

    `shared` says that the exons and codons in `parts` are also those of others.
    """
    rows, pieces, phases = in_order(coding)
    first = rows[0 if strand == "+" else -1] if strand else coding[0]
    if shared:
        left, right = pieces[0][0], pieces[-1][1]
        parts = [
            p[bisect_left(p, left, key=_END) : bisect_right(p, right, key=_END)] for p in parts
        ]
    (exons, starts, stops), phase = parts, first.phase
    if first.type != "cds":  # A gene finder's dialect has no phases, or counts them otherwise.
        exons, phase, phases = [], 0, []
    sign = _STRANDS[first.strand]
    cds = StatedCds("", "", "", sign, pieces, phase, phases, first.source, starts, stops, exons)
    if first.source == SOURCE:
        # RefSeq marks an mRNA partial when it merely lacks a UTR, so only our own rows count.
        # Other tools' scores mean other things, even between 0 and 1.
        ours = [row for row in transcript if row.source == SOURCE and row.id]
        tags = tags | _OF_ENDS.of(ours)
        cds.probability = _probability(ours[0]) if ours and not shared else None
        scores = ((row.span, _probability(row)) for row in coding)
        cds.piece_probabilities = {span: score for span, score in scores if score is not None}
    cds.shares_exons = shared
    cds.open_left, cds.open_right = "start_range" in tags, "end_range" in tags
    if not strand and coding[-1].strand != first.strand:
        ends = [bool(_OF_ENDS.of([coding[at]])) for at in (0, -1)]
        cds.open_left, cds.open_right = ends[:: 1 if first.strand == "+" else -1]
    return cds


def _probability(row: GffRow) -> float | None:
    try:
        value = float(row.score.replace(",", "."))  # A spreadsheet may write 0,5.
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None
