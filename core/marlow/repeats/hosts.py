"""Taking the host's own gene families out of a library. Copy number cannot tell them."""

from collections.abc import Iterator, Sequence

import numpy as np

from marlow.data.repeats import UNCLASSED
from marlow.data.searched import Searched
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.repeats.discovery import SHORTEST, Example, runs_of

#: What the gene finder sees on each side of an example.
_FLANK = 1000
#: An exon with this probability is the host's, and so are so many bases beside it.
LIKELY, _BESIDE = 0.3, 30


def without_hosts_genes(
    examples: Sequence[Example], genome: Searched, model: Model, threads: int | None
) -> Iterator[Example]:
    """Without the exons that the model finds in those that have no class."""
    doubted = {str(n): each for n, each in enumerate(examples) if each.kind == UNCLASSED}
    starts = {name: max(each.start - _FLANK, 0) for name, each in doubted.items()}
    loci = {
        name: genome.stretch(e.seqid, starts[name], e.start + len(e.letters) + _FLANK).upper()
        for name, e in doubted.items()
    }
    decoder = Decoder(loci, model, None, threads)
    genes = dict(zip(loci, decoder.genes(list(map(decoder.whole, loci))), strict=True))
    for number, each in enumerate(examples):
        is_free = np.ones(len(each.letters), np.bool_)
        for gene in genes.get(str(number), ()):
            shift = starts[gene.seqid] - each.start
            for (start, end), chance in zip(
                gene.main.cds, gene.main.exon_probabilities, strict=True
            ):
                if chance >= LIKELY:
                    is_free[max(start + shift - _BESIDE, 0) : max(end + shift + _BESIDE, 0)] = False
        yield from [each] if is_free.all() else (each.part(*s) for s in runs_of(is_free, SHORTEST))
