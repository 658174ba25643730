"""Reading named features from BED or GFF3."""

from collections.abc import Collection
from typing import NamedTuple

from marlow.errors import file_error, unknown_name
from marlow.formats.bed import bed_blocks
from marlow.formats.files import FilePath, read_lines
from marlow.formats.gff_row import gff_row
from marlow.formats.rows import checked_span, is_gff, parsed, rows_of, with_first


class Region(NamedTuple):
    """A feature's whole span, zero-based and half-open."""

    seqid: str
    start: int
    end: int
    strand: str
    name: str
    type: str


def read_regions(path: FilePath, types: Collection[str] = ()) -> list[Region]:
    """The features of `types`, or else all. `tRNA` also selects `tRNA_gene`, as SGD calls them."""
    first, rows = with_first(rows_of(read_lines(path)))
    regions = list(parsed(rows, path, _gff if is_gff(first) else _bed))
    if not regions:
        raise file_error(path, None, "holds no features")
    if not types:
        return regions
    if not is_gff(first):
        raise file_error(path, None, "BED has no feature types to choose from")
    present = {region.type for region in regions}
    chosen: dict[str, str] = {}
    for asked in types:
        spellings = (asked.lower(), f"{asked.lower()}_gene")
        found = [each for name in spellings for each in present if each.lower() == name]
        if not found:
            raise file_error(path, None, unknown_name("feature type", asked, present))
        # Only the best spelling, or a gene and its RNA would both be taken.
        chosen |= {each: asked for each in found if each.lower() == found[0].lower()}
    return [each._replace(type=chosen[each.type]) for each in regions if each.type in chosen]


def _gff(_: int, columns: list[str]) -> Region:
    row = gff_row(columns)
    names = (row.tags.get(tag) for tag in ("Name", "ID", "transcript_id", "gene_id"))
    return _region(row.seqid, *row.span, row.strand, next(filter(None, names), ""), columns[2])


def _bed(_: int, columns: list[str]) -> Region:
    blocks = bed_blocks(columns)
    name, strand = "".join(columns[3:4]), "".join(columns[5:6])
    if strand not in ("+", "-", ".", "?", ""):
        raise ValueError(f"column 6 of BED is the strand, which is +, - or a dot, not '{strand}'")
    if not strand and "-" in columns[3:5]:
        raise ValueError("the strand belongs in column 6 of BED, after a name and a score")
    return _region(columns[0], blocks[0][0], blocks[-1][1], strand, name, "region")


def _region(seqid: str, start: int, end: int, strand: str, name: str, kind: str) -> Region:
    if name in ("", "."):
        name = f"{seqid}:{start + 1}-{end}"
    return Region(seqid, *checked_span(start, end), "-" if strand == "-" else "+", name, kind)
