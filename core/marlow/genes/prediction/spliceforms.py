"""Which of the long alignments at a locus are transcripts, and not pieces of one or mishaps."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

from marlow.data.annotation import Interval, between
from marlow.evidence.marks import Marks

#: The attribute that says how many alignments a transcript rests on.
SUPPORT = "support"
#: A gene gets no more isoforms than this.
MOST_ISOFORMS = 6
#: Of reads: so many must have all of a transcript's introns, and so many must need it.
FEWEST_WHOLE, FEWEST_READS = 2, 3
#: Its least share of the reads that it competes with, after a standard error is taken off.
#: Unfinished splicing is common, so one that retains an intron needs more.
LEAST_SHARE, LEAST_SHARE_RETAINED = 0.05, 0.15
#: A form is a piece of a longer one, unless it is so many times as common.
_COMMONER = 10
#: Reads run so many bases into an intron without being spliced.
_OVERHANG = 10


class Spliceform(NamedTuple):
    """The alignments that have one set of introns."""

    #: In ascending order, with the usual ends.
    exons: tuple[Interval, ...]
    introns: frozenset[Interval]
    alignments: float = 0
    assembled: bool = False

    @classmethod
    def of(cls, exons: Sequence[Interval]) -> "Spliceform":
        return cls(tuple(exons), frozenset(between(exons)))

    @property
    def span(self) -> Interval:
        return self.exons[0][0], self.exons[-1][1]

    def agrees_with(self, other: "Spliceform") -> bool:
        """Whether they are spliced alike where they overlap."""
        left = max(self.exons[0][0], other.exons[0][0]) + _OVERHANG
        right = min(self.exons[-1][1], other.exons[-1][1]) - _OVERHANG
        return not any(start < right and left < end for start, end in self.introns ^ other.introns)

    def is_piece_of(self, other: "Spliceform") -> bool:
        return bool(self.introns) and self.introns <= other.introns and self.agrees_with(other)

    def retains(self, introns: Iterable[Interval]) -> bool:
        """Whether an exon holds both ends of one of these."""
        return any(a < start and end < b for start, end in introns for a, b in self.exons)


def spliceforms(chains: Marks) -> list[Spliceform]:
    """Those of one strand of a whole sequence, the commonest first. Files' counts add up."""
    forms: dict[object, Spliceform] = {}
    whole = () if chains.whole is None else chains.whole
    for chain in sorted(whole, key=lambda each: -each.value):
        exons, traits = list(chain.exons), chain.traits
        exons[0] = exons[0][0] + int(traits.get("left", 0)), exons[0][1]
        exons[-1] = exons[-1][0], exons[-1][1] - int(traits.get("right", 0))
        introns, assembled = frozenset(between(exons)), bool(traits.get("assembled"))
        form = Spliceform(tuple(exons), introns, chain.value, assembled)
        if same := forms.get(key := introns or form.exons):
            total = same.alignments + chain.value
            form = same._replace(alignments=total, assembled=assembled or same.assembled)
        forms[key] = form
    return sorted(forms.values(), key=lambda form: (-form.alignments, form.exons))


def whole_forms(forms: Sequence[Spliceform]) -> list[Spliceform]:
    """The spliced ones that are no piece of another, in the same order."""
    seen = [f for f in forms if f.introns and (f.assembled or f.alignments >= FEWEST_WHOLE)]
    return [
        form
        for form in seen
        if not any(
            form.is_piece_of(other) and form.alignments < _COMMONER * other.alignments
            for other in seen
            if other is not form
        )
    ]


def support_of(form: Spliceform, forms: Sequence[Spliceform], known: Sequence[Spliceform]) -> float:
    """The alignments that need it beside the `known` transcripts; 0 if they may be mishaps."""
    pieces = (each for each in forms if each.is_piece_of(form))
    own = sum(each.alignments for each in pieces if not any(map(each.is_piece_of, known)))
    retains = form.retains({intron for each in known for intron in each.introns} - form.introns)
    if form.assembled and not retains:  # Assemblers make a transcript of any unspliced reads.
        return own
    rivals = sum(each.alignments for each in forms if not each.agrees_with(form))
    least = (LEAST_SHARE_RETAINED if retains else LEAST_SHARE) * (own + rivals)
    return own if own >= FEWEST_READS and own - sqrt(own) >= least else 0
