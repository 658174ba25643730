"""Every gene of an annotation with its evidence, packed for the report's explorer."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.repeats import Repeats
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.gene_table import ec_numbers_of, gene_flags, symbol_of
from marlow.formats.annotation.gff3_output import stated_attribute
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.report.lanes import Bounds, Lanes, edges_of
from marlow.report.locus_drawing import LocusDrawing, Shape, introns_of, shapes_of
from marlow.report.packing import drawing_values, packed

#: Characters for all sheets. With the table of genes and the rest, a page stays under 30 MB.
BUDGET = 25_000_000
#: The bins of each exon, intron and gap, and the proteins of each gene: the most that fit.
_DETAILS = 1, 2, 3, 4, 6, 8, 12, 16
#: For each gene and unit of detail.
_JUNCTIONS, _REPEATS = 6, 4
#: Enough to compress well, and few enough to unpack at a click.
_GENES_AT_ONCE = 64
#: One bundle of sheets in so many tells how large all would be.
_SAMPLED = 32
#: In bases. A narrower bin would be a pixel or two.
_NARROWEST = 25


class _Sheet(NamedTuple):
    """A stretch that is one drawing, with all that overlaps it."""

    seqid: str
    start: int
    end: int
    genes: list[Gene]
    shapes: list[Shape]


@dataclass(frozen=True, eq=False)
class Atlas:
    """What the explorer shows. Nothing is computed unless a page is written."""

    genes: Sequence[Gene]
    genome: Mapping[str, bytes]
    evidence: GenomeEvidence = field(default_factory=GenomeEvidence)
    repeats: Repeats | None = None
    #: By ID, those of `genes.tsv`.
    flags: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def pack(self, budget: int = BUDGET) -> tuple[dict[str, Any], list[str]]:
        """The index of genes and sheets, and each bundle of sheets as text."""
        placed = defaultdict(list)
        for gene in sorted(self.genes, key=lambda each: each.extent):
            placed[gene.seqid].append(gene)
        ordered = {name: placed[name] for name in self.genome if name in placed}
        sheets = [
            sheet
            for seqid, genes in ordered.items()
            for sheet in _sheets(seqid, len(self.genome[seqid]), genes)
        ]
        lanes = Lanes(self.genome, self.evidence, self.repeats)
        bundles = _bundled(sheets)
        detail = _detail_within(budget, bundles, lanes)
        index = {
            "genes": self._columns([gene for genes in ordered.values() for gene in genes]),
            "sheets": [[sheet[:3] for sheet in bundle] for bundle in bundles],
            "most": [_JUNCTIONS * detail, detail, _REPEATS * detail],
        }
        return index, [_packed(bundle, lanes, detail) for bundle in bundles]

    def _columns(self, genes: Sequence[Gene]) -> dict[str, Sequence[Any]]:
        names = "id symbol product tag seqid start end strand type exons probability flags more"
        return dict(zip(names.split(), zip(*map(self._row, genes), strict=True), strict=False))

    def _row(self, gene: Gene) -> tuple[Any, ...]:
        main, flags = gene.main, self.flags.get(gene.id)
        if flags is None:
            flags = gene_flags(gene, None) if main.cds else []
        isoforms = (each.id for each in gene.transcripts)
        return (
            *(gene.id, symbol_of(gene), ",".join(stated_attribute(gene, "product"))),
            *(locus_tag_of(gene), gene.seqid, *gene.extent, gene.strand, gene.biotype),
            len(main.introns) + 1 if main.cds else len(main.exons),
            None if main.probability is None else round(main.probability, 2),
            [flag for flag in flags if flag != gene.biotype],
            # These are only searched. Other programs' results name a gene by its isoforms.
            " ".join([*isoforms, *stated_attribute(gene, "domains"), *ec_numbers_of(gene)]),
        )


def _sheets(seqid: str, length: int, genes: list[Gene]) -> Iterator[_Sheet]:
    """They tile the sequence. The genes are in order."""
    shapes = list(shapes_of(genes))
    starts, ends = np.array([gene.extent for gene in genes]).T
    lefts, rights = np.array([(shape.start, shape.end) for shape in shapes]).T
    cuts = {0, *starts[_GENES_AT_ONCE::_GENES_AT_ONCE].clip(0, length).tolist(), length}
    for start, end in pairwise(sorted(cuts)):
        own = [genes[row] for row in np.flatnonzero((starts < end) & (ends > start))]
        drawn = [shapes[row] for row in np.flatnonzero((lefts < end) & (rights > start))]
        yield _Sheet(seqid, start, end, own, drawn)


def _bundled(sheets: Sequence[_Sheet]) -> list[list[_Sheet]]:
    """Those of short sequences are packed together, as each alone would hardly compress."""
    bundles: list[list[_Sheet]] = []
    for sheet in sheets:
        if not bundles or _count(bundles[-1:]) >= _GENES_AT_ONCE:
            bundles.append([])
        bundles[-1].append(sheet)
    return bundles


def _count(bundles: Sequence[list[_Sheet]]) -> int:
    return sum(len(sheet.genes) for bundle in bundles for sheet in bundle)


def _detail_within(budget: int, bundles: Sequence[list[_Sheet]], lanes: Lanes) -> int:
    sample = bundles[::_SAMPLED]

    def size(detail: int) -> int:
        sampled = sum(len(_packed(bundle, lanes, detail)) for bundle in sample)
        return sampled * _count(bundles) // max(_count(sample), 1)

    return _DETAILS[bisect_right(_DETAILS, budget, lo=1, key=size) - 1]


def _packed(bundle: list[_Sheet], lanes: Lanes, detail: int) -> str:
    return packed([drawing_values(_drawn(sheet, lanes, detail)) for sheet in bundle])


def _drawn(sheet: _Sheet, lanes: Lanes, detail: int) -> LocusDrawing:
    seqid, start, end, genes, shapes = sheet
    extents = np.array([gene.extent for gene in genes]).reshape(-1, 2)
    middles = np.sort(extents.sum(axis=1) // 2)
    cuts = (middles[1:] + middles[:-1]) // 2
    # Bins end where exons do, so that depth is as sharp in a long gene as in a short one.
    ends = {at for gene in genes for each in gene.transcripts for exon in each.exons for at in exon}
    flanks = np.maximum(300, np.diff(extents) // 4) * [-1, 1]
    ends.update((extents + flanks).ravel().tolist())
    corners = np.array([start, *sorted(at for at in ends if start < at < end), end])
    counts = (np.diff(corners) // _NARROWEST).clip(1, detail)
    bounds = Bounds(edges_of(corners, counts), cuts, _JUNCTIONS * detail, detail, _REPEATS * detail)
    found = lanes.along(seqid, bounds, introns_of(genes))
    bins = list(zip(corners[1:].tolist(), counts.tolist(), strict=True))
    return LocusDrawing("", seqid, start, end, [], genes, found, shapes, bins)
