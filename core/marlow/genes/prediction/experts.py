"""Letting a genome choose between a general model and the experts for some clades."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from operator import methodcaller

import numpy as np
from threadpoolctl import threadpool_limits

from marlow.checkpoints import checkpoints
from marlow.data.annotation import Gene
from marlow.errors import MarlowError
from marlow.genes.model.shipped import load_model, shipped_models
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.finding_code import found_code
from marlow.genes.prediction.laps import laps
from marlow.parallel import ordered_map

#: The models race over a sample, and one drops out once it trails by so many standard errors.
_BEHIND = 2.5
#: Nearer than this is a tie. The one with more exons wins it, as outside its clade an expert is
#: too sure of the little that it sees.
_TIED = 0.75

log = logging.getLogger(__name__)


def expected_right(genes: Iterable[Gene]) -> float:
    """The geometric mean of how many genes, and how many exons, a model expects to have right.

    By genes alone, one that sees no introns would be sure of every open frame.
    """
    main = [gene.main for gene in genes]
    exons = sum(sum(each.exon_probabilities) for each in main)
    return float(np.sqrt(exons * sum(each.probability or 0 for each in main)))


@checkpoints()
def fitted_to(
    genome: Mapping[str, bytes], model: Model, threads: int | None = None, *, quietly: bool = False
) -> Model:
    """The model, or that of its experts which the genome chooses, under the genome's code."""
    model = model.with_genetic_code(found_code(genome, model, threads, quietly=quietly))
    return as_expert(model, best_expert(genome, model, threads, quietly=quietly))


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


def best_expert(
    genome: Mapping[str, bytes], model: Model, threads: int | None, *, quietly: bool = False
) -> str:
    """The name of the one that expects the most right genes; empty if the model itself does."""
    names = ("", *model.experts)
    # A bonus would give its expert more genes to expect something of.
    models = {name: replace(as_expert(model, name), gene_bonus=0) for name in names}
    racing = {name: Decoder(genome, each, None, 1) for name, each in models.items()}
    found: dict[str, dict[object, float]] = {name: {} for name in racing}
    exons = dict.fromkeys(racing, 0.0)
    best = ""
    for lap in laps(genome) if model.experts else ():
        if len(racing) == 1:
            break
        # A lap is one job, so it is the models that go side by side.
        with threadpool_limits(1):
            parses = list(ordered_map(methodcaller("sampled", lap), racing.values(), threads))
        for name, genes in zip(racing, parses, strict=True):
            found[name] |= by_gene(genes)
            exons[name] += sum(sum(gene.main.exon_probabilities) for gene in genes)
        best = max(racing, key=lambda name: sum(found[name].values()))
        racing = {
            n: each for n, each in racing.items() if not trails(found[n], found[best], _BEHIND)
        }
    tied = (name for name in racing if not trails(found[name], found[best]))
    if (name := max(tied, key=exons.__getitem__)) and not quietly:
        log.info("Of the shipped models, '%s' knows this genome best", name)
    return name


def by_gene(genes: Iterable[Gene]) -> dict[object, float]:
    """Each one's `expected_right`, by its stop codon, which two models' versions mostly share."""
    return {(g.seqid, g.strand, g.span[g.strand == "+"]): expected_right([g]) for g in genes}


def trails(own: dict[object, float], best: dict[object, float], errors: float = _TIED) -> bool:
    """Whether one model's genes are behind another's by so many standard errors."""
    gaps = np.array([best.get(gene, 0) - own.get(gene, 0) for gene in {**own, **best}])
    return bool(gaps.sum() > errors * np.linalg.norm(gaps))
