"""How often the assembly lacks or adds a base, as the frameshifts in aligned proteins show."""

from collections.abc import Iterator, Mapping
from math import sqrt

import numpy as np

from marlow.data.annotation import between, length_of
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.evidence.marks import PROTEIN_CHAINS, Chain, Marks

#: Pseudogenes and faulty proteins give a finished assembly up to so many frameshifts for each base.
_BACKGROUND = 1 / 50_000
#: An assembly has errors if it passes that by so many standard errors.
_SURE = 1.0
#: An alignment of a smaller share of its protein may be of a fragment.
_MOST = 0.7
#: Nearer to the end of an exon, a frameshift may be a splice site that has moved. Most of those in
#: finished assemblies are, so such bases do not count at all.
_INSIDE = 30
#: Alignments with fewer introns may be retrocopies. They count only where most genes are such.
_SPLICED = 2


def indel_rate(marks: Mapping[str, Mapping[str, Marks]]) -> float:
    """For each coding base, in genes that show no decay. It is 0 unless it is surely too high."""
    rows = []
    for channels in marks.values():
        for chain in _best_alignments(channels.get(PROTEIN_CHAINS) or Marks.of()):
            gaps, traits = [end - start for start, end in between(chain.exons)], chain.traits
            is_whole = traits["last"] - traits["first"] >= _MOST * traits["length"]
            if is_whole and LONGEST_BREAK not in gaps:  # Indels make no stop codon.
                lengths = np.diff(chain.exons).ravel()
                inner = np.minimum(lengths[:-1], lengths[1:]) >= _INSIDE
                is_shift = np.less(gaps, LONGEST_BREAK)
                bases = (lengths - 2 * _INSIDE).clip(0).sum()
                rows.append((bases, np.sum(is_shift & inner), np.sum(~is_shift)))
    table = np.reshape(rows, (-1, 3))
    spliced = table[table[:, 2] >= _SPLICED]
    counted = spliced if 3 * spliced[:, 0].sum() > table[:, 0].sum() else table
    bases, shifts, _ = counted.sum(axis=0).tolist()
    return rate_if_rough(shifts, bases)


def rate_if_rough(shifts: float, bases: float, natural: float = 0) -> float:
    """0 unless there are surely more than a finished assembly has, and the `natural` ones."""
    expected = _BACKGROUND * bases + natural
    is_rough = bases and shifts > expected + _SURE * sqrt(expected + 1)
    return (shifts - natural) / bases if is_rough else 0.0


def kb_between(rate: float) -> str:
    return f"{float(f'{1e-3 / rate:.2g}'):g}"


def polishing_advice(rate: float, *, carried: bool = False) -> tuple[str, str]:
    """What was found, and what to do. `carried` genes cannot tell which genome is at fault."""
    return (
        f"The assembly has a frameshift in about every {kb_between(rate)} kb of its genes.",
        "Genes that cross one are flagged. Polish the assembly, and annotate it again."
        + " If the genes were carried from a rougher one, the errors may be that one's." * carried,
    )


def _best_alignments(proteins: Marks) -> Iterator[Chain]:
    """The alignments of one sequence that share no base with one that has more matches."""
    taken = bytearray(int(proteins.end.max(initial=0)))
    for chain in sorted(proteins.chains(), key=lambda c: -c.value * length_of(c.exons)):
        if not any(taken.count(1, *exon) for exon in chain.exons):
            for start, end in chain.exons:
                taken[start:end] = b"\1" * (end - start)
            yield chain
