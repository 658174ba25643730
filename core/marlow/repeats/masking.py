"""Finding what to mask in an assembly."""

import logging
import re
from collections.abc import Mapping, Sequence
from string import ascii_lowercase

import numpy as np
from numpy.typing import ArrayLike

from marlow.checkpoints import checkpoints
from marlow.data.annotation import Interval, joined
from marlow.data.searched import Searched, Stretches
from marlow.genes.assembly.copies import Copies
from marlow.genes.curation.curated import Places
from marlow.genes.lattice.request import Request
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.experts import fitted_to
from marlow.genes.prediction.finding_code import found_code
from marlow.genes.prediction.priors import SHORTEST_TRANSPOSON, with_priors

#: A repeat has this many dispersed copies in each haplotype.
MANY = 10
#: A gene is spared at odds of 1 to 150, since the model that is used in the end may be surer.
BENEFIT_OF_DOUBT = 5.0
#: What the gene finder sees on each side of a repeat.
_FLANK = 1000
_LOWER_CASE = ascii_lowercase.encode()

log = logging.getLogger(__name__)


@checkpoints()
def repeats_to_mask(
    genome: Mapping[str, bytes],
    table: int | None = None,
    threads: int | None = None,
    *,
    model: Model | None = None,
    key: str = "",
    within: Stretches | None = None,
) -> dict[str, list[Interval]]:
    """The repeats that are not masked yet, less the exons of any gene that `model` finds in them.

    Copy number cannot tell a gene family from a transposon. So such a gene is left to be
    predicted, and is then judged by its protein. `table` is the genetic code, if it is stated.
    Copies are counted everywhere, but with `within` only repeats near those stretches are masked.
    """
    genome = Searched.of(genome)
    copies = Copies(genome.values(), threads=threads)
    near = Places((name, (a, b)) for name, a, b in genome.around(within or {}))
    repeats = {}
    for name, letters in genome.items():
        spans = copies.repeats(letters, MANY)
        if within is not None:
            spans = spans[[near.touch(name, (a, b)) for a, b in spans.tolist()]]
        unmasked = [len(letters[a:b].translate(None, _LOWER_CASE)) for a, b in spans.tolist()]
        if len(spans := spans[np.greater_equal(unmasked, SHORTEST_TRANSPOSON)]):
            repeats[name] = spans
    del copies  # Its table is large, and the genes are yet to be sought.
    if not repeats:
        return {}
    model = load_model(model or DEFAULT_MODEL).given(())
    model = model.with_genetic_code(table or found_code(genome, model, threads, quietly=True))
    model = fitted_to(genome, model, threads)
    requests = [
        Request(name, start, min(end, genome.length(name)))
        for name, spans in repeats.items()
        for start, end in joined((max(a - _FLANK, 0), b + _FLANK) for a, b in spans.tolist())
    ]
    log.info("Looking for genes among the repeats")
    decoder = Decoder(genome, with_priors(model, BENEFIT_OF_DOUBT), None, threads, key=key)
    exons = Places(
        (g.seqid, x) for some in decoder.genes(requests) for g in some for x in g.main.cds
    )
    return {
        name: [gap for span in spans.tolist() for gap in exons.gaps(name, *span)]
        for name, spans in repeats.items()
    }


def soft_masked(letters: bytes, spans: ArrayLike | Sequence[Interval]) -> bytes:
    """The sequence with these stretches in lower case."""
    masked = bytearray(letters)
    for start, end in np.reshape(spans, (-1, 2)).tolist():
        masked[start:end] = masked[start:end].lower()
    return bytes(masked)


def lower_case(letters: bytes) -> list[Interval]:
    """The masked stretches, but for unknown bases."""
    return [found.span() for found in re.finditer(rb"[a-mo-z]+", letters)]
