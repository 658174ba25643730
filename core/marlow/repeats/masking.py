"""What to mask of an assembly's repeats."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from marlow.checkpoints import checkpoints
from marlow.data.annotation import Interval
from marlow.data.repeats import UNCLASSED, Family, Repeats
from marlow.formats.repeats.kinds import TANDEM, class_of
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.model.trained import Model
from marlow.genes.prediction.experts import fitted_to
from marlow.genes.prediction.priors import SHORTEST_TRANSPOSON
from marlow.repeats.finding import OWN, find_repeats

#: Copies that lie no further apart are one repeat.
_APART = 50


@checkpoints()
def repeats_to_mask(
    genome: Mapping[str, bytes], table: int | None = None, threads: int | None = None
) -> dict[str, list[Interval]]:
    """The `mask_of` the genome's own repeats. `table` is the genetic code, if it is stated."""
    model = partial(model_for, genome, None, table, threads)
    return mask_of(find_repeats(genome, model, threads=threads))


def model_for(
    genome: Mapping[str, bytes], start: Model | None, table: int | None, threads: int | None
) -> Model:
    """The one that tells the host's gene families, before any other step has chosen one."""
    model = load_model(start or DEFAULT_MODEL).given(())
    model = model.with_genetic_code(table) if table else model
    return fitted_to(genome, model, threads, quietly=True)


def mask_of(repeats: Repeats) -> dict[str, list[Interval]]:
    """For gene finding: the interspersed repeats that are long enough to hold a false gene."""
    mask = {}
    for name, cover in repeats.covers(_is_masked, _APART).items():
        if len(long := cover[cover.lengths >= SHORTEST_TRANSPOSON]):
            mask[name] = list(zip(long.start.tolist(), long.end.tolist(), strict=True))
    return mask


def _is_masked(family: Family) -> bool:
    """One of its own that has no class may be a family of genes that the model has missed."""
    if family.kind == UNCLASSED:
        return not family.name.startswith(OWN)
    # Proteins have tandem repeats, and an array of genes may be taken for a satellite.
    return class_of(family.kind) not in TANDEM


def soft_masked(letters: bytes, spans: ArrayLike | Sequence[Interval]) -> bytes:
    """The sequence with these stretches in lower case."""
    masked = bytearray(letters)
    for start, end in np.reshape(spans, (-1, 2)).tolist():
        masked[start:end] = masked[start:end].lower()
    return bytes(masked)
