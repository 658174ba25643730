"""Giving curated genes the UTRs and isoforms that transcripts show. What they have stays."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from marlow.data.annotation import PROTEIN_CODING, Gene, Interval, Transcript, between
from marlow.evidence.marks import Marks
from marlow.formats.annotation.exception_tags import causes_of
from marlow.formats.annotation.gff3_output import MAIN_TAG, gff3_rows, with_tags
from marlow.formats.gff_row import row_of
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.prediction.whole_transcripts import completed


def extended(
    kept: Sequence[Gene],
    predicted: Sequence[Gene],
    genome: Mapping[str, bytes],
    marks: Mapping[str, Mapping[str, Marks]],
    grammar: Grammar,
    used: Collection[str],
) -> list[Gene]:
    """The `kept` genes, in their order. A new isoform gets no name that is `used`."""
    neighbours, shown = defaultdict(list), dict[str, Gene]()
    for gene in (*kept, *predicted):
        if gene.main.cds:
            bare = replace(gene.main, untranslated=())
            neighbours[gene.seqid].append(replace(gene, transcripts=(bare,)))
    for seqid in {gene.seqid for gene in kept} & marks.keys() & neighbours.keys():
        letters = genome[seqid]
        genes = [gene for gene in neighbours[seqid] if gene.span[1] <= len(letters)]
        genes.sort(key=lambda gene: gene.span)
        shown |= {gene.id: gene for gene in completed(genes, letters, marks[seqid], grammar)}
    return [
        _with_news(gene, shown[gene.id].transcripts, grammar.genetic_code, used)
        if gene.id in shown and _is_plain(gene)
        else gene
        for gene in kept
    ]


def _is_plain(gene: Gene) -> bool:
    in_line = all(each.is_in_line(gene.strand) for each in gene.transcripts)
    is_in_place = in_line and not (gene.misfit or gene.across_origin)
    excepted = all(each.breaks or causes_of(each) for each in gene.transcripts if each.cds)
    return is_in_place and gene.biotype == PROTEIN_CODING and not excepted


def _with_news(gene: Gene, shown: Sequence[Transcript], table: int, used: Collection[str]) -> Gene:
    isoforms = [_with_utrs(each, shown, gene.strand) for each in gene.transcripts]
    names = (name for n in count(2) if (name := f"{gene.id}.t{n}") not in used)
    for each in shown[1:]:
        if all((t.cds, between(t.exons)) != (each.cds, between(each.exons)) for t in isoforms):
            isoforms.append(replace(each, id=next(names)))
    if tuple(isoforms) == gene.transcripts:
        return gene
    changed = replace(gene, transcripts=tuple(isoforms))
    return changed.with_rows(_rows(gene, changed, table))


def _with_utrs(isoform: Transcript, shown: Sequence[Transcript], strand: str) -> Transcript:
    """A whole end that has no UTR gets that of an isoform which ends there, best its own."""
    if not (cds := isoform.cds):
        return isoform
    is_open = (isoform.partial5, isoform.partial3)[:: -1 if strand == "-" else 1]
    alike = sorted(shown, key=lambda each: each.cds != cds)
    pieces: list[Interval] = []
    for side, own in enumerate(isoform.utrs("+")):
        offered = (t.utrs("+")[side] for t in alike if t.cds[-side][side] == cds[-side][side])
        pieces += own if own or is_open[side] else next(offered, ())
    return replace(isoform, untranslated=tuple(pieces))


def _rows(old: Gene, new: Gene, table: int) -> Iterator[str]:
    """Its own rows, with the ends that have grown moved, and then the rows that it lacks."""
    extents = {new.id: new.extent, **{each.id: each.extent for each in new.transcripts}}
    rows = [row_of(text) for text in old.rows]
    if len({row.tags.get("ID") for row in rows} & extents.keys()) <= len(old.transcripts):
        yield from gff3_rows(new, None, table)  # Its file left the gene or a transcript implied.
        return
    grown = {
        (before.id, exon): wider
        for before, after in zip(old.transcripts, new.transcripts, strict=False)
        for exon in before.exons
        for wider in after.exons
        if wider[0] <= exon[0] and exon[1] <= wider[1]
    }
    main = {MAIN_TAG: [new.main.id]} if len(new.transcripts) > len(old.transcripts) else {}
    stated = set()
    for text, row in zip(old.rows, rows, strict=True):
        start, end = extents.get(name := row.tags.get("ID", ""), row.span)
        span = min(start, row.span[0]), max(end, row.span[1])
        if row.type == "exon" and row.parents:
            span, *others = {grown.get((parent, row.span), row.span) for parent in row.parents}
            if others:  # The isoforms that shared it now differ, so each gets a row.
                continue
        stated |= {(row.type, span, parent) for parent in row.parents}
        if span != row.span or name == new.id:
            cells = text.rstrip("\r\n").split("\t")
            cells[3:5] = str(span[0] + 1), str(span[1])
            if name == new.id and main:
                cells[8] = with_tags(cells[8].rstrip(";"), main)
            text = "\t".join(cells) + "\n"
        yield text
    known = {each.id for each in old.transcripts}
    for text in gff3_rows(replace(new, source=""), None, table):
        if not (row := row_of(text)).parents or row.tags.get("ID") in known:
            continue
        is_own_cds = row.type == "cds" and row.parents[0] in known
        if not is_own_cds and (row.type, row.span, row.parents[0]) not in stated:
            yield text
