"""What GFF3 and GTF say besides coding sequence: UTRs, RNA genes, attributes, and other rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any, Literal, NamedTuple, TypeAlias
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
from marlow.formats.annotation.gff_dialects import CODING_EXONS, shared_name, stated_transcripts
from marlow.formats.annotation.gff_table import GffTable
from marlow.formats.annotation.stated_cds import StatedCds
from marlow.formats.files import FilePath
from marlow.formats.gff_row import attribute_lists, gff_row, is_gff3, type_name
from marlow.formats.rows import checked_span, parsed

_EXON = re.compile(r"(noncoding_|pseudogenic_)?exon|((five|three)_prime_|[35]'?-?)?utr")
_CODING = {"cds", "start_codon", "stop_codon", *CODING_EXONS}
_BIOTYPES = ("transcript_biotype", "transcript_type", "gene_biotype", "gene_type", "biotype")
_COMMENT = re.compile(rb"\n#[^\n]*")
_REGION = re.compile(r"##sequence-region\s+(\S+)\s+1\s+(\d{1,12})\s*")
_REWRITTEN = ("##gff-version", "#gtf-version", "###\n", "#!marlow-checksum")
#: What the record holds in fields of its own.
_STRUCTURAL = {"ID", "Parent", "partial", "start_range", "end_range"}
_STRUCTURAL_IN_GTF = _STRUCTURAL | {"gene_id", "transcript_id", "exon_number", "exon_id", "group"}
#: What a CDS's row may add to what its transcript's says.
_OF_PROTEIN = re.compile(
    r"(?i)note|db_?xref|ec_number|ontology_term|go_\w+|inference|experiment|function|gene|pseudo"
)
_STRANDS: dict[str, Literal["+", "-"]] = {"+": "+", "-": "-"}
#: Rows of one gene are at most so many parents apart.
_GENERATIONS = 5

#: A sequence, a name, and in GTF the `gene_id`. A row of a GTF gene has only that.
_Key: TypeAlias = tuple[str, str, str]


class _Row(NamedTuple):
    """A line, once for each of its parents."""

    text: str
    seqid: str
    type: str
    span: Interval
    strand: str
    id: str
    parent: str
    scope: str


class _Tags(Mapping[str, Sequence[str]]):
    """The attributes of a row, and some of its CDS's. Few are ever asked for, so they wait."""

    __slots__ = ("_cds", "_line")

    def __init__(self, line: str, cds: str = "") -> None:
        self._line, self._cds = line, cds

    def _tags(self) -> Attributes:
        return _attributes(self._line, self._cds)

    def __contains__(self, tag: object) -> bool:
        return tag in self._tags()

    def __getitem__(self, tag: str) -> Sequence[str]:
        return self._tags()[tag]

    def get(self, tag: str, default: Any = None) -> Any:
        return self._tags().get(tag, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._tags())

    def __len__(self) -> int:
        return len(self._tags())

    def __repr__(self) -> str:
        return repr(self._tags())


@lru_cache(1000)  # Those of a whole file would double its memory.
def _attributes(line: str, cds: str) -> Attributes:
    column = _ninth(line)
    own = _STRUCTURAL if is_gff3(column) else _STRUCTURAL_IN_GTF
    found = {tag: values for tag, values in attribute_lists(column).items() if tag not in own}
    of_cds = attribute_lists(_ninth(cds)) if cds else {}
    for tag in filter(_OF_PROTEIN.fullmatch, of_cds):
        found[tag] = list(dict.fromkeys([*found.get(tag, ()), *of_cds[tag]]))
    return found | {tag: of_cds[tag] for tag in CDS_TAGS if tag in of_cds}


def whole_annotation(
    table: GffTable, path: FilePath, stated: list[StatedCds], coding: list[Gene]
) -> Annotation:
    """Complete the `coding` genes, which were settled from `stated`, and add all else.

    The table is emptied, to make room.
    """
    lengths, comments = _directives(table.text)
    family = _Families(_rows(table, path))
    vars(table).clear()
    by_name = {(cds.seqid, str(cds.strand), cds.gene, cds.id): cds for cds in stated}
    rnas = family.noncoding({(cds.seqid, cds.names[0]) for cds in stated})
    genes, names = [], []
    for gene in coding:
        isoforms = [by_name[gene.seqid, gene.strand, gene.id, t.id] for t in gene.transcripts]
        others = rnas.pop((gene.seqid, gene.strand, gene.id), [])
        genes.append(family.coding_gene(gene, isoforms, [each for each, _ in others]))
        names.append(
            {*(name for cds in isoforms for name in cds.names), *(t.id for t, _ in others)}
        )
    for (seqid, strand, name), found in rnas.items():
        genes.append(family.rna_gene(seqid, strand, name, found))
        names.append({name, *(each.id for each, _ in found)})
    own, rest = family.dealt(genes, names)
    for gene, lines in zip(genes, own, strict=True):
        name = gene.id.removesuffix(GENE_SUFFIX)
        if name != gene.id and name in gene.attributes.get("gene_id", ()):
            object.__setattr__(gene, "id", name)
        if is_gff3(_ninth(lines[0] if lines else "")) and is_gff3(_ninth(lines[-1])):
            object.__setattr__(gene, "rows", tuple(lines))
    genes.sort(key=lambda gene: (gene.seqid, gene.span, gene.strand, gene.id))
    del family
    return Annotation(genes, lengths, other_rows=tuple(map(_as_gff3, rest)), comments=comments)


def _rows(table: GffTable, path: FilePath) -> list[_Row]:
    if not table.tokenized:
        return [row for rows in parsed(table.rows(), path, _split) for row in rows]
    t = table
    lines = list(t.lines(slice(None)))
    for index in (t.line[1:] == t.line[:-1]).nonzero()[0].tolist():
        lines[index + 1] = lines[index]
    columns = (
        lines,
        t.texts(t.seqid),
        map(type_name, t.texts(t.type)),
        t.spans(),
        map(".+-".__getitem__, t.strand.tolist()),
        t.texts(t.id),
        t.texts(t.parent),
        t.texts(t.gene * t.gtf),
    )
    # This is `_Row._make`, without a Python call for each of a million rows.
    return list(map(partial(tuple.__new__, _Row), zip(*columns, strict=True)))


def _split(_: int, columns: list[str]) -> list[_Row]:
    seqid, _source, kind, span, _score, strand, _phase, tags, parents = gff_row(columns)
    name, scope = tags.get("ID", ""), "" if parents else tags.get("gene_id", "")
    if _is_part(kind):
        checked_span(*span)
    if not parents and (_is_part(kind) or not name or "Derives_from" in tags):
        parents = stated_transcripts(tags)
    if not parents and (_is_part(kind) or not (name or scope)):
        parents = [shared_name(tags) or name or f"{seqid}:{span[0] + 1}"]
    cells = [
        *columns[:3],
        str(span[0] + 1),
        str(span[1]),
        *columns[5:8],
        " ".join(columns[8:]) or ".",
    ]
    text, strand = "\t".join(cells) + "\n", _STRANDS.get(strand, ".")
    return [_Row(text, seqid, kind, span, strand, name, each, scope) for each in parents or [""]]


@cache
def _is_part(kind: str) -> bool:
    return kind in _CODING or bool(_EXON.fullmatch(kind))


class _Families:
    """The rows of a file, by their names and by their parents'."""

    def __init__(self, rows: list[_Row]) -> None:
        self.rows = rows
        self.named: dict[_Key, _Row] = {}
        self.parts: dict[_Key, list[_Row]] = defaultdict(list)
        for row in rows:
            if _is_part(row.type):
                self.parts[row.seqid, row.parent, row.scope].append(row)
            elif row.id:
                self.named.setdefault((row.seqid, row.id, ""), row)
            elif row.type in ("gene", "pseudogene") and row.scope:
                self.named.setdefault((row.seqid, "", row.scope), row)
            elif row.type in ("mrna", "transcript") or rna_class(row.type):
                self.named.setdefault((row.seqid, row.parent, row.scope), row)

    def _row(self, seqid: str, name: str, scope: str) -> _Row | None:
        return self.named.get((seqid, name, scope)) or self.named.get((seqid, name, ""))

    def _gene_row(self, seqid: str, name: str) -> _Row | None:
        return self.named.get((seqid, "", name)) or self.named.get((seqid, name, ""))

    def coding_gene(self, gene: Gene, stated: list[StatedCds], others: list[Transcript]) -> Gene:
        isoforms = []
        for transcript, cds in zip(gene.transcripts, stated, strict=True):
            name, scope = cds.names
            parts = self.parts.get((cds.seqid, name, "")) or self.parts.get(
                (cds.seqid, name, scope)
            )
            exons = cds.exons
            if parts and not (exons or cds.reused_id or cds.circle):
                exons = joined(row.span for row in parts if row.strand == cds.strand)
            row = self._row(cds.seqid, name, scope)
            first = next((each.text for each in parts or () if each.type == "cds"), "")
            tags: Attributes = _Tags(row.text if row else "", "" if cds.shares_exons else first)
            utrs = outside(joined(exons), transcript.cds)
            isoforms.append(replace(transcript, untranslated=utrs, attributes=tags))
        row = self._gene_row(gene.seqid, stated[0].names[1] or stated[0].names[0])
        tags = _Tags(row.text if row else "")
        return replace(
            gene,
            transcripts=_main_first([*isoforms, *others], row),
            attributes=tags,
            source=stated[0].source,
        )

    def noncoding(
        self, coding: set[tuple[str, str]]
    ) -> dict[tuple[str, str, str], list[tuple[Transcript, _Row]]]:
        """The transcripts without a CDS, each with a row, by sequence, strand and gene."""
        parents = {(r.seqid, r.parent) for r in self.named.values() if r.id and rna_class(r.type)}
        for seqid, name, scope in self.parts:
            row = self.named.get((seqid, name, ""))
            parents |= {(seqid, name), (seqid, scope), (seqid, row.parent if row else "")}
        lone = {
            key: [row]
            for key, row in self.named.items()
            if (key[0], key[1] or key[2]) not in parents and _class_of(row)
        }
        found = defaultdict(list)
        for (seqid, name, scope), parts in sorted((self.parts | lone).items()):
            if (seqid, name) in coding or (parts[0].id and (seqid, parts[0].id) in coding):
                continue
            row = self._row(seqid, name, scope) or parts[0]
            gene = self._topmost(seqid, name) or scope
            for strand in sorted({part.strand for part in parts}):
                exons = tuple(joined(part.span for part in parts if part.strand == strand))
                tags = _Tags(row.text)
                kind = _class_of(row) or _other_type(row, tags)
                ends = "start_range" in row.text, "end_range" in row.text
                five, three = ends[:: -1 if strand == "-" else 1]
                isoform = Transcript(
                    name or scope, (), 0, five, three, None, (), exons, type=kind, attributes=tags
                )
                found[seqid, strand, gene or name].append((isoform, row))
        return found

    def _topmost(self, seqid: str, name: str) -> str:
        """The farthest ancestor, if any: a mature miRNA's parent is a transcript, not its gene."""
        top = ""
        for _ in range(_GENERATIONS):
            if not ((row := self.named.get((seqid, top or name, ""))) and row.id and row.parent):
                break
            top = row.parent
        return top

    def rna_gene(
        self, seqid: str, strand: str, name: str, found: list[tuple[Transcript, _Row]]
    ) -> Gene:
        row, (first, first_row) = self._gene_row(seqid, name), found[0]
        pseudo = _is_pseudo(row) if row else all(_is_pseudo(each) for _, each in found)
        pseudo = pseudo or all("pseudo" in each.type for each, _ in found)
        kinds = (each.type for each, _ in found if rna_class(each.type))
        return Gene(
            name,
            seqid,
            _STRANDS.get(strand, "."),
            _main_first([each for each, _ in found], row),
            flaw="pseudogene" if pseudo else None,
            biotype="pseudogene" if pseudo else next(kinds, first.type),
            attributes=_Tags(row.text if row else ""),
            source=first_row.text.split("\t")[1],
        )

    def dealt(self, genes: list[Gene], names: list[set[str]]) -> tuple[list[list[str]], list[str]]:
        """The lines of each gene, which has these names in the file, and the lines of none."""
        owners: dict[tuple[str, str], list[int]] = defaultdict(list)
        for number, gene in enumerate(genes):
            for name in filter(None, names[number]):
                owners[gene.seqid, name].append(number)
        hands: list[list[str]] = [[] for _ in genes]
        rest, previous = [], None
        for row in self.rows:
            if row.text is previous:
                continue
            previous = row.text
            found = owners.get((row.seqid, row.id)) or owners.get((row.seqid, row.parent))
            if not (found := found or self._inherited(row, owners)):
                rest.append(row.text)
            elif len(found) == 1:
                hands[found[0]].append(row.text)
            else:
                hands[min(found, key=lambda n: _distance(genes[n], row))].append(row.text)
        return hands, rest

    @cached_property
    def _named_parts(self) -> dict[_Key, _Row]:
        """A CDS may have children too, such as a codon that is read through."""
        orphans = {(row.seqid, row.parent, "") for row in self.rows if not _is_part(row.type)}
        keyed = (((row.seqid, row.id, ""), row) for row in self.rows if row.id)
        return {key: row for key, row in keyed if key in orphans}

    def _inherited(self, row: _Row, owners: dict[tuple[str, str], list[int]]) -> list[int] | None:
        for _ in range(_GENERATIONS):
            key = row.seqid, row.parent, ""
            row = self.named.get(key) or self._named_parts.get(key, row)
            if found := owners.get((row.seqid, row.parent)) or owners.get((row.seqid, row.scope)):
                return found
        return None


def _distance(gene: Gene, row: _Row) -> tuple[bool, int]:
    start, end = gene.extent
    return gene.strand != row.strand, max(start - row.span[1], row.span[0] - end)


def _main_first(isoforms: list[Transcript], gene: _Row | None) -> tuple[Transcript, ...]:
    if gene and MAIN_TAG in gene.text:
        main = _Tags(gene.text).get(MAIN_TAG, ())
        isoforms.sort(key=lambda each: each.id not in main)
    return tuple(isoforms)


def _biotypes(tags: Attributes) -> list[str]:
    return [value for tag in _BIOTYPES for value in tags.get(tag, ())]


def _class_of(row: _Row) -> str:
    """The class of RNA that its biotype or its type names. Column 3 may be an accession."""
    stated = _biotypes(_Tags(row.text)) if "type" in row.text else []
    names = *stated, row.text.split("\t", 3)[2], row.type.replace("rna", "RNA")
    return next(filter(None, map(rna_class, names)), "")


def _other_type(row: _Row, tags: Attributes) -> str:
    if row.type in ("pseudogenic_trna", "pseudogenic_rrna"):
        return row.type.replace("rna", "RNA")
    names = *(tags.get(_BIOTYPES[0], ()) if _BIOTYPES[0] in row.text else ()), row.type
    usual = "pseudogenic_transcript" if "pseudo" in row.type else "transcript"
    return next((name for name in names if name.endswith("_transcript")), usual)


def _is_pseudo(row: _Row) -> bool:
    if "pseudogen" in row.type:
        return True
    tags = _Tags(row.text) if "pseudo" in row.text else {}
    return "pseudogen" in "".join(_biotypes(tags)) or "true" in map(
        str.lower, tags.get("pseudo", ())
    )


def _ninth(line: str) -> str:
    return line.rpartition("\t")[2].strip()


def _as_gff3(line: str) -> str:
    if is_gff3(column := _ninth(line)):
        return line
    return f"{line.rpartition(chr(9))[0]}\t{with_tags('', attribute_lists(column))[1:] or '.'}\n"


def _directives(text: bytes) -> tuple[dict[str, int], tuple[str, ...]]:
    """The lengths that the file declares, and its other comments."""
    lengths, comments = {}, {}
    first = [b"\n" + text[: text.find(b"\n")]] if text.startswith(b"#") else []
    for found in first + _COMMENT.findall(text):
        line = found[1:].decode().rstrip() + "\n"
        if line.startswith("##FASTA"):
            break
        if region := _REGION.fullmatch(line):
            lengths[unquote(region[1])] = int(region[2])
        elif not line.startswith(_REWRITTEN):
            comments[line] = True
    return lengths, tuple(comments)
