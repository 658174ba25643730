"""Related genomes, projected onto the bases of the reference."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import GAP_CODE, other_strand
from marlow.formats.alignment.newick import Tree

#: Beside 0 to 3 for ACGT and 4 for an unknown base.
DELETED, UNALIGNED = GAP_CODE, GAP_CODE + 1


@dataclass(frozen=True, eq=False)
class Informants:
    """A row for each related species, and a column for each base of the reference."""

    reference: str
    species: tuple[str, ...]
    bases: NDArray[np.uint8]
    #: How many bases the species has between this column and the next; long ones keep their
    #: remainder by three.
    inserted: NDArray[np.uint8]
    #: The user's tree. The reference and every species are among its leaves.
    tree: Tree | None = None
    #: Over the whole genome, the share of each species' aligned bases that are the reference's.
    #: The species that has the most such bases comes first.
    identities: Mapping[str, float] = field(default_factory=dict)

    def mirrored(self) -> "Informants":
        """As seen from the other strand."""
        bases = other_strand(self.bases)
        inserted = np.roll(self.inserted[:, ::-1], -1, axis=1)
        return replace(self, bases=bases, inserted=inserted)


def by_nearness(stretches: Iterable[tuple[NDArray[np.uint8], Informants | None]]) -> list[str]:
    """The species, from the one that has the most bases in common with the reference's."""
    shared: Counter[str] = Counter()
    for reference, rows in stretches:
        for name, bases in zip(rows.species, rows.bases, strict=True) if rows else ():
            shared[name] += int(np.count_nonzero(bases == reference))
    return sorted(shared, key=lambda name: (-shared[name], name))
