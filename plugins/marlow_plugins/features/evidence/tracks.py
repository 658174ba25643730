"""Any intervals that the user names: repeats, another predictor's genes, a bedGraph."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

import numpy as np

from marlow.api import (
    CODING,
    SIGNALS,
    TRACK,
    Example,
    Feature,
    Kind,
    Label,
    Learned,
    Lookup,
    Marks,
    Sites,
    Strand,
    Track,
    Values,
)
from marlow_plugins.features.evidence.support import codon_positions, summed_at

#: Weights of tracks are per this many bases.
_BASES = 100


class Tracks(Feature):
    """For each track: its value under exons and introns, its frame, and its ends at sites.

    Values count by their logarithm, so that a track of read depths is not ruled by its peaks.
    """

    name: ClassVar[str] = "tracks"
    needs: ClassVar[Kind] = "tracks"

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        names = {name for each in examples for name, marks in _named(each.strand) if len(marks)}
        return {"names": np.array(sorted(names), np.str_)}

    def sources(self, learned: Learned) -> Sequence[str]:
        return list(map(str, learned["names"]))

    def tracks(self, strand: Strand, learned: Learned) -> Iterable[Track]:
        for name, marks in _named(strand):
            for side, rows in (("", marks.strand >= 0), ("_opposite", marks.strand < 0)):
                if rows.any():
                    total = marks[rows].depth(len(strand))
                    values = np.sign(total) * np.log2(1 + np.abs(total)) / _BASES
                    yield from (Track(f"{name}.exon{side}", label, values) for label in CODING)
                    yield Track(f"{name}.intron{side}", Label.INTRON, values)
            bits = codon_positions(marks[marks.strand > 0], len(strand))
            for label in CODING:
                yield Track(
                    f"{name}.frame", label, Lookup((np.arange(8) >> label & 1) / _BASES, bits)
                )

    def sites(self, strand: Strand, sites: Sites, learned: Learned) -> Values:
        values = {}
        for name, marks in _named(strand) if sites.kind in SIGNALS else ():
            own = marks[marks.strand >= 0]
            ends = own.start if sites.kind.opens_exon else own.end
            found = summed_at(ends, np.ones_like(own.value), sites.position)
            values[f"{name}.{sites.kind.name.lower()}"] = found > 0
        return values

    def initial_weight(self, name: str) -> float:
        return 0.0


def _named(strand: Strand) -> Iterator[tuple[str, Marks]]:
    for channel, marks in sorted(strand.evidence.marks.items()):
        if channel.startswith(TRACK):
            yield channel.removeprefix(TRACK), marks
