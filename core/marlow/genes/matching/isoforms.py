"""Which isoform of a gene became which of its successor."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from marlow.data.annotation import Gene, Interval, Transcript, between
from marlow.genes.matching.marks import LIFTED_FROM


class _Form(NamedTuple):
    bases: bytes
    shape: tuple[int, ...]
    #: The lengths of its exons and introns, UTRs included.
    whole: tuple[int, ...]


def lengths_of(pieces: Sequence[Interval], strand: str) -> tuple[int, ...]:
    """From 5' to 3'."""
    return tuple([end - start for start, end in pieces[:: -1 if strand == "-" else 1]])


def shape_of(isoform: Transcript, strand: str) -> tuple[int, ...]:
    """The lengths of the pieces of its CDS, or else of its exons."""
    return lengths_of(isoform.cds or isoform.exons, strand)


def paired_isoforms(
    old: Gene, theirs: Sequence[bytes], new: Gene, ours: Sequence[bytes]
) -> dict[int, int]:
    """The old row of each new isoform that has one, from the genes and their coding sequences.

    The likest two are paired, and any others that differ in the length of one exon at most.
    """
    if len(old.transcripts) == len(new.transcripts) == 1 or old.transcripts == new.transcripts:
        return {row: row for row in range(len(old.transcripts))}
    origins = [[*each.attributes.get(LIFTED_FROM, ())] for each in new.transcripts]
    offers = []
    for (a, one), (b, other) in product(
        enumerate(_forms(old, theirs)), enumerate(_forms(new, ours))
    ):
        was, now = old.transcripts[a], new.transcripts[b]
        is_stated = origins[b] == [was.id]
        is_same = bool(one.bases) and one.bases == other.bases
        differing = _differing(one.shape, other.shape)
        is_close = len(one.shape) == len(other.shape) and differing <= 1
        offers.append(
            (
                not (is_stated or is_same or is_close),
                (not is_stated, bool(was.cds) != bool(now.cds), not is_same, differing),
                (_differing(one.whole, other.whole), abs(sum(one.whole) - sum(other.whole))),
                (was.id != now.id, a, b),
            )
        )
    pairs: dict[int, int] = {}
    for is_far, *_, (_, a, b) in sorted(offers):
        if b not in pairs and a not in pairs.values() and not (is_far and pairs):
            pairs[b] = a
    return pairs


def _forms(gene: Gene, sequences: Sequence[bytes]) -> list[_Form]:
    return [
        _Form(
            bases,
            shape_of(t, gene.strand),
            lengths_of(sorted([*exons, *between(exons)]), gene.strand),
        )
        for t, bases in zip(gene.transcripts, sequences, strict=True)
        for exons in [t.exons]
    ]


def _differing(one: tuple[int, ...], other: tuple[int, ...]) -> int:
    """How many lengths one has that the other lacks."""
    return 0 if one == other else max(len({*one} - {*other}), len({*other} - {*one}), 1)
