"""What GFF3 and GTF say besides coding sequence: UTRs, RNA genes, attributes, and other rows."""

import re
from collections import defaultdict
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Literal, TypeVar
from urllib.parse import unquote

from marlow.data.annotation import (
    Annotation,
    Attributes,
    Gene,
    Interval,
    Transcript,
    joined,
    outside,
    rna_class,
)
from marlow.formats.annotation.gff3_output import CDS_TAGS, GENE_SUFFIX, MAIN_TAG, with_tags
from marlow.formats.annotation.gff_families import (
    BIOTYPES,
    PSEUDO_TAGS,
    RANGES,
    Families,
    is_part,
    is_pseudo,
)
from marlow.formats.annotation.stated_cds import StatedCds
from marlow.formats.gff_row import GffRow
from marlow.formats.rows import cells_of
from marlow_kernels.gff_rows import Tags, attributes_in, dealt, spans_by_type, spans_on, texts_of

_COMMENT = re.compile(rb'\n"?#[^\n]*')
_REGION = re.compile(r"##sequence-region\s+(\S+)\s+1\s+(\d{1,12})\s*")
_REWRITTEN = ("##gff-version", "#gtf-version", "###\n", "#!marlow-checksum")
#: What the record holds in fields of its own.
_STRUCTURAL = {"ID", "Parent", "partial", "start_range", "end_range"}
_STRUCTURAL_IN_GTF = _STRUCTURAL | {"gene_id", "transcript_id", "exon_number", "exon_id", "group"}
#: What a CDS's row may add to what its transcript's says.
_OF_PROTEIN = re.compile(
    r"(?i)note|db_?xref|ec_number|ontology_term|go_\w+|inference|experiment|function|gene|pseudo"
)
_STATED = Tags(*PSEUDO_TAGS, *RANGES, MAIN_TAG)
_STRANDS: dict[str, Literal["+", "-"]] = {"+": "+", "-": "-"}

_Record = TypeVar("_Record", Gene, Transcript)
_Placed = TypeVar("_Placed", Gene, StatedCds)
#: The transcripts without a CDS, each with a row, by sequence, strand and gene.
_Rnas = dict[tuple[str, str, str], list[tuple[Transcript, GffRow]]]


class _Tags(Mapping[str, Sequence[str]]):
    """The attributes of a row, and some of its CDS's. Few are ever asked for, so they wait."""

    __slots__ = ("_cds", "_line")

    def __init__(self, own: Sequence[GffRow], cds: Sequence[GffRow] = ()) -> None:
        self._line, self._cds = own[0].text if own else "", cds[0].text if cds else ""

    def _tags(self) -> Attributes:
        return _attributes(self._line, self._cds)

    def __contains__(self, tag: object) -> bool:
        return tag in self._tags()

    def __getitem__(self, tag: str) -> Sequence[str]:
        return self._tags()[tag]

    def get(self, tag: str, default: Any = None) -> Any:
        return self._tags().get(tag, default)

    def keys(self) -> KeysView[str]:
        return self._tags().keys()

    def items(self) -> ItemsView[str, Sequence[str]]:
        return self._tags().items()

    def __iter__(self) -> Iterator[str]:
        return iter(self._tags())

    def __len__(self) -> int:
        return len(self._tags())

    def __repr__(self) -> str:
        return repr(self._tags())


@lru_cache(1000)  # Those of a whole file would double its memory.
def _attributes(line: str, cds: str) -> Attributes:
    found, is_gff3 = attributes_in(line)
    for tag in found.keys() & (_STRUCTURAL if is_gff3 else _STRUCTURAL_IN_GTF):
        del found[tag]
    if of_cds := cds and attributes_in(cds)[0]:
        for tag in filter(_is_of_protein, of_cds):
            found[tag] = list(dict.fromkeys([*found.get(tag, ()), *of_cds[tag]]))
        found |= {tag: of_cds[tag] for tag in CDS_TAGS if tag in of_cds and tag != "ec_number"}
    return found


@lru_cache(1000)
def _is_of_protein(tag: str) -> bool:
    return bool(_OF_PROTEIN.fullmatch(tag))


def whole_annotation(
    batches: Iterable[Families], text: bytes, stated: list[StatedCds], coding: list[Gene]
) -> Annotation:
    """Complete the `coding` genes, which were settled from `stated`, and add all else.

    `stated` is emptied on the way, so that the genes can take its memory.
    """
    stated_on, coding_on = _by_sequence(stated), _by_sequence(coding)
    stated.clear()
    genes, others = list[Gene](), list[str]()
    for family in batches:
        seqids = dict.fromkeys(seqid for seqid, _, _ in family.children)
        own, rest = _whole_genes(
            family,
            [cds for seqid in seqids for cds in stated_on.pop(seqid, ())],
            [gene for seqid in seqids for gene in coding_on.pop(seqid, ())],
        )
        genes += own
        others += rest
    lengths, comments = _directives(text)
    return Annotation(genes, lengths, other_rows=tuple(others), comments=comments)


def _by_sequence(items: list[_Placed]) -> dict[str, list[_Placed]]:
    found = defaultdict(list)
    for each in items:
        found[each.seqid].append(each)
    return found


def _whole_genes(
    family: Families, stated: list[StatedCds], coding: list[Gene]
) -> tuple[list[Gene], list[str]]:
    """Those of one batch, and its rows that belong to none."""
    by_name = {(cds.seqid, str(cds.strand), cds.gene, cds.id): cds for cds in stated}
    rnas = _noncoding(family, {(cds.seqid, cds.names[0]) for cds in stated})
    genes, names = [], []
    for gene in coding:
        isoforms = [by_name[gene.seqid, gene.strand, gene.id, t.id] for t in gene.transcripts]
        others = [each for each, _ in rnas.pop((gene.seqid, gene.strand, gene.id), [])]
        genes.append(_coding_gene(family, gene, isoforms, others))
        names.append({*(name for cds in isoforms for name in cds.names), *(t.id for t in others)})
    for (seqid, strand, name), found in rnas.items():
        genes.append(_rna_gene(family.of_gene(seqid, name), seqid, strand, name, found))
        names.append({name, *(each.id for each, _ in found)})
    own, rest = _dealt(family, genes, names)
    for gene, rows in zip(genes, own, strict=True):
        name = gene.id.removesuffix(GENE_SUFFIX)
        if name != gene.id and name in gene.attributes.get("gene_id", ()):
            _completed(gene, id=name)
        if rows and rows[0].is_gff3 and rows[-1].is_gff3:
            _completed(gene, rows=texts_of(rows))
    return genes, [_as_gff3(row) for row in rest]


def _completed(record: _Record, **fields: object) -> _Record:
    """Nobody else has it yet, and copying each would slow the reading."""
    for name, value in fields.items():
        object.__setattr__(record, name, value)
    return record


def _parts(kinds: dict[str, list[GffRow]]) -> list[GffRow]:
    return [row for kind, rows in kinds.items() if is_part(kind) for row in rows]


def _coding_gene(
    family: Families, gene: Gene, stated: list[StatedCds], others: list[Transcript]
) -> Gene:
    isoforms = []
    for transcript, cds in zip(gene.transcripts, stated, strict=True):
        key = cds.seqid, *cds.names
        kinds = family.children.get((*key[:2], "")) or family.children.get(key, {})
        exons: Iterable[Interval] = cds.exons
        if not (exons or cds.reused_id or cds.circle):
            parts = family.parts if cds.shares_exons else family.parts - {"cds"}
            exons = chain(*spans_by_type(kinds, parts, cds.strand))
        tags = _Tags(family.of_transcript(*key), () if cds.shares_exons else kinds.get("cds", ()))
        utrs = outside(joined(exons), transcript.cds)
        isoforms.append(_completed(transcript, untranslated=utrs, attributes=tags))
    rows = family.of_gene(gene.seqid, stated[0].names[1] or stated[0].names[0])
    transcripts = _main_first([*isoforms, *others], rows)
    return _completed(
        gene, transcripts=transcripts, attributes=_Tags(rows), source=stated[0].source
    )


def _noncoding(family: Families, coding: set[tuple[str, str]]) -> _Rnas:
    """An RNA that has no parts, and is the parent of none that has, is its own exon."""
    pieces, parents = {}, defaultdict[str, set[str]](set)
    rnas = set(filter(rna_class, family.types))
    for (seqid, name, scope), kinds in family.children.items():
        if not family.parts.isdisjoint(kinds):
            (names := parents[seqid]).update((name, scope))
            for row in family.named.get((seqid, name, ""), ()):
                names.update(row.parents)
            if (seqid, name) not in coding:
                pieces[seqid, name, scope] = _parts(kinds)
        elif not rnas.isdisjoint(kinds) and any(r.id for k in rnas & {*kinds} for r in kinds[k]):
            parents[seqid].add(name)
    for key, rows in family.named.items():
        if (key[1] or key[2]) not in parents[key[0]] and _class_of(rows[0]):
            pieces[key] = rows[:1]
    found: _Rnas = defaultdict(list)
    for (seqid, name, scope), parts in sorted(pieces.items()):
        if (seqid, name) in coding or (seqid, parts[0].id) in coding:
            continue
        row = (family.of_transcript(seqid, name, scope) or parts)[0]
        # The farthest ancestor: a mature miRNA's parent is a transcript, not its gene.
        above = [*family.ancestry(row)] if row.id == name else []
        gene, kind = above[-1][1] if above else scope, _class_of(row) or _other_type(row)
        ends = _STATED.of([row])
        for strand in sorted({part.strand for part in parts}):
            exons = tuple(joined(spans_on(parts, strand)))
            five, three = (tag in ends for tag in RANGES[:: -1 if strand == "-" else 1])
            isoform = Transcript(
                name or scope, (), 0, five, three, None, (), exons, kind, _Tags([row])
            )
            found[seqid, _STRANDS.get(strand, "."), gene or name].append((isoform, row))
    return found


def _rna_gene(
    rows: list[GffRow], seqid: str, strand: str, name: str, found: list[tuple[Transcript, GffRow]]
) -> Gene:
    """`rows` are the gene's own."""
    isoforms, own = [each for each, _ in found], rows[:1] or [row for _, row in found]
    pseudo = all(is_pseudo([row], _STATED.of([row])) for row in own)
    pseudo = pseudo or all("pseudo" in each.type for each in isoforms)
    kinds = (each.type for each in isoforms if rna_class(each.type))
    return Gene(
        name,
        seqid,
        _STRANDS.get(strand, "."),
        _main_first(isoforms.copy(), rows),
        flaw="pseudogene" if pseudo else None,
        biotype="pseudogene" if pseudo else next(kinds, isoforms[0].type),
        attributes=_Tags(rows),
        source=found[0][1].source,
    )


def _dealt(
    family: Families, genes: list[Gene], names: list[set[str]]
) -> tuple[list[list[GffRow]], list[GffRow]]:
    """The rows of each gene, which has these names in the file, and the rows of none."""
    owners: dict[tuple[str, str], list[int]] = {}
    for number, gene in enumerate(genes):
        for name in filter(None, names[number]):
            owners.setdefault((gene.seqid, name), []).append(number)

    def owner(row: GffRow, named: list[int] | None) -> int:
        found = named or next(filter(None, map(owners.get, family.ancestry(row))), None)
        return _nearest(row, found, genes) if found else len(genes)

    *hands, rest = dealt(family.rows, family.parts, owners, len(genes), owner)
    return hands, rest


def _nearest(row: GffRow, namesakes: list[int], genes: list[Gene]) -> int:
    def distance(number: int) -> tuple[bool, int]:
        start, end = genes[number].extent
        return genes[number].strand != row.strand, max(start - row.end, row.start - end)

    return min(namesakes, key=distance)


def _main_first(isoforms: list[Transcript], gene: list[GffRow]) -> tuple[Transcript, ...]:
    if len(isoforms) > 1 and (main := _STATED.of(gene).get(MAIN_TAG)):
        isoforms.sort(key=lambda each: each.id not in main)
    return tuple(isoforms)


def _class_of(row: GffRow) -> str:
    """The class of RNA that its biotype or its type names. Column 3 may be an accession."""
    tags = _STATED.of([row])
    stated = (value for tag in BIOTYPES for value in tags.get(tag, ()))
    names = *stated, row.text.split("\t", 3)[2], row.type.replace("rna", "RNA")
    return next(filter(None, map(rna_class, names)), "")


def _other_type(row: GffRow) -> str:
    if row.type in ("pseudogenic_trna", "pseudogenic_rrna"):
        return row.type.replace("rna", "RNA")
    names = *_STATED.of([row]).get(BIOTYPES[0], ()), row.type
    usual = "pseudogenic_transcript" if "pseudo" in row.type else "transcript"
    return next((name for name in names if name.endswith("_transcript")), usual)


def _as_gff3(row: GffRow) -> str:
    if row.is_gff3:
        return row.text
    return f"{row.text.rpartition(chr(9))[0]}\t{with_tags('', row.attributes)[1:] or '.'}\n"


def _directives(text: bytes) -> tuple[dict[str, int], tuple[str, ...]]:
    """The lengths that the file declares, and its other comments."""
    lengths, comments = {}, {}
    first = [b"\n" + text[: text.find(b"\n")]] if text.startswith((b"#", b'"#')) else []
    for found in first + _COMMENT.findall(text):
        line = "\t".join(cells_of(found[1:].decode())) + "\n"
        if line.startswith("##FASTA"):
            break
        if region := _REGION.fullmatch(line):
            lengths[unquote(region[1])] = int(region[2])
        elif not line.startswith(_REWRITTEN):
            comments[line] = True
    return lengths, tuple(comments)
