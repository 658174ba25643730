"""What counts as a gene: the genetic code, the motifs and the shortest lengths."""

from functools import cache, reduce
from itertools import product
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StringConstraints, field_validator

from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import reverse_complement
from marlow.errors import MarlowError
from marlow.genes.lattice.states import Site
from marlow.plugin.base import Settings

#: A shorter exon could leave one codon in three pieces.
SHORTEST_EXON = 3


Codon = Annotated[str, StringConstraints(pattern="^[ACGT]{3}$")]
IntronMotif = Annotated[str, StringConstraints(pattern="^[ACGT]{2}-[ACGT]{2}$")]


class Grammar(Settings):
    """The `grammar` section of a model file."""

    #: The number of an NCBI translation table.
    genetic_code: int = 1
    starts: tuple[Codon, ...] = Field(("ATG",), min_length=1)
    introns: tuple[IntronMotif, ...] = Field(("GT-AG", "GC-AG"), min_length=1, max_length=6)
    shortest_intron: int = Field(20, ge=4, le=10_000)
    #: Longer introns are allowed, but features see only their sites and bases.
    explicit_intron: int = Field(1000, ge=4, le=100_000)

    @field_validator("genetic_code")
    @classmethod
    def _known_code(cls, table: int) -> int:
        try:
            genetic_code(table)
        except MarlowError as error:
            raise ValueError(str(error)) from error
        return table

    @property
    def stops(self) -> tuple[str, ...]:
        return genetic_code(self.genetic_code).stops

    def motifs(self, kind: Site) -> tuple[str, ...]:
        """The words that mark a start, a stop, a donor or an acceptor."""
        return {
            Site.START: self.starts,
            Site.STOP: self.stops,
            Site.DONOR: tuple(motif[:2] for motif in self.introns),
            Site.ACCEPTOR: tuple(motif[3:] for motif in self.introns),
        }[kind]


@cache
def word_table(words: tuple[str, ...]) -> NDArray[np.uint8]:
    """1 at the index that `Strand.kmers` gives each of these equally long words, else 0."""
    every = ["".join(word) for word in product("ACGT", repeat=len(words[0]))]
    return np.array([word in words for word in [*every, "unknown"]], np.uint8)


@cache
def agreed_table(words: tuple[str, ...]) -> NDArray[np.bool_]:
    """By the `base_sets` of its letters, whether every reading of a word is one of these."""
    members = np.arange(16)[:, None] >> np.arange(4) & 1
    readings = reduce(np.kron, [members] * len(words[0]))
    agreed = readings @ word_table(words)[:-1] == readings.sum(axis=1)
    return np.reshape(agreed, (16,) * len(words[0]))


@cache
def intron_classes(grammar: Grammar) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """Which two ends may form an intron: their motifs pair, and they join into no stop codon.

    Left ends that allow the same right ends form a class. Both tables are indexed by strand, by
    the bases of the split codon that lie to the left, and by the four forward-strand bases around
    the end, in base 5. One gives a left end's class, the other a right end's classes as bits.
    The context NNNN stands for the end of a sequence, which pairs with anything. A left end
    without a motif is of the last class, which nothing closes.
    """
    contexts = ["".join(bases) for bases in product("ACGTN", repeat=4)]
    left_class = np.full((2, 3, len(contexts)), 31, np.uint8)
    right_classes = np.zeros((2, 3, len(contexts)), np.uint32)
    for strand, phase in product(range(2), range(3)):
        motifs, stops = (
            {reverse_complement(word.encode()).decode() if strand else word for word in words}
            for words in (grammar.introns, grammar.stops)
        )
        firsts, lasts = {motif[:2] for motif in motifs}, {motif[3:] for motif in motifs}
        lefts = [i for i, bases in enumerate(contexts) if bases[2:] in firsts or bases == "NNNN"]
        rights = [i for i, bases in enumerate(contexts) if bases[:2] in lasts or bases == "NNNN"]
        classes: dict[tuple[int, ...], int] = {}
        for i in lefts:
            left = contexts[i]
            allowed = tuple(
                j
                for j in rights
                if "NNNN" in (left, right := contexts[j])
                or (
                    f"{left[2:]}-{right[:2]}" in motifs
                    and left[2 - phase : 2] + right[2 : 5 - phase] not in stops
                )
            )
            left_class[strand, phase, i] = classes.setdefault(allowed, len(classes))
        for allowed, number in classes.items():
            right_classes[strand, phase, list(allowed)] |= 1 << number
    return left_class, right_classes
