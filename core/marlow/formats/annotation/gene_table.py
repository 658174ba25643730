"""Writing a table with a row for each gene."""

from collections.abc import Mapping, Sequence

from marlow.data.annotation import Gene
from marlow.formats.annotation.gff3_output import stated_attribute, values_of
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.annotation.misfits import MISFIT
from marlow.formats.files import FilePath
from marlow.formats.tables import write_table

LOW_PROBABILITY = 0.5
_FIRST = "id locus_tag sequence start end strand exons isoforms protein_length probability"


def write_gene_table(
    path: FilePath, genes: Sequence[Gene], support: Sequence[Mapping[str, float]]
) -> None:
    """`support` has each gene's shares, by column. One that a gene lacks is left empty."""
    columns = sorted({name for each in support for name in each} | {"support"})
    columns.sort(key=lambda name: name != "support")
    rows = (_row(gene, shares, columns) for gene, shares in zip(genes, support, strict=True))
    write_table(path, [*_FIRST.split(), *columns, "domains", "product", "flags"], rows)


def _row(gene: Gene, shares: Mapping[str, float], columns: Sequence[str]) -> list[str | float]:
    main, (start, end) = gene.main, gene.extent
    codons, spare = divmod(main.coding_bases - main.phase, 3)
    return [
        *(gene.id, locus_tag_of(gene), gene.seqid),
        *(start + 1, end, gene.strand, len(main.introns) + 1, len(gene.transcripts)),
        max(codons - (not main.partial3 and not spare), 0),  # A poly-A tail may complete the stop.
        *map(_share, [main.probability, *map(shares.get, columns)]),
        ",".join(stated_attribute(gene, "domains")),
        ",".join(stated_attribute(gene, "product")),
        ",".join(gene_flags(gene, shares.get("support"))),
    ]


def gene_flags(gene: Gene, support: float | None) -> list[str]:
    """What to know before trusting a coding gene. `support` is None without evidence."""
    main = gene.main
    holds = {
        "partial": main.partial5 or main.partial3,
        "one_exon": not main.introns,
        "low_probability": main.probability is not None and main.probability < LOW_PROBABILITY,
        "unsupported": support == 0,
        **dict.fromkeys(main.breaks, True),
        "pseudogene": gene.biotype == "pseudogene",
        "retrocopy": "processed" in gene.attributes.get("pseudogene", ()),
        "misfit": gene.flaw == MISFIT,
    }
    stated = ",".join(values_of(gene.attributes.get("flags", ()))).split(",")
    return list(dict.fromkeys(filter(None, [*filter(holds.get, holds), *stated])))


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.3f}"
