"""Finding the coding sequence of an isoform that has lost a site or its frame.

What is left of it votes as another tool's gene would, and the model settles the rest.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Gene, Transcript, shared_bases
from marlow.data.stretches import Footprint
from marlow.evidence import marks as channels
from marlow.evidence.marks import Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Vetting
from marlow.genes.lattice.request import Request
from marlow.genes.lattice.states import Break, Edge, Offer, Segment, Site
from marlow.genes.lifting.projection import Guide
from marlow.genes.model.trained import Model
from marlow.genes.prediction.breaks import ALIGNED
from marlow.genes.prediction.decoder import Decoder
from marlow.progress import silently

#: The source's votes count so many times those of another tool. Between species of Aspergillus,
#: more gave fewer genes that their own annotations have, and less gave shorter proteins.
TRUST = 4.0
#: An end that is lost is sought this far away, and twice as far as the gene has become shorter.
_REACH = 1000


class Damaged(NamedTuple):
    seqid: str
    strand: str
    guide: Guide
    #: From the first coding base to the last, in the source.
    length: int


def mended(
    damaged: Sequence[Damaged],
    neighbours: Footprint,
    genome: Mapping[str, bytes],
    model: Model,
    evidence: GenomeEvidence,
    threads: int | None,
    rate: float = 0,
) -> dict[Damaged, Transcript]:
    """The CDS of those that still have one. None reaches into the `neighbours` on either side.

    `rate` is the assembly's indels for each base.
    """
    found: dict[Damaged, Transcript] = {}
    for batch in _apart(damaged):
        decoder = Decoder(genome, model, _with_votes(evidence, batch), threads)
        requests = [_request(each, neighbours, decoder, rate) for each in batch]
        with silently():
            parses = decoder.genes(requests)
        for each, genes in zip(batch, parses, strict=True):
            if shared := [(_agreement(gene, each.guide), -n) for n, gene in enumerate(genes)]:
                bases, n = max(shared)
                found |= {each: genes[-n].main} if bases else {}
    return found


def _agreement(gene: Gene, guide: Guide) -> int:
    return shared_bases(gene.main.cds, [block[:2] for block in guide.blocks])


def _apart(damaged: Sequence[Damaged]) -> list[list[Damaged]]:
    """In batches within which none overlap, so that each hears only its own votes."""
    batches: list[list[Damaged]] = []
    reached: dict[tuple[int, str, str], int] = {}
    for each in sorted(dict.fromkeys(damaged), key=lambda each: (each.seqid, each.guide.span)):
        (start, end), where = each.guide.span, (each.seqid, each.strand)
        n = next(n for n in range(len(batches) + 1) if reached.get((n, *where), 0) <= start)
        batches += [[]] * (n == len(batches))
        batches[n].append(each)
        reached[n, *where] = end
    return batches


def _request(damaged: Damaged, neighbours: Footprint, decoder: Decoder, rate: float) -> Request:
    seqid, strand, guide, length = damaged
    (start, end), kinds = guide.span, {kind for kind, _ in guide.sites}
    far = _REACH + 2 * max(length - (end - start), 0)
    ends = (Site.START, Site.STOP)[:: 1 if strand == "+" else -1]
    left, right = (_REACH // 10 if kind in kinds else far for kind in ends)
    whole = decoder.whole(seqid)
    before = neighbours.gaps(seqid, max(start - left, 0), start)
    after = neighbours.gaps(seqid, end, min(end + right, whole.end))
    start = before[-1][0] if before and before[-1][1] == start else start
    end = after[0][1] if after and after[0][0] == end else end
    # An intron of the source needs no usual motif.
    offers: list[Offer] = [Edge(Segment.INTRON, *intron) for intron in sorted(set(guide.introns))]
    if rate:
        offers += [Break(*gap, ALIGNED + log(rate)) for gap in guide.shifts]
    whole = whole._replace(strands=strand, offers=tuple((strand, offer) for offer in offers))
    return decoder.within(whole, start, end)


def _with_votes(evidence: GenomeEvidence, batch: Sequence[Damaged]) -> GenomeEvidence:
    """In place of those of any other tool."""
    rows = defaultdict[tuple[str, str], list[tuple[int, ...]]](list)
    for seqid, strand, guide, _ in batch:
        sign = 1 if strand == "+" else -1
        for channel, start, end, phase in _votes(guide, sign):
            rows[seqid, channel].append((start, end, sign, 1, phase))
    marks = {
        seqid: {name: each for name, each in own.items() if not name.startswith("genes.")}
        for seqid, own in evidence.marks.items()
    }
    for (seqid, channel), own in rows.items():
        marks.setdefault(seqid, {})[channel] = Marks.of(*np.transpose(own))
    vetting = evidence.vetting or Vetting((), {}, {})
    vetting = replace(vetting, trust={**vetting.trust, "genes": TRUST})
    return replace(evidence, kinds=evidence.kinds | {"genes"}, marks=marks, vetting=vetting)


def _votes(guide: Guide, sign: int) -> Iterator[tuple[str, int, int, int]]:
    for start, end, phase in guide.blocks:
        yield channels.GENE_EXONS, start, end, phase
        yield channels.GENE_SCOPE, start, end, 0
    for intron in guide.introns:
        yield channels.GENE_SCOPE, *intron, 0
    for kind, at in guide.sites:
        # A site is one end of a mark. The other is a base away, where no such site can be.
        onward = sign if kind in (Site.START, Site.DONOR) else -sign
        channel = {Site.START: channels.GENE_STARTS, Site.STOP: channels.GENE_STOPS}.get(Site(kind))
        yield channel or channels.GENE_INTRONS, min(at, at + onward), max(at, at + onward), 0
        yield channels.GENE_SCOPE, at - 1, at + 1, 0
