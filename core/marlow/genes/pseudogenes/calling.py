"""Which genes are pseudogenes, and which are retrocopies that may work."""

from collections.abc import Iterable
from dataclasses import replace
from math import exp
from typing import NamedTuple

from marlow.data.annotation import Gene
from marlow.genes.pseudogenes.signs import Signs, Suspect

#: A logistic regression on broken genes, by scripts/fit_pseudogene_weights.py.
WEIGHTS = Signs(
    constant=-1.38, odds=-0.27, introns=-0.22, spliced=-0.48, unused=0.69, identity=-0.26
)
#: The least chance of a pseudogene. It is under a half because references list only some of
#: theirs, and because the other genes that score so high are seldom predicted exactly.
THRESHOLD = 0.25


class Call(NamedTuple):
    #: INSDC's kind of pseudogene. It is empty for a retrocopy that stays a gene.
    kind: str
    parent: str
    causes: list[str]


def chance(signs: Signs) -> float:
    """That a broken gene is a pseudogene."""
    return 1 / (1 + exp(-sum(w * sign for w, sign in zip(WEIGHTS, signs, strict=True))))


def calls_of(suspects: Iterable[Suspect], threshold: float = THRESHOLD) -> dict[str, Call]:
    """By the ID of each gene that is a pseudogene or a retrocopy."""
    by_gene: dict[str, list[Suspect]] = {}
    for each in suspects:
        by_gene.setdefault(each.gene.id, []).append(each)
    calls = {}
    for name, views in by_gene.items():
        retrocopies = [each for each in views if each.is_retrocopy]
        broken = [each for each in views if each.is_broken]
        decayed = [each for each in broken if chance(each.signs) >= threshold]
        if shown := [*retrocopies, *broken] if retrocopies else decayed:
            kind = "processed" * bool(broken) if retrocopies else _unless_processed(shown[0].gene)
            causes = list(dict.fromkeys(cause for each in shown for cause in each.causes))
            calls[name] = Call(kind, shown[0].parent, causes)
    return calls


def _unless_processed(gene: Gene) -> str:
    """Without introns, it may be a retrocopy that has lost its marks."""
    return "unprocessed" if len(gene.main.introns) > 1 else "unknown"


def as_called(gene: Gene, call: Call) -> Gene:
    """A pseudogene with its main isoform alone, or a gene with the flag `retrocopy`."""
    if call.kind:
        gene = replace(gene, transcripts=(gene.main,)).as_pseudogene(call.kind, call.parent)
        return replace(gene, attributes={**gene.attributes, "causes": call.causes})
    flags = [*gene.attributes.get("flags", ()), "retrocopy"]
    tags = {"flags": flags, "parent_gene": [call.parent] * bool(call.parent)}
    return replace(gene, attributes={**gene.attributes, **tags})
