"""Whether a shipped model knows a genome's species better than a few genes can teach it."""

import logging
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.sequences import Record
from marlow.genes.model.shipped import load_model, shipped_models
from marlow.genes.model.trained import Model
from marlow.genes.prediction.windows import find_genes

#: By the number of self-trained genes: the share of the spliced ones that a model must find
#: exactly. From more genes, self-training is always the better.
AGREEMENT = {100: 0.55, 600: 0.7, 1000: 0.8}
FEWEST_SPLICED = 30

log = logging.getLogger(__name__)


def close_relative(
    sequences: Mapping[str, bytes], genes: Sequence[Gene], code: int, threads: int | None
) -> Model | None:
    """Two models seldom share a wrong spliced gene, so what they share is about their accuracy."""
    spliced = structures(gene for gene in genes if len(gene.transcripts[0].cds) > 1)
    if len(genes) > max(AGREEMENT) or len(spliced) < FEWEST_SPLICED:
        return None
    least, best = float(np.interp(len(genes), list(AGREEMENT), list(AGREEMENT.values()))), None
    for name in shipped_models():
        if (model := load_model(name)).any_code:
            continue
        model = model.with_genetic_code(code)
        found = find_genes(map(Record._make, sequences.items()), model, threads=threads)
        share = len(spliced & structures(g for _, some in found for g in some)) / len(spliced)
        log.debug("The model %s finds %.0f%% of the spliced genes", name, 100 * share)
        if share > least:
            least, best = share, (name, model)
    if best:
        log.info("The shipped model %s knows this species, and is used with the network", best[0])
    return best[1] if best else None


def structures(genes: Iterable[Gene]) -> set[object]:
    return {(gene.seqid, gene.strand, gene.transcripts[0].cds) for gene in genes}
