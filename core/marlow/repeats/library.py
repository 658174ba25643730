"""A genome's own library of interspersed repeats."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from math import ceil, log

import numpy as np
from numpy.typing import NDArray

from marlow.data.intervals import depth_of
from marlow.data.repeats import UNCLASSED, LtrElement
from marlow.data.searched import Searched
from marlow.data.sequences import reverse_complement
from marlow.formats.repeats.kinds import has_superfamily
from marlow.genes.assembly.copies import Copies
from marlow.progress import progress
from marlow.repeats.classes import classes_of
from marlow.repeats.consensus import consensuses
from marlow.repeats.discovery import (
    Example,
    long_stretches,
    shuffled,
    with_repeated,
    with_whole,
    without_inner_repeats,
)
from marlow.repeats.neighbours import is_vaguer
from marlow.repeats.search import Searcher, blocks_of, searchable

#: A repeat has so many dispersed copies in each haplotype, and so many span its consensus.
FEWEST_COPIES, FEWEST_SPANNING = 5, 3
#: Families are learned from so many bases at most. Those that they miss are rare.
SAMPLE = 250_000_000
#: Words are so much longer than those that the genome has once by chance.
_RARER = 3
#: A family without a class takes that of the families that match this share of it.
_RELATED = 0.3


def built_library(
    genome: Searched,
    elements: Sequence[LtrElement],
    given: Sequence[Example],
    scores: NDArray[np.int8],
    threads: int | None,
) -> list[Example]:
    """Consensus sequences, with classes, of what the `given` ones do not match.

    The genome has its tandem repeats in lower case, and nothing else.
    """
    every = shuffled(list(blocks_of(genome)))
    before = accumulate((end - start for _, start, end in every), initial=0)
    blocks = every[: len([*takewhile(lambda bases: bases < SAMPLE, before)])]
    with progress("Building a library of repeats, stages", 5) as advance:
        copies = Copies(
            genome.values(), ceil(log(max(genome.bases, 1e6), 4)) + _RARER, threads=threads
        )
        advance()

        def refined(examples: Sequence[Example]) -> list[Example]:
            """The given ones compete for copies, but stay as they are."""
            fewest = FEWEST_SPANNING * copies.usual_ploidy
            own = without_inner_repeats(examples[len(given) :], scores, threads)
            parts = consensuses([*given, *own], len(given), genome, blocks, fewest, scores, threads)
            # Not by length, or a rare duplication that holds an Alu would stand in for all Alus.
            ranked = [each for _, each in sorted(parts, key=lambda part: -part[0])]
            advance()
            return with_whole(given, ranked, scores, threads)

        # Whole elements come first, or the library would be made of their pieces.
        found = with_whole(given, list(_insides(elements, genome)), scores, threads)
        found[len(given) :] = _classed(found[len(given) :], threads, ltr=True)
        long = long_stretches(genome, blocks, copies, FEWEST_COPIES, threads)
        found = refined(with_whole(found, long, scores, threads))
        found = with_repeated(found, genome, blocks, copies, FEWEST_COPIES, scores, threads)
        advance()
        found = refined(found)[len(given) :]
        whole = [each for each in found if each.is_whole]
        found = [*whole, *_classed([each for each in found if not each.is_whole], threads)]
        advance()
    return _with_relatives_classes(found, given, scores)


def _insides(elements: Sequence[LtrElement], genome: Searched) -> Iterator[Example]:
    """Each with one terminal repeat. The shortest first, as the longest hold other elements."""
    for each in sorted(elements, key=lambda each: (each.right[0] - each.left[0], each[:3])):
        letters = genome.stretch(each.seqid, each.left[0], each.right[0])
        yield Example(each.seqid, each.left[0], letters)


def _classed(
    examples: Sequence[Example], threads: int | None, *, ltr: bool = False
) -> list[Example]:
    """Each on the strand on which it codes. An LTR element with its own domains is whole."""
    found = []
    for each, own in zip(
        examples, classes_of([e.letters.upper() for e in examples], threads, ltr=ltr), strict=True
    ):
        is_told = bool(own.domains and own.strand)
        kind = own.kind if is_told or each.kind == UNCLASSED else each.kind
        letters = reverse_complement(each.letters) if own.strand < 0 else each.letters
        found.append(
            each._replace(letters=letters, kind=kind, is_whole=ltr and is_told, domains=own.domains)
        )
    return found


def _with_relatives_classes(
    examples: Sequence[Example], given: Sequence[Example], scores: NDArray[np.int8]
) -> list[Example]:
    """A solo LTR, or an element that has lost its genes, is still like its whole relatives."""
    classed = [each for each in (*given, *examples) if has_superfamily(each.kind)]
    searcher, found = Searcher([each.letters for each in classed], scores), []
    kinds = np.array([each.kind for each in classed])
    for each in examples:
        if not has_superfamily(each.kind):
            copies = searcher.search(searchable(each.letters)).copies
            own = kinds[copies["family"]]
            bases = {
                str(kind): np.count_nonzero(depth_of(of["start"], of["end"], len(each.letters)))
                for kind in sorted(set(own))
                if is_vaguer(each.kind, kind)
                for of in [copies[own == kind]]
            }
            if bases and max(bases.values()) >= _RELATED * len(each.letters):
                each = each._replace(kind=max(bases, key=bases.__getitem__))
        found.append(each)
    return found
