"""What the search for RNAs knows of a carried RNA, where its source is silent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from marlow.data.annotation import Gene, length_of, shared_bases
from marlow.formats.annotation.gff3_output import stated_attribute
from marlow.genes.lifting.source import ANTICODON, is_carried

#: The share of each one's bases that the two must have in common: tools differ at the ends.
_SAME = 0.9


def with_found_products(genes: Iterable[Gene], found: Iterable[Gene]) -> Iterator[Gene]:
    """A carried RNA that states no product takes that of the RNA that it replaces."""
    rivals = defaultdict(list)
    for each in found:
        rivals[each.seqid, each.strand, each.biotype].append(each.main)
    for gene in genes:
        main, own = gene.main, rivals.get((gene.seqid, gene.strand, gene.biotype), ())
        if own and not gene.rows and is_carried(gene) and not stated_attribute(gene, "product"):
            for rna in own:
                longer = max(length_of(rna.exons), length_of(main.exons))
                if shared_bases(rna.exons, main.exons) >= _SAME * longer:
                    tags = {k: x for k, x in rna.attributes.items() if k in ("product", ANTICODON)}
                    main = replace(main, attributes={**tags, **main.attributes})
                    gene = replace(gene, transcripts=(main, *gene.transcripts[1:]))
        yield gene
