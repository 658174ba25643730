"""Junctions judged against those around them, so that a library's depth and noise cancel out."""

import numpy as np
from numpy.typing import NDArray

from marlow.api import (
    TRANSCRIPT_EXONS,
    TRANSCRIPT_INTRONS,
    Segments,
    Site,
    Sites,
    Strand,
    Value,
)
from marlow_plugins.features.curves import curve
from marlow_plugins.features.evidence.support import among, depth, matching, own, summed_at

#: Junctions this near are taken to be of the same gene, and show how well it is expressed.
NEAR = 300
#: Aligners let a read run a few bases into an intron rather than split it.
OVERHANG = 8
#: Knots for how much rarer a junction is than the commonest around it, as a natural logarithm.
_RARITY = (0, 1, 2, 4, 6)
_DEPTH = (0, 1, 3, 5)
_BEYOND = 20, 100, 400


class Junctions:
    """Those of one strand that have splice motifs. `spanning` counts alignments at each base."""

    def __init__(self, strand: Strand, spanning: NDArray[np.float32]) -> None:
        self._strand = strand
        marks = own(strand, TRANSCRIPT_INTRONS)
        donors, acceptors = strand.signals(Site.DONOR), strand.signals(Site.ACCEPTOR)
        self._marks = marks = marks[among(marks.start, donors) & among(marks.end, acceptors)]
        around = np.stack([strand.clip(marks.start, -NEAR), strand.clip(marks.end, NEAR)], 1)
        commonest = np.maximum.reduceat(spanning, around.ravel())[::2] if len(marks) else 1
        self._share = np.minimum(marks.value / np.maximum(commonest, 1), 1)
        #: A single alignment can be the commonest, but says less than many.
        self._weight = self._share**2 * marks.value / (marks.value + 1)
        #: Introns past this length have no edge in the lattice, so their sites stand for them.
        self._long = marks.end - marks.start > strand.grammar.explicit_intron

    def at_sites(self, sites: Sites) -> dict[str, Value]:
        marks, at, donor = self._marks, sites.position, sites.kind == Site.DONOR
        ends = marks.start if donor else marks.end
        share = summed_at(ends, self._share, at)
        long_share = summed_at(ends, self._share * self._long, at)
        seen, long = share > 0, 2 * long_share > share
        rarity = -np.log(np.where(seen, share, 1))
        window = self._strand.clip(at, -NEAR), self._strand.clip(at, NEAR)
        nearby = sum(_summed(each, marks.value, *window) for each in (marks.start, marks.end)) / 2
        inside = at + OVERHANG if donor else at - OVERHANG - 1
        through = depth(self._strand, TRANSCRIPT_EXONS)[inside]
        support = summed_at(ends, marks.value, at)
        skipping = depth(self._strand, TRANSCRIPT_INTRONS)[at - 1 if donor else at]
        return {
            "seen": seen,
            "seen_long": long,
            **curve("seen_depth", np.log(np.maximum(support, 1)), _DEPTH),
            **curve("rare", rarity * ~long, _RARITY),
            **curve("rare_long", rarity * long, _RARITY),
            **curve("unseen", np.log1p(nearby) * ~seen, _DEPTH),
            "read_through": np.minimum(through, 1) * ~seen,
            **curve("unseen_through", np.log1p(through) * ~seen, _DEPTH),
            **curve("unseen_skipped", np.log1p(skipping) * ~seen, _DEPTH),
            "silent_intron": ~seen,
        }

    def at_ends(self, sites: Sites) -> dict[str, Value]:
        """A start or a stop inside a junction, or with one close by that the gene would lack."""
        marks, at, start = self._marks, sites.position, sites.kind == Site.START
        name = sites.kind.name.lower()
        skipping = depth(self._strand, TRANSCRIPT_INTRONS)[at if start else at - 1]
        values: dict[str, Value] = {**curve(f"{name}_in_junction", np.log1p(skipping), _DEPTH)}
        for reach in _BEYOND:
            far = self._strand.clip(at, -reach if start else reach)
            window = (marks.end, far, at + 1) if start else (marks.start, at, far)
            left = _summed(window[0], self._weight, *window[1:])
            values[f"{name}_junction_within_{reach}"] = np.minimum(left, 1)
        return values

    def at_introns(self, introns: Segments) -> dict[str, Value]:
        support = matching(self._marks, introns.start, introns.end)
        return {"intron_depth": np.tanh(np.log(np.maximum(support, 1)) / 3)}

    def in_exons(self, exons: Segments) -> dict[str, Value]:
        """The common junctions that leave or enter an exon between its ends."""
        marks, weight = self._marks, self._weight
        return {
            f"holds_{name}": np.minimum(_summed(ends, weight, exons.start + 1, exons.end), 2)
            for name, ends in (("donor", marks.start), ("acceptor", marks.end))
        }


def _summed(
    keys: NDArray[np.intp],
    values: NDArray[np.float32],
    start: NDArray[np.intp],
    end: NDArray[np.intp],
) -> NDArray[np.float64]:
    """The sum of the values whose key lies in each stretch."""
    order = np.argsort(keys, kind="stable")
    keys, before = keys[order], np.append(0, np.cumsum(values[order], dtype=np.float64))
    sums: NDArray[np.float64] = before[keys.searchsorted(end)] - before[keys.searchsorted(start)]
    return sums.round(6)
