"""Letting a genome choose between a general model and the experts for some clades."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.sequences import Record
from marlow.errors import MarlowError
from marlow.genes.model.shipped import load_model, shipped_models
from marlow.genes.model.trained import Model
from marlow.genes.prediction.first_sample import sampled
from marlow.genes.prediction.windows import find_genes
from marlow.parallel import bundled
from marlow.progress import silently

#: The models race over the sample, this much of it at a time.
_LAP = 140_000
#: One drops out once it trails by so many standard errors.
_BEHIND = 2.5

log = logging.getLogger(__name__)


def expected_right(genes: Iterable[Gene]) -> float:
    """The geometric mean of how many genes, and how many exons, a model expects to have right.

    By genes alone, one that sees no introns would be sure of every open frame.
    """
    main = [gene.main for gene in genes]
    exons = sum(sum(each.exon_probabilities) for each in main)
    return float(np.sqrt(exons * sum(each.probability or 0 for each in main)))


def with_expert(
    model: Model, records: Iterable[Record], threads: int | None = None
) -> tuple[Model, Iterator[Record]]:
    """The model, or that of its experts which the genome chooses; and the records again."""
    if not model.experts:
        return model, iter(records)
    sample, records = sampled(records)
    return as_expert(model, best_expert(model, sample, threads)), records


def as_expert(model: Model, name: str) -> Model:
    """One of its experts, under its genetic code. Without a name, the model itself."""
    if not name:
        return replace(model, experts=())
    if name not in shipped_models():
        raise MarlowError(
            f"the model names an expert that this version of Marlow lacks: {name!r:.40}"
        )
    expert = load_model(name)
    return expert if model.any_code else expert.with_genetic_code(model.genetic_code)


def best_expert(model: Model, sample: Sequence[Record], threads: int | None) -> str:
    """The name of the one that expects the most right genes; empty if the model itself does."""
    racing = {name: as_expert(model, name) for name in ("", *model.experts)}
    found: dict[str, dict[object, float]] = {name: {} for name in racing}
    for lap in bundled(sample, lambda each: len(each.letters), _LAP):
        if len(racing) == 1:
            break
        for name, each in racing.items():
            with silently():
                genes = [g for _, some in find_genes(lap, each, threads=threads) for g in some]
            found[name] |= {_end(gene): expected_right([gene]) for gene in genes}
        best = max(racing, key=lambda name: sum(found[name].values()))
        racing = {n: each for n, each in racing.items() if not _trails(found[n], found[best])}
    name = max(racing, key=lambda name: sum(found[name].values()))
    if name:
        log.info("Of the shipped models, '%s' knows this genome best", name)
    return name


def _end(gene: Gene) -> object:
    """Two models' versions of one gene mostly share its stop codon."""
    return gene.seqid, gene.strand, gene.span[gene.strand == "+"]


def _trails(own: dict[object, float], best: dict[object, float]) -> bool:
    gaps = np.array([best.get(gene, 0) - own.get(gene, 0) for gene in {**own, **best}])
    return bool(gaps.sum() > _BEHIND * np.linalg.norm(gaps))
