"""How often the assembly lacks or adds a base, as the frameshifts in aligned proteins show."""

from collections.abc import Iterator, Mapping
from math import sqrt

import numpy as np

from marlow.data.annotation import between
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.evidence.marks import PROTEIN_CHAINS, Chain, Marks

#: A gene that decays gains at most so many frameshifts for each stop codon. Errors are all indels.
_SHIFTS_PER_STOP = 1.5
#: The frameshifts that decay does not explain must pass this many standard errors.
_SURE = 2.0
#: Alignments with fewer introns may be retrocopies. They count only where most genes are such.
_SPLICED = 2


def indel_rate(marks: Mapping[str, Mapping[str, Marks]]) -> float:
    """For each coding base. It is 0 unless pseudogenes and misalignments cannot explain them."""
    rows = [
        (
            sum(end - start for start, end in chain.exons),
            sum(gap < LONGEST_BREAK for gap in gaps),
            gaps.count(LONGEST_BREAK),
            sum(gap > LONGEST_BREAK for gap in gaps),
        )
        for channels in marks.values()
        for chain in best_chains(channels.get(PROTEIN_CHAINS) or Marks.of())
        for gaps in [[end - start for start, end in between(chain.exons)]]
    ]
    table = np.reshape(rows, (-1, 4))
    spliced = table[table[:, 3] >= _SPLICED]
    counted = spliced if 3 * spliced[:, 0].sum() > table[:, 0].sum() else table
    bases, shifts, stops, _ = counted.sum(axis=0).tolist()
    excess = shifts - _SHIFTS_PER_STOP * stops
    sure = excess > _SURE * sqrt(shifts + _SHIFTS_PER_STOP**2 * (stops + 1))
    return float(excess / bases) if sure else 0.0


def polishing_advice(rate: float) -> tuple[str, str]:
    """What was found, and what to do."""
    return (
        f"The assembly has a frameshift in about every {1e-3 / rate:,.0f} kb of its genes.",
        "Genes that cross one are flagged. Polish the assembly, and annotate it again.",
    )


def best_chains(proteins: Marks) -> Iterator[Chain]:
    """The alignments of one sequence that share no base with one that has more matches."""
    taken = bytearray(int(proteins.end.max(initial=0)))
    for chain in sorted(proteins.chains(), key=lambda c: -c.value * sum(b - a for a, b in c.exons)):
        if not any(taken.count(1, *exon) for exon in chain.exons):
            for start, end in chain.exons:
                taken[start:end] = b"\1" * (end - start)
            yield chain
