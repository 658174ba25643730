"""Genes that the first pass broke, because it took a gene in one of their introns instead.

Each junction that leaps over a gene is parsed again with its middle barred.
"""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

import numpy as np

from marlow.data.annotation import Gene, Interval, joined, shared_bases
from marlow.evidence.marks import Marks
from marlow.genes.lattice.request import Request
from marlow.genes.lattice.states import Edge, Segment
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.junctions import FEWEST_ALIGNMENTS, counts_of
from marlow.progress import silently

LONGEST_INTRON = 100_000
#: A leap's least support, as a share of that of its gene's median intron.
LEAST_SHARE = 0.15
#: A host's least probability. It can be low, as its introns must all be supported.
LIKELY = 0.2
#: The bases left free inside each end of a leap, and those parsed beyond it.
KEPT, AROUND = 150, 5000


def with_hosts(
    decoder: Decoder, genes: Mapping[str, Sequence[Gene]], junctions: Mapping[str, Marks]
) -> dict[str, list[Gene]]:
    """`genes` with hosts in place of their pieces, by each sequence that has `junctions`."""
    found = {seqid: list(genes[seqid]) for seqid in junctions}
    for strand, sense in ("+", 1), ("-", -1):
        requests = [
            request
            for seqid, marks in junctions.items()
            for request in _loci(found[seqid], marks[marks.strand == sense], strand, decoder)
        ]
        with silently():
            parses = decoder.genes(requests)
        for request, some in zip(requests, parses, strict=True):
            for host in some:
                if _is_believed(host, request, junctions[host.seqid]):
                    others = [gene for gene in found[host.seqid] if not _yields(gene, host)]
                    found[host.seqid] = [*others, host]
    return found


def _loci(
    genes: Sequence[Gene], junctions: Marks, strand: str, decoder: Decoder
) -> Iterator[Request]:
    if not genes or not (leaps := _leaps(genes, junctions)):
        return
    own = Marks.of(*np.reshape([g.span for g in genes if g.strand == strand], (-1, 2)).T)
    seqid, spans = genes[0].seqid, []
    for start, end in leaps:
        near = own[(own.end > start - AROUND) & (own.start < end + AROUND)]
        left, right = int(near.start.min(initial=start)), int(near.end.max(initial=end))
        spans.append((max(left - AROUND, 0), min(right + AROUND, decoder.genome.length(seqid))))
    for span in joined(spans):
        inside = [leap for leap in leaps if span[0] <= leap[0] < span[1]]
        barred = tuple((start + KEPT, end - KEPT) for start, end in inside)
        offers = tuple((strand, Edge(Segment.INTRON, *leap)) for leap in inside)
        yield Request(seqid, *span, strand, barred, offers)


def _leaps(genes: Sequence[Gene], junctions: Marks) -> list[Interval]:
    """Junctions over a whole gene that are the commonest at both their ends. None overlap."""
    starts, ends = np.array(sorted(gene.span for gene in genes)).T
    first_end = np.append(np.minimum.accumulate(ends[::-1])[::-1], np.iinfo(np.intp).max)
    length = junctions.end - junctions.start
    wanted = first_end[starts.searchsorted(junctions.start)] <= junctions.end
    wanted &= (length > 2 * KEPT) & (length <= LONGEST_INTRON)
    for sites in junctions.start, junctions.end:
        distinct, site = np.unique(sites, return_inverse=True)
        commonest = np.full(len(distinct), FEWEST_ALIGNMENTS, np.float32)
        np.maximum.at(commonest, site, junctions.value)
        wanted &= junctions.value >= commonest[site]
    used = {intron for gene in genes for intron in gene.main.introns}
    counts, leaps = counts_of(junctions[wanted]), list[Interval]()
    for start, end in sorted(counts.keys() - used, key=lambda each: (-counts[each], each)):
        if all(end <= left or right <= start for left, right in leaps):
            leaps.append((start, end))
    return sorted(leaps)


def _is_believed(host: Gene, request: Request, junctions: Marks) -> bool:
    [transcript] = host.transcripts
    leaps = set(transcript.introns).intersection(leap.span for _, leap in request.offers)
    if not leaps or transcript.partial5 or transcript.partial3:
        return False
    counts = counts_of(junctions.within(*host.span).shifted(host.span[0]))
    support = [counts.get(intron, 0) for intron in transcript.introns]
    common = min(counts[leap] for leap in leaps) >= LEAST_SHARE * median(support)
    return common and min(support) > 0 and (transcript.probability or 0) >= LIKELY


def _yields(gene: Gene, host: Gene) -> bool:
    """Whether it shares a coding base with the host."""
    near = gene.span[0] < host.span[1] and host.span[0] < gene.span[1]
    return near and gene.strand == host.strand and shared_bases(gene.main.cds, host.main.cds) > 0
