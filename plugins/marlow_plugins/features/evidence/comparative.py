"""What the features of related genomes share: choosing informants, and finding their gaps."""

from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from marlow.api import (
    CODING,
    DELETED,
    Example,
    Feature,
    Kind,
    Label,
    Learned,
    MarlowError,
    Strand,
    by_nearness,
)

#: Conrad's three kinds of sequence.
REGIONS = {"coding": CODING, "intron": (Label.INTRON,), "intergenic": (Label.INTERGENIC,)}
LONGEST_GAP = 60
#: The most informants to use, nearest first; their names; or None for all.
Choice: TypeAlias = PositiveInt | Annotated[tuple[str, ...], Field(min_length=1)] | None


class Informant(NamedTuple):
    """One species along a strand."""

    #: Its place in `learned["species"]`.
    number: int
    bases: NDArray[np.uint8]
    inserted: NDArray[np.uint8]

    def gaps(self) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
        """For each short gap in either row: the reference bases on its sides, and its length."""
        deleted = self.bases == DELETED
        edges = np.flatnonzero(deleted[1:] != deleted[:-1])
        at = np.flatnonzero(self.inserted > 0)
        before, after = np.append(edges[::2], at), np.append(edges[1::2], at) + 1
        length = np.append(edges[1::2] - edges[::2], self.inserted[at])
        # One that runs to the end of an alignment has no known length.
        real = (length <= LONGEST_GAP) & (
            np.maximum(self.bases[before], self.bases[after]) <= DELETED
        )
        return before[real], after[real], length[real]


class Comparative(Feature):
    """A feature of some informants, which are known by name from training on."""

    needs: ClassVar[Kind | None] = "alignments"

    species: Choice = None

    def fit(self, examples: Sequence[Example], rng: np.random.Generator) -> Learned:
        names = by_nearness((e.strand.bases, e.strand.evidence.informants) for e in examples)
        return {"species": np.array(self.choose_informants(names), np.str_)}

    def choose_informants(self, nearest_first: Sequence[str]) -> Sequence[str]:
        if not isinstance(self.species, tuple):
            return nearest_first[: self.species]
        if nearest_first and (missing := set(self.species).difference(nearest_first)):
            raise MarlowError(
                f"the feature '{self.name}' asks for {', '.join(sorted(missing))}, "
                f"but the alignments have {', '.join(nearest_first)}"
            )
        return [name for name in nearest_first if name in self.species]

    def sources(self, learned: Learned) -> Sequence[str]:
        return list(map(str, learned.get("species", ())))

    def informants(self, strand: Strand, learned: Learned) -> Iterator[Informant]:
        """Those of the chosen species that are at hand."""
        rows, names = strand.evidence.informants, learned["species"].tolist()
        if not rows or not names:
            return
        if set(names).isdisjoint(rows.species):
            raise MarlowError(
                f"the model was trained with alignments to {', '.join(names)}, "
                f"but these are to {', '.join(rows.species)} (a pairwise file that names no "
                "species takes the name of the file)"
            )
        for number, name in enumerate(names):
            if name in rows.species:
                row = rows.species.index(name)
                yield Informant(number, rows.bases[row], rows.inserted[row])
