"""What the decoder can be asked, and the candidates that follow from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, repeat
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Interval, between
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.errors import MarlowError
from marlow.genes.lattice.graph import (
    EXON,
    INTRON,
    REGIONS,
    ROLES,
    Candidates,
    Offered,
    find_candidates,
)
from marlow.genes.lattice.scoring import Fitted, Weights
from marlow.genes.lattice.states import (
    SEGMENT_BETWEEN,
    SIGNALS,
    Break,
    Edge,
    ExtraSite,
    Offer,
    Segment,
    Site,
    WholeGene,
)
from marlow.genes.lattice.strand import Chunk, Strand

_ENDS = {kind: ends for ends, kind in SEGMENT_BETWEEN.items() if set(ends) <= set(SIGNALS)}
#: By role, the bases beside a site that must be free: three of its exon, or one of its intron.
_BESIDE = np.array(
    [
        np.where(on_left, -1 - inward, inward)
        for strand, kind in ROLES
        for region in [EXON if EXON in REGIONS[kind] else INTRON]
        for on_left, inward in [(REGIONS[kind][strand] == region, np.arange(3) * (region == EXON))]
    ]
)


class Request(NamedTuple):
    """The best genes of a region. Positions count along the forward strand of its sequence."""

    seqid: str
    start: int
    end: int
    strands: str = "+-"
    #: No site or exon lies in these. An intron may cross them, and their bases count for nothing.
    barred: tuple[Interval, ...] = ()
    #: Extra sites and edges, breaks and whole genes, each with its strand.
    offers: tuple[tuple[str, Offer], ...] = ()

    @property
    def bases(self) -> int:
        return self.end - self.start

    def part(self, start: int, end: int) -> "Request":
        """The same for a stretch of the region."""
        offers = (
            each for each in self.offers if start <= each[1].span[0] and each[1].span[1] <= end
        )
        return self._replace(start=start, end=end, offers=tuple(offers))


def requested(
    chunk: Chunk, requests: Sequence[Request], features: Sequence[Fitted], weights: Weights
) -> Candidates:
    """The candidates for a request on each piece, with what the features offer."""
    offers = [
        [
            offer._replace(score=scale * offer.score)
            for feature, learned in features
            if (scale := weights.get(f"{feature.name}.offers", 1))
            for offer in feature.offers(strand, learned)
        ]
        for strand in chunk.strands
    ]
    forward = chunk.strands[0]
    free = np.zeros(len(chunk), np.bool_)
    for request, (start, end) in zip(requests, forward.pieces.tolist(), strict=True):
        shift = start - request.start
        free[start:end] = True
        for left, right in request.barred:
            free[max(left + shift, start) : max(min(right + shift, end), start)] = False
        for strand, offer in request.offers:
            offers[strand == "-"].append(_laid(offer, shift, len(chunk) if strand == "-" else 0))
    candidates = find_candidates(chunk)
    if any(offers):
        candidates = _with_offers(candidates, offers)
    if all(each.strands == "+-" and not each.barred for each in requests):
        return candidates
    at = candidates.forward_position
    wanted = np.array([[strand in each.strands for strand in "+-"] for each in requests])
    kept = wanted[forward.piece_at(at), candidates.role // len(Site)]
    # The barriers of an exon work by whole codons, so its two ends are looked at here.
    kept &= free[at[:, None] + _BESIDE[candidates.role]].all(axis=1)
    return replace(candidates.keep(candidates.phases & kept[:, None]), barred=np.flatnonzero(~free))


def _laid(offer: Offer, shift: int, mirror: int) -> Offer:
    """Along a strand of the chunk. The minus strand counts back from `mirror`."""
    if isinstance(offer, ExtraSite):
        return offer._replace(position=abs(mirror - offer.position - shift))
    spans = offer.exons if isinstance(offer, WholeGene) else [offer.span]
    ends = sorted(abs(mirror - x - shift) for x in chain(*spans))
    if isinstance(offer, WholeGene):
        return offer._replace(exons=tuple(zip(ends[::2], ends[1::2], strict=True)))
    return offer._replace(start=ends[0], end=ends[1])


def _with_offers(candidates: Candidates, offers: Sequence[Sequence[Offer]]) -> Candidates:
    chunk, sites = candidates.chunk, dict[int, float]()
    edges, genes = dict[tuple[int, ...], float](), dict[tuple[int, ...], float]()
    for number, strand in enumerate(chunk.strands):
        for offer in offers[number]:
            ends = _sites(offer, strand)
            keys = [(number * len(Site) + kind) * len(chunk) + at for kind, at in ends]
            for key in keys:
                sites[key] = sites.get(key, 0) + offer.score * isinstance(offer, ExtraSite)
            for phases in _phases(offer, strand):
                slots = tuple(3 * key + phase for key, phase in zip(keys, phases, strict=True))
                slots = slots[::-1] if number else slots
                if isinstance(offer, WholeGene):  # Two sources that show it do not double it.
                    genes[slots] = max(genes.get(slots, 0), offer.score)
                else:
                    edges[slots] = edges.get(slots, 0) + offer.score
    new = np.sort(list(sites))
    new = new[candidates.rows_of(new) < 0]
    offered = Offered(
        np.array(list(sites)),
        np.array(list(sites.values())),
        new,
        np.array(list(edges), np.intp).reshape(-1, 2),
        np.array(list(edges.values())),
        genes,
    )
    every = np.insert(candidates.keys, candidates.keys.searchsorted(new), new)
    role, position = np.divmod(every, len(chunk))
    return replace(Candidates.of(chunk, role.astype(np.uint8), position), offered=offered)


def _sites(offer: Offer, strand: Strand) -> list[tuple[Site, int]]:
    first, last = offer.span
    start, end = strand.pieces[strand.piece_at(np.array(first))]
    if start <= first and last <= end and np.isfinite(offer.score):
        match offer:
            case ExtraSite(kind) if kind in SIGNALS:
                return [(kind, first)]
            case Edge(kind) if kind in _ENDS and first < last:
                return list(zip(_ENDS[kind], offer.span, strict=True))
            case Break() if 0 < last - first <= LONGEST_BREAK:
                return list(zip(_ENDS[Segment.INTRON], offer.span, strict=True))
            case WholeGene(exons, score) if score > 0:
                kinds = Site.START, *_ENDS[Segment.INTRON] * (len(exons) - 1), Site.STOP
                return list(zip(kinds, chain(*exons), strict=True))
    raise MarlowError(f"{offer} is no site, segment or gene of one piece, with a proper score")


def _phases(offer: Offer, strand: Strand) -> Iterator[Sequence[int]]:
    """Those at its sites, in each way that it can be read."""
    if isinstance(offer, Break):
        yield 0, 0
    elif isinstance(offer, WholeGene):
        after = [bases % 3 for bases in accumulate(end - start for start, end in offer.exons)]
        # A long intron has no edge whose absence would show this.
        if not any(map(_joins_a_stop, repeat(strand), between(offer.exons), after)):
            yield [phase for both in zip([0, *after], after, strict=False) for phase in both]
    elif isinstance(edge := offer, Edge):
        for phase in range(3) if edge.phase is None else [edge.phase % 3]:
            if edge.kind != Segment.INTRON:
                yield phase, (phase + edge.end - edge.start) % 3
            elif not _joins_a_stop(strand, edge.span, phase):
                yield phase, phase


def _joins_a_stop(strand: Strand, intron: Interval, phase: int) -> bool:
    """Whether the codon that it parts is a stop codon."""
    start, end = intron
    split = *range(start - phase, start), *range(end, end + 3 - phase)
    return phase > 0 and "".join("ACGTN"[strand.bases[at]] for at in split) in strand.grammar.stops
