"""Writing a table with a row for each gene."""

import csv
from collections.abc import Mapping, Sequence

from marlow.data.annotation import Gene
from marlow.formats.annotation.gff3_output import stated_attribute, values_of
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.files import FilePath, write_text
from marlow.formats.rows import spreadsheet_text

LOW_PROBABILITY = 0.5
_FIRST = "id locus_tag sequence start end strand exons isoforms protein_length probability"


def write_gene_table(
    path: FilePath, genes: Sequence[Gene], support: Sequence[Mapping[str, float]]
) -> None:
    """`support` has each gene's shares, by column. One that a gene lacks is left empty."""
    columns = sorted({name for each in support for name in each} | {"support"})
    columns.sort(key=lambda name: name != "support")
    with write_text(path) as stream:
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow([*_FIRST.split(), *map(_text, columns), "domains", "product", "flags"])
        for gene, shares in zip(genes, support, strict=True):
            main, (start, end) = gene.transcripts[0], gene.extent
            codons = (sum(b - a for a, b in main.cds) - main.phase) // 3
            table.writerow(
                [
                    *map(_text, (gene.id, locus_tag_of(gene), gene.seqid)),
                    *(start + 1, end, gene.strand, len(main.cds), len(gene.transcripts)),
                    max(codons - (not main.partial3), 0),
                    *map(_share, [main.probability, *map(shares.get, columns)]),
                    _text(",".join(stated_attribute(gene, "domains"))),
                    _text(",".join(stated_attribute(gene, "product"))),
                    _text(",".join(_flags(gene, shares.get("support")))),
                ]
            )


def _flags(gene: Gene, support: float | None) -> list[str]:
    main = gene.transcripts[0]
    holds = {
        "partial": main.partial5 or main.partial3,
        "one_exon": len(main.cds) == 1,
        "low_probability": main.probability is not None and main.probability < LOW_PROBABILITY,
        "unsupported": support == 0,
        "pseudogene": gene.biotype == "pseudogene",
    }
    stated = ",".join(values_of(gene.attributes.get("flags", ()))).split(",")
    return list(dict.fromkeys(filter(None, [*filter(holds.get, holds), *stated])))


def _text(text: str) -> str:
    return spreadsheet_text(text.strip())


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.3f}"
