"""Reading and writing protein alignments as miniprot's GFF."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple
from urllib.parse import quote

from marlow.data.annotation import Interval
from marlow.data.genetic_code import genetic_code
from marlow.errors import file_error
from marlow.formats.evidence.miniprot_paf import PAF, Break, Paf, paf_of
from marlow.formats.files import FilePath, read_lines
from marlow.formats.gff_row import GffRow, gff_row
from marlow.formats.rows import checked_span, is_gff, parsed, real_number, rows_of, strand_sign

_EXPECTED = "expected protein FASTA or the output of miniprot --gff"


class ProteinExon(NamedTuple):
    span: Interval
    #: As in GFF: the bases before the first whole codon.
    phase: int
    frameshifted: bool
    #: Whether a residue is aligned to a stop codon, as a protein's final `*` is.
    has_stop: bool


class ProteinAlignment(NamedTuple):
    line: int
    seqid: str
    strand: int
    identity: float
    #: From left to right.
    exons: list[ProteinExon]
    stop_codon: Interval | None
    protein: str = ""
    #: The part of the protein that is aligned, and its whole length. They are 0 if unknown.
    residues: Interval = 0, 0
    length: int = 0

    @property
    def from_first_residue(self) -> bool:
        return self.residues[0] == 0 < self.residues[1]


def read_miniprot(path: FilePath, table: int = 1) -> Iterator[ProteinAlignment]:
    """Exons are parted at the frameshifts and stops that `##PAF` lines place, under this code."""
    pafs: dict[tuple[str, str, int, int], Paf] = {}

    def lines() -> Iterator[str]:
        for text in read_lines(path):
            if PAF in text[:8] and (paf := paf_of(text, genetic_code(table))):
                pafs[paf.key] = paf
            yield text

    # Joined outputs of several runs repeat IDs, so a name may stand for several alignments.
    heads: dict[tuple[str, str], list[tuple[int, GffRow, float]]] = defaultdict(list)
    parts: list[tuple[int, GffRow]] = []
    for line, row, identity in parsed(rows_of(lines()), path, _row):
        if row.type == "mrna":
            heads[row.seqid, row.tags.get("ID", "")].append((line, row, identity))
        else:
            parts.append((line, row))
    children: dict[int, list[GffRow]] = defaultdict(list)
    for line, row in parts:
        namesakes = heads.get((row.seqid, "".join(row.parents)), [])
        above = bisect(namesakes, line, key=lambda head: head[0])
        for index in chain(reversed(range(above)), range(above, len(namesakes))):
            at, head, _ = namesakes[index]
            if head.span[0] - 3 <= row.span[0] and row.span[1] <= head.span[1] + 3:
                children[at].append(row)
                break
        else:
            raise file_error(path, line, f"this row lies in no mRNA that it names; {_EXPECTED}")
    for namesakes in heads.values():
        for line, head, identity in namesakes:
            found = _alignment(line, head, identity, children[line])
            if paf := pafs.get(
                (found.protein, head.seqid, found.strand, head.span[found.strand < 0])
            ):
                exons = [p for each in found.exons for p in _parted(each, paf.breaks, found.strand)]
                found = found._replace(exons=exons, length=paf.length)
            yield found


def _parted(exon: ProteinExon, breaks: list[Break], strand: int) -> list[ProteinExon]:
    """From left to right. It stays whole if a break is in doubt, as its frames then are."""
    start, end = exon.span
    inside = [each for each in breaks if start <= each.span[0] < end]
    ends = [start, *chain.from_iterable(each.span for each in inside), end]
    if not inside or not all(each.believed for each in inside):
        return [exon]
    if any(left >= right for left, right in pairwise(ends)):
        return [exon]
    spans = list(zip(ends[::2], ends[1::2], strict=True))[::strand]
    return [
        ProteinExon(
            span, exon.phase * (span == spans[0]), False, exon.has_stop and span == spans[-1]
        )
        for span in spans[::strand]
    ]


def _row(line: int, columns: list[str]) -> tuple[int, GffRow, float]:
    if not is_gff(columns):
        raise ValueError(_EXPECTED)
    row = gff_row(columns)
    checked_span(*row.span)
    if row.type not in ("mrna", "cds", "stop_codon"):
        raise ValueError(f"{_EXPECTED}, which has no '{columns[2]}' rows")
    if row.type != "mrna":
        return line, row, 0
    if "Identity" not in row.tags or not strand_sign(row.strand):
        raise ValueError(f"this mRNA lacks an Identity or a strand; {_EXPECTED}")
    if not 0 <= (identity := real_number(row.tags["Identity"])) <= 1:
        raise ValueError(f"Identity must be from 0 to 1, not {identity}")
    return line, row, identity


def _alignment(line: int, head: GffRow, identity: float, parts: list[GffRow]) -> ProteinAlignment:
    exons = {
        ProteinExon(row.span, row.phase, "Frameshift" in row.tags, "StopCodon" in row.tags)
        for row in parts
        if row.type == "cds"
    }
    name, first, last = [*head.tags.get("Target", "").rsplit(None, 2), "", "", ""][:3]
    residues = (int(first) - 1, int(last)) if _is_count(first) and _is_count(last) else (0, 0)
    length = int(stated) if _is_count(stated := head.tags.get("Length", "")) else 0
    stop = next((row.span for row in parts if row.type == "stop_codon"), None)
    where = head.seqid, strand_sign(head.strand), identity, sorted(exons), stop
    return ProteinAlignment(line, *where, name, residues, length)


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 10


def miniprot_rows(alignment: ProteinAlignment, name: str) -> Iterator[str]:
    """Lines that `read_miniprot` reads back. `name` is the alignment's own ID."""

    def row(kind: str, span: Interval, phase: int | str, tags: str) -> str:
        strand = "+" if alignment.strand > 0 else "-"
        cells = alignment.seqid, "marlow", kind, span[0] + 1, span[1], ".", strand, phase, tags
        return "\t".join(map(str, cells)) + "\n"

    exons, protein = alignment.exons, quote(alignment.protein or name, safe="|:/")
    first, last = alignment.residues
    tags = f"ID={name};Name={protein};Identity={alignment.identity}"
    tags += f";Target={protein} {first + 1} {last};Length={alignment.length}"
    yield row("mRNA", (exons[0].span[0], exons[-1].span[1]), ".", tags)
    for exon in exons:
        yield row("CDS", exon.span, exon.phase, f"Parent={name}")
    if alignment.stop_codon:
        yield row("stop_codon", alignment.stop_codon, 0, f"Parent={name}")
