"""Sharing out the places of a family's genes, so that not each is aligned to every one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from marlow.genes.lifting.seeds import Chain
from marlow.genes.matching.synteny import Pair, Place, merits

#: A gene is aligned to so many of its best chains in any case. Few have more.
ALWAYS = 12
#: Beyond those, a gene needs so many likely places to choose from, and a place so many genes.
_CHOICES = 4
#: Chains whose middle words lie in one such stretch are of one place. Most genes are longer.
_ONE_PLACE = 128


class Offer(NamedTuple):
    """What is kept of a chain: where it puts its gene, and which place that counts as."""

    pair: Pair
    spot: tuple[str, str, int]

    @classmethod
    def of(cls, gene: Place, chain: Chain, genome: Mapping[str, bytes]) -> "Offer":
        seqid, strand, _, target = chain.anchors
        start, end, length = int(target[0]), int(target[-1]), len(genome[seqid])
        span = (start, end) if strand == "+" else (length - end, length - start)
        spot = seqid, strand, int(target[len(target) // 2]) // _ONE_PLACE
        return cls(Pair(gene, Place(seqid, strand, span), chain.share), spot)


def further_chains(offers: Sequence[Sequence[Offer]]) -> dict[int, list[int]]:
    """By gene, the ranks of the chains after the first `ALWAYS` that are worth aligning.

    Seeds and neighbours foretell their merit. A place that no gene has yet may be a further copy.
    """
    every = [(row, rank) for row, own in enumerate(offers) for rank in range(len(own))]
    merit = merits([each.pair for own in offers for each in own])
    of_gene, of_spot = Counter[int](), Counter[object]()
    found: dict[int, list[int]] = {}
    for number in np.argsort(-merit, kind="stable").tolist():
        row, rank = every[number]
        counts = of_gene[row], of_spot[spot := offers[row][rank].spot]
        if max(counts) < _CHOICES or not min(counts):
            of_gene[row] += 1
            of_spot[spot] += 1
            if rank >= ALWAYS:
                found.setdefault(row, []).append(rank)
    return {row: sorted(ranks) for row, ranks in sorted(found.items())}
