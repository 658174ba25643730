"""An annotation as a table of pyranges."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from marlow.data.annotation import Annotation, Attributes, Gene, Interval
from marlow.data.intervals import ranges
from marlow.formats.annotation.gff3_output import transcript_tags, values_of

_COLUMNS = "Chromosome Start End Strand Feature gene_id transcript_id biotype probability"


def gene_ranges(genes: Annotation) -> Any:
    """Each attribute is a column too, whose values are joined by commas."""
    rows: list[tuple[Any, ...]] = []
    stated: dict[str, dict[int, str]] = {}
    for gene in genes:
        for kind, name, span, probability, attributes in _features(gene):
            for tag, values in attributes.items():
                stated.setdefault(tag, {})[len(rows)] = ",".join(values_of(values))
            rows.append(
                (gene.seqid, *span, gene.strand, kind, gene.id, name, gene.biotype, probability)
            )
    columns: dict[str, Any] = {
        name: [row[number] for row in rows] for number, name in enumerate(_COLUMNS.split())
    }
    columns["probability"] = np.array(columns["probability"], float)
    for tag, texts in stated.items():
        while tag in columns:
            tag += "_attribute"
        columns[tag] = np.full(len(rows), None, object)
        columns[tag][list(texts)] = list(texts.values())
    return ranges(columns)


def _features(gene: Gene) -> Iterator[tuple[str, str, Interval, float | None, Attributes]]:
    """With the probabilities that their rows of GFF3 have."""
    known = (each.probability for each in gene.transcripts if each.probability is not None)
    yield "gene", "", gene.extent, max(known, default=None), gene.attributes
    for each in gene.transcripts:
        tags = transcript_tags(each, gene.strand)
        yield gene.type_of(each), each.id, each.extent, each.probability, tags
        scores = each.exon_scores
        kinds = "exon", "CDS", "five_prime_UTR", "three_prime_UTR"
        for kind, spans in zip(kinds, (each.exons, each.cds, *each.utrs(gene.strand)), strict=True):
            yield from ((kind, each.id, span, scores.get(span), {}) for span in spans)
