"""How much of a gene the evidence shows."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from marlow.data.annotation import Gene
from marlow.evidence.informants import DELETED
from marlow.evidence.marks import GENE_EXONS, GENE_INTRONS, SPLICED, TRACK, Marks
from marlow.evidence.sources import GenomeEvidence

#: The sources that speak of genes as such. A track may be anything, and much else is conserved.
SUPPORTING = SPLICED | {"genes": (GENE_EXONS, GENE_INTRONS)}


def support_shares(genes: Sequence[Gene], evidence: GenomeEvidence) -> list[dict[str, float]]:
    """For each gene: `SOURCE_bases`, `SOURCE_introns`, and the best source's mean as `support`."""
    tracks, found = sorted(evidence.sources("tracks")), []
    unaligned = {f"aligned_{name}_bases": 0.0 for name in evidence.sources("alignments")}
    for gene in genes:
        main, shares = gene.main, dict(unaligned)
        for source, covered, matched in gene_support(gene, evidence, tracks):
            own = {"bases": covered / main.coding_bases}
            if source in SUPPORTING:
                own |= {"introns": matched / len(main.introns)} if main.introns else {}
                shares["support"] = max(shares.get("support", 0), fmean(own.values()))
            shares |= {f"{source.replace(' ', '_', 1)}_{part}": own[part] for part in own}
        found.append(shares)
    return found


def gene_support(
    gene: Gene, evidence: GenomeEvidence, tracks: Sequence[str]
) -> Iterator[tuple[str, int, int]]:
    """Each source, with how many of the gene's coding bases it covers and introns it has."""
    if not evidence.kinds:
        return
    (start, end), main = gene.span, gene.main
    local = evidence.local(gene.seqid, start, end)
    coding = Marks.of(*np.transpose(main.cds) - start).depth(end - start) > 0

    def marks(channel: str) -> Marks:
        found = local.marks.get(channel) or Marks.of()
        return found[found.strand != (-1 if gene.strand == "+" else 1)]

    def covered(channel: str) -> int:
        return int(np.count_nonzero(marks(channel).depth(end - start)[coding]))

    for kind, (exons, introns) in SUPPORTING.items():
        if kind in evidence.kinds:
            junctions = marks(introns).shifted(start)
            known = set(zip(junctions.start.tolist(), junctions.end.tolist(), strict=True))
            yield kind, covered(exons), len(known.intersection(main.introns))
    for name in tracks:
        yield f"track {name}", covered(TRACK + name), 0
    if rows := local.informants:
        for species, bases in zip(rows.species, rows.bases, strict=True):
            yield f"aligned {species}", int(np.count_nonzero(bases[coding] < DELETED)), 0
