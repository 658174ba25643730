"""What the drawing of a locus shows: its genes, and a lane for each source of evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from marlow.data.annotation import PROTEIN_CODING, Gene, Interval, between
from marlow.data.repeats import Repeats
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.gene_table import symbol_of
from marlow.report.charts import round_ticks
from marlow.report.lanes import Bounds, Lane, Lanes, edges_of
from marlow.report.locus_choice import Place

_BINS = 300
_MOST_JUNCTIONS, _MOST_PROTEINS, _MOST_REPEATS, _MOST_ISOFORMS = 150, 12, 100, 8


@dataclass(frozen=True)
class Shape:
    """One isoform or RNA. Those that overlap are in different rows."""

    label: str
    strand: str
    row: int
    start: int
    end: int
    #: With their probabilities.
    coding: list[tuple[int, int, float]]
    untranslated: Sequence[Interval]
    #: Its gene's ID and biotype.
    gene: str = ""
    biotype: str = PROTEIN_CODING


@dataclass(frozen=True)
class LocusDrawing:
    """Places are zero-based and half-open, but for the `ticks` of the scale."""

    title: str
    seqid: str
    start: int
    end: int
    ticks: list[int]
    genes: list[Gene]
    lanes: list[Lane]
    shapes: Sequence[Shape] = ()
    #: Of the lanes' profiles: the end of each stretch, and how many equal bins it has.
    bins: Sequence[tuple[int, int]] = ()


def draw_locus(
    place: Place,
    genes: Sequence[Gene],
    genome: Mapping[str, bytes],
    evidence: GenomeEvidence,
    repeats: Repeats | None = None,
) -> LocusDrawing:
    title, seqid, start, end = place
    shown = [g for g in genes if g.seqid == seqid and g.extent[0] < end and start < g.extent[1]]
    count = min(_BINS, end - start)
    edges = edges_of(np.array([start, end]), np.array([count]))
    bounds = Bounds(edges, edges[:0], _MOST_JUNCTIONS, _MOST_PROTEINS, _MOST_REPEATS)
    shapes = list(shapes_of(sorted(shown, key=lambda each: each.extent)))
    lanes = Lanes(genome, evidence, repeats).along(seqid, bounds, introns_of(shown))
    ticks = round_ticks(start, end)
    return LocusDrawing(title, seqid, start, end, ticks, shown, lanes, shapes, [(end, count)])


def introns_of(genes: Iterable[Gene]) -> set[Interval]:
    """Those of every isoform, in UTRs too."""
    return {span for gene in genes for each in gene.transcripts for span in between(each.exons)}


def shapes_of(genes: Iterable[Gene]) -> Iterator[Shape]:
    """Each gene, from left to right, takes the highest rows that are free for all its isoforms."""
    ends: list[int] = []
    for gene in genes:
        isoforms, (start, end), row = gene.transcripts[:_MOST_ISOFORMS], gene.extent, 0
        while any(taken > start for taken in ends[row : row + len(isoforms)]):
            row += 1
        ends[row : row + len(isoforms)] = [end] * len(isoforms)
        for i, each in enumerate(isoforms):
            label = each.id if i else f"{gene.id} {symbol_of(gene)}".rstrip()
            if gene.biotype == "pseudogene":
                label += ", pseudogene"
            elif not each.cds:
                label += f", {gene.type_of(each)}"
            label += "" if each.probability is None else f", p = {each.probability:.2f}"
            scores = each.exon_scores
            coding = [(*piece, scores.get(piece, 1.0)) for piece in each.cds]
            place = gene.strand, row + i, *each.extent
            yield Shape(label, *place, coding, each.untranslated, gene.id, gene.biotype)
