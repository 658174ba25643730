"""All the repeats of a genome: tandem ones, whole LTR elements, and the copies of a library."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from marlow.data.intervals import Axis
from marlow.data.repeats import UNCLASSED, CopyTable, Family, LtrElement, Repeats, new_names
from marlow.data.searched import Searched
from marlow.formats.repeats.kinds import class_of, standard_kind
from marlow.genes.model.trained import Model
from marlow.parallel import ordered_map
from marlow.progress import progress
from marlow.repeats.discovery import Example
from marlow.repeats.hosts import gene_families, is_open_frame
from marlow.repeats.library import built_library
from marlow.repeats.ltr_elements import ltr_elements
from marlow.repeats.neighbours import with_neighbours_classes
from marlow.repeats.search import Block, Searcher, blocks_of, scores_for, searchable
from marlow.repeats.tandems import tandem_repeats

#: How the names of the genome's own families begin.
OWN = "family-"


def find_repeats(
    genome: Mapping[str, bytes],
    model: Callable[[], Model],
    *,
    library: Sequence[Family] = (),
    own_library: bool = True,
    placed: Sequence[Repeats] = (),
    threads: int | None = None,
) -> Repeats:
    """A `library` is searched for beside the genome's own, or alone. Case counts for nothing.

    Those that are `placed` already are added as they are.
    The gene `model` is asked for only if there are families that may be of the host's genes.
    """
    plain = Searched(genome, cased=False)
    taken = {each.name for each in chain(library, *(each.families for each in placed))}
    tandems, elements = tandem_repeats(plain, threads, taken), ltr_elements(plain, threads)
    masked = plain.masked({name: spans_of(each) for name, each in tandems.copies.items()})
    scores, own = scores_for(_gc_content(genome)), []
    if own_library:
        given = [Example("", 0, each.consensus, standard_kind(each.kind)) for each in library]
        own = built_library(masked, elements, given, scores, threads)
    families = [*library, *(Family("", each.kind, each.letters.upper()) for each in own)]
    copies = _copies(masked, Searcher([each.consensus for each in families], scores), threads)
    if doubted := [n for n, each in enumerate(own, len(library)) if not each.domains]:
        hosts = gene_families(Repeats(families, copies), doubted, plain, model(), threads)
        copies = _without(copies, hosts)
    families = with_neighbours_classes(Repeats(families, copies), len(library))
    unclassed = (n for n in doubted if families[n].kind == UNCLASSED)
    copies = _without(copies, [n for n in unclassed if is_open_frame(families[n].consensus)])
    found = _named(Repeats(families, copies), len(library), taken)
    found = Repeats(found.families, found.copies, _with_families(elements, found))
    return reduce(together, (tandems, *placed), found)


def spans_of(copies: CopyTable) -> NDArray[np.int64]:
    return np.column_stack([copies["start"], copies["end"]])


def together(first: Repeats, second: Repeats) -> Repeats:
    """Their copies may overlap. A whole element that both have is the second's."""
    copies = dict(first.copies)
    for name, table in second.copies.items():
        table = table.copy()
        table["family"] += len(first.families)
        table = np.concatenate([copies.get(name, table[:0]), table])
        copies[name] = table[table["start"].argsort(kind="stable")]
    moved = [
        each._replace(family=each.family + len(first.families) * (each.family >= 0))
        for each in second.elements
    ]
    elements = [*_other_than(first.elements, moved), *moved]
    return Repeats([*first.families, *second.families], copies, elements)


def _other_than(elements: Sequence[LtrElement], known: Sequence[LtrElement]) -> list[LtrElement]:
    """Those with a terminal repeat that overlaps none of the `known` ones."""
    axis = Axis()
    ours, theirs = (
        axis.lay((each.seqid for each in some), [(each.left, each.right) for each in some])[0]
        for some in (elements, known)
    )
    shared = theirs.merged().bases_in(ours).reshape(-1, 2).tolist()
    return [each for each, both in zip(elements, shared, strict=True) if not all(both)]


def _gc_content(genome: Mapping[str, bytes]) -> float:
    """From a base in every hundred."""
    sample = b"".join(letters[::100] for letters in genome.values()).upper()
    strong, weak = (sum(map(sample.count, bases)) for bases in (b"GC", b"AT"))
    return (strong + 1) / (strong + weak + 2)


def _copies(genome: Searched, searcher: Searcher, threads: int | None) -> dict[str, CopyTable]:
    def best(block: Block) -> CopyTable:
        copies, _ = searcher.search(searchable(genome.stretch(*block))).best()
        copies["start"] += block.start
        copies["end"] += block.start
        return copies

    blocks, tables = list(blocks_of(genome)), defaultdict(list)
    with progress("Finding the copies of repeats", genome.bases) as advance:
        for block, table in zip(blocks, ordered_map(best, iter(blocks), threads), strict=True):
            tables[block.seqid].append(table)
            advance(block.end - block.start)
    return {name: np.concatenate(some) for name, some in tables.items() if any(map(len, some))}


def _without(copies: Mapping[str, CopyTable], families: Collection[int]) -> dict[str, CopyTable]:
    numbers = np.fromiter(families, int)
    return {name: table[~np.isin(table["family"], numbers)] for name, table in copies.items()}


def _named(found: Repeats, given: int, taken: Collection[str]) -> Repeats:
    """The families that have copies, by their bases. The first were `given`, and have names."""
    bases = np.zeros(len(found.families))
    for table in found.copies.values():
        bases += np.bincount(table["family"], table["end"] - table["start"], len(bases))
    order = np.argsort(-bases, kind="stable")
    numbers = order.argsort()
    for table in found.copies.values():
        table["family"] = numbers[table["family"]]
    names = new_names(OWN, taken)
    families = [
        found.families[n] if n < given else found.families[n]._replace(name=next(names))
        for n in order[: np.count_nonzero(bases)].tolist()
    ]
    return Repeats(families, found.copies)


def _with_families(elements: Sequence[LtrElement], found: Repeats) -> list[LtrElement]:
    """One that is mostly of no LTR family is some other duplication, and is left out."""
    is_ltr = np.array([class_of(each.kind) == "LTR" for each in found.families], np.bool_)
    placed = []
    for each in elements:
        start, end, table = each.left[0], each.right[1], found.copies.get(each.seqid)
        if table is None:
            continue
        first, last = bisect(table["end"], start), bisect_left(table["start"], end)
        inside = table[first:last][is_ltr[table["family"][first:last]]]
        bases = inside["end"].clip(max=end) - inside["start"].clip(start)
        if 3 * bases.sum() >= end - start:
            family = int(np.bincount(inside["family"], bases).argmax())
            is_plus = (inside["strand"] * bases)[inside["family"] == family].sum() > 0
            placed.append(each._replace(family=family, strand="+" if is_plus else "-"))
    return placed
