"""Which genes are pseudogenes, and which are suspects that may work."""

from collections.abc import Iterable
from dataclasses import replace
from math import exp
from typing import NamedTuple

from marlow.data.annotation import Gene
from marlow.genes.pseudogenes.signs import Signs, Suspect

#: A logistic regression on broken genes, by scripts/fit_pseudogene_weights.py.
WEIGHTS = Signs(
    constant=2.41, weakest_exon=-3.24, agreement=0.4, spliced=-0.37, unused=1.54, length=-1.21
)
#: A gene goes only if it is more likely a pseudogene than not.
THRESHOLD = 0.5
#: Below this chance, a break is not worth a flag: it is mostly the fault of the parent.
_FLAGGED = 0.1


class Call(NamedTuple):
    #: INSDC's kind of pseudogene. It is empty for one that stays a gene.
    kind: str
    parent: str
    causes: list[str]

    @property
    def flag(self) -> str:
        """Of one that stays a gene."""
        return "retrocopy" if {"lost_introns", "poly_a_tail"} & {*self.causes} else "broken_copy"


def chance(signs: Signs) -> float:
    """That a broken gene is a pseudogene."""
    return 1 / (1 + exp(-sum(w * sign for w, sign in zip(WEIGHTS, signs, strict=True))))


def calls_of(suspects: Iterable[Suspect], threshold: float = THRESHOLD) -> dict[str, Call]:
    """By the ID of each gene that is a pseudogene or gets a flag."""
    return {
        each.gene.id: Call(_kind(each, threshold), each.parent, each.causes)
        for each in suspects
        if each.is_retrocopy or (each.is_broken and chance(each.signs) >= min(threshold, _FLAGGED))
    }


def _kind(suspect: Suspect, threshold: float) -> str:
    if suspect.is_retrocopy:
        return "processed" if suspect.is_broken else ""
    if chance(suspect.signs) < threshold:
        return ""
    # Without introns, it may be a retrocopy that has lost its marks.
    return "unprocessed" if len(suspect.gene.main.introns) > 1 else "unknown"


def as_called(gene: Gene, call: Call) -> Gene:
    """A pseudogene with its main isoform alone, or a gene with a flag."""
    if call.kind:
        gene = replace(gene, transcripts=(gene.main,)).as_pseudogene(call.kind, call.parent)
        return replace(gene, attributes={**gene.attributes, "causes": call.causes})
    flags = [*gene.attributes.get("flags", ()), call.flag]
    tags = {"flags": flags, "parent_gene": [call.parent] * bool(call.parent)}
    return replace(gene, attributes={**gene.attributes, **tags})
