"""Annotations and loci as a notebook shows them."""

from collections import Counter
from dataclasses import dataclass, field
from html import escape

from marlow.data.annotation import Annotation, Gene
from marlow.data.places import region_of
from marlow.errors import MarlowError
from marlow.formats.annotation.gene_table import symbol_of
from marlow.formats.annotation.gff3_output import stated_attribute
from marlow.report.explorer import locus_html
from marlow.report.locus_choice import WIDEST, Place

_SHOWN = 10
_COLUMNS = "ID", "Place", "Strand", "Biotype", "Isoforms", "Exons", "Probability", "Name", "Product"


def annotation_html(genes: Annotation) -> str:
    """Its counts, and a table of its first genes."""
    kinds = Counter(gene.biotype for gene in genes).most_common()
    caption = f"{len(genes):,} genes" + "".join(f"; {n:,} {kind}" for kind, n in kinds)
    caption += f". The first {_SHOWN}:" if len(genes) > _SHOWN else ""
    rows = [_row("th", _COLUMNS), *(_row("td", _cells(gene)) for gene in genes[:_SHOWN])]
    # Jupyter would read what lies between dollar signs as mathematics.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<caption>{escape(caption)}</caption>{''.join(rows)}</table>"


def _cells(gene: Gene) -> tuple[str, ...]:
    (start, end), main = gene.extent, gene.main
    return (
        gene.id,
        f"{gene.seqid}:{start + 1:,}-{end:,}",
        gene.strand,
        gene.biotype,
        str(len(gene.transcripts)),
        str(len(main.exons)),
        "" if main.probability is None else f"{main.probability:.3f}",
        symbol_of(gene),
        ", ".join(stated_attribute(gene, "product")),
    )


def _row(tag: str, cells: tuple[str, ...]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


@dataclass(frozen=True)
class Locus:
    """A drawing, as the report has them."""

    title: str
    #: A whole page, which needs no other file.
    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 240px; border: 0; resize: vertical; background: white"
        return (
            f'<iframe sandbox="allow-scripts" title="{escape(self.title)}" style="{style}" '
            f'srcdoc="{escape(self.html)}"></iframe>'
        )


def drawn(genes: Annotation, locus: Gene | str) -> Locus:
    """`Annotation.show`."""
    if isinstance(locus, Gene) or not (region := region_of(locus)):
        gene = locus if isinstance(locus, Gene) else genes.gene(locus)
        return Locus(gene.id, locus_html(gene, genes, genes.genome))
    place = Place("Chosen region", *region)
    if not 0 < place.end - place.start <= WIDEST:
        raise MarlowError(f"cannot draw '{locus}': a drawing holds 1 to {WIDEST:,} bases")
    # As text, it is checked against the genome.
    return Locus(locus, locus_html(locus if genes.genome else place, genes.at(locus), genes.genome))
