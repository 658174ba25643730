"""Writing a table with a row for each gene."""

from collections.abc import Mapping, Sequence

from marlow.data.annotation import Gene
from marlow.formats.annotation.gff3_output import stated_attribute, values_of
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.files import FilePath
from marlow.formats.tables import write_table

LOW_PROBABILITY = 0.5
_FIRST = "id locus_tag sequence start end strand exons isoforms protein_length probability"
_LAST = "domains product symbol go_terms ec_numbers flags"
_SYMBOL_TAGS = "gene", "gene_name", "symbol", "gene_symbol"


def write_gene_table(
    path: FilePath, genes: Sequence[Gene], support: Sequence[Mapping[str, float]]
) -> None:
    """`support` has each gene's shares, by column. One that a gene lacks is left empty."""
    columns = sorted({name for each in support for name in each} | {"support"})
    columns.sort(key=lambda name: name != "support")
    rows = (_row(gene, shares, columns) for gene, shares in zip(genes, support, strict=True))
    write_table(path, [*_FIRST.split(), *columns, *_LAST.split()], rows)


def symbol_of(gene: Gene) -> str:
    """A `Name` that only repeats an identifier is none."""
    stated = (value for tag in _SYMBOL_TAGS for value in stated_attribute(gene, tag))
    names = (x for x in values_of(gene.attributes.get("Name", ())) if x not in gene.id)
    return next(stated, "") or next((x for x in names if x != locus_tag_of(gene)), "")


def ec_numbers_of(gene: Gene) -> list[str]:
    return _of_both(gene, "ec_number", "EC_number")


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
        symbol_of(gene),
        ",".join(x for x in _of_both(gene, "Ontology_term", "Dbxref") if x.startswith("GO:")),
        ",".join(ec_numbers_of(gene)),
        ",".join(gene_flags(gene, shares.get("support"))),
    ]


def _of_both(gene: Gene, *tags: str) -> list[str]:
    """The values of the gene and of its main isoform, each once."""
    holders = gene.attributes, gene.main.attributes
    return list(
        dict.fromkeys(x for h in holders for tag in tags for x in values_of(h.get(tag, ())))
    )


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
        "misfit": gene.misfit,
    }
    stated = ",".join(values_of(gene.attributes.get("flags", ()))).split(",")
    return list(dict.fromkeys(filter(None, [*filter(holds.get, holds), *stated])))


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.3f}"
