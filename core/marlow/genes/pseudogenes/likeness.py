"""A parent's protein as it aligns at a gene's locus: one of the user's, or of the genome's own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from marlow.data.annotation import Gene, Interval, between, length_of, shared_bases
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.data.genetic_code import GeneticCode
from marlow.evidence.aligning.protein_search.chains import NUMBER, PLACE, PROTEIN, chained_hits
from marlow.evidence.aligning.protein_search.exons import trusted_parts
from marlow.evidence.aligning.protein_search.residues import ProteinSet, substitution_scores
from marlow.evidence.aligning.protein_search.windows import Stretch, Window
from marlow.evidence.marks import Chain, Marks
from marlow.parallel import bundled, ordered_map
from marlow_kernels.align.splicing import SplicedAligner

#: A locus reaches so many bases beyond its gene, which may be only a piece of the copy.
_AROUND = 2000
#: An alignment may run on for so many residues past an intron, by chance.
_OVERRUN = 8
#: For speed only.
_BASES_PER_JOB = 400_000

#: A gene, its parent, and the parent's protein.
_Pair: TypeAlias = tuple[Gene, Gene, str]


class Likeness(NamedTuple):
    #: The ID of a gene, or the name of a protein.
    parent: str
    identity: float
    #: The bases that would code for all of the parent.
    length: int
    #: The exons of each part of the alignment. Breaks part them too.
    parts: Sequence[Sequence[Interval]]
    #: The parent's introns within those parts, if they are known.
    parent_introns: int = 0

    @property
    def exons(self) -> list[Interval]:
        return sorted(chain.from_iterable(self.parts))

    @property
    def bases(self) -> int:
        return sum(map(length_of, self.parts))

    @property
    def breaks(self) -> list[int]:
        """The bases that it passes over at each frameshift or stop."""
        return [gap for gap in self._gaps if gap <= LONGEST_BREAK]

    @property
    def introns(self) -> int:
        return sum(gap > LONGEST_BREAK for gap in self._gaps)

    @property
    def _gaps(self) -> list[int]:
        return [end - start for part in self.parts for start, end in between(part)]


def likeness_to_protein(gene: Gene, chains: Marks) -> Likeness | None:
    """To the aligned protein that matches most of it. `chains` are those of its sequence."""
    (start, end), by_name = gene.span, defaultdict(list)
    near = chains.overlapping(start - _AROUND, end + _AROUND)
    for each in near[near.strand == (1 if gene.strand == "+" else -1)].chains():
        by_name[each.name].append(each)
    found = [_of_chains(parts) for some in by_name.values() for parts in _in_line(some)]
    matches = [each.identity * shared_bases(each.exons, gene.main.cds) for each in found]
    return found[matches.index(max(matches))] if any(matches) else None


def _in_line(chains: Sequence[Chain]) -> list[list[Chain]]:
    """The parts of each alignment of one protein. In a tandem array, it has several."""
    runs: list[list[Chain]] = []
    for each in chains[:: chains[0].strand]:
        if not runs or each.traits["first"] < runs[-1][-1].traits["last"]:
            runs.append([])
        runs[-1].append(each)
    return runs


def _of_chains(parts: Sequence[Chain]) -> Likeness:
    residues = max(max(each.traits["length"], each.traits["last"]) for each in parts)
    return Likeness(parts[0].name, parts[0].value, 3 * int(residues), [c.exons for c in parts])


def likeness_to_parents(
    pairs: Iterable[_Pair], genome: Mapping[str, bytes], code: GeneticCode, threads: int | None
) -> Iterator[tuple[str, Likeness]]:
    """Of each parent that aligns at its gene's locus, with that gene's ID."""
    jobs = bundled(
        pairs, lambda pair: pair[0].span[1] - pair[0].span[0] + 2 * _AROUND, _BASES_PER_JOB
    )
    return chain.from_iterable(ordered_map(partial(_aligned, genome, code), jobs, threads))


def _aligned(
    genome: Mapping[str, bytes], code: GeneticCode, pairs: list[_Pair]
) -> list[tuple[str, Likeness]]:
    window = Window([_locus(gene, parent, genome) for gene, parent, _ in pairs], genome, code)
    proteins = ProteinSet.of(letters.encode() for *_, letters in pairs)
    pieces = np.array([2 * k + (gene.strand == "-") for k, (gene, *_) in enumerate(pairs)])
    table = np.concatenate([*chained_hits(proteins, window.text, 3, window.borders, 1)])
    lies_in = window.borders.searchsorted(table[:, PLACE], "right") - 1
    table = table[lies_in == pieces[table[:, PROTEIN]]]
    aligner = SplicedAligner(window.bases, window.text, window.code, substitution_scores())
    found: dict[int, tuple[str, Likeness]] = {}
    for hits in np.split(table, np.flatnonzero(table[:, NUMBER] == 0))[1:]:  # The best come first.
        gene, parent, _ = pairs[number := int(hits[0, PROTEIN])]
        if number in found:
            continue
        protein, piece = proteins[number], int(pieces[number])
        placed = aligner.align(protein, hits[:, PLACE:], *window.bounds(piece))
        parts = list(trusted_parts(protein, placed, window, piece))
        exons = [[exon.span for exon in part.exons] for part in parts]
        if shared_bases(chain.from_iterable(exons), gene.main.cds):
            introns = sum(
                part.residues[0] + _OVERRUN < place < part.residues[1] - _OVERRUN
                for place in _intron_places(parent)
                for part in parts
            )
            length = 3 * len(protein)
            found[number] = gene.id, Likeness(parent.id, parts[0].identity, length, exons, introns)
    return list(found.values())


def _locus(gene: Gene, parent: Gene, genome: Mapping[str, bytes]) -> Stretch:
    """It stops short of the parent, which would align best to itself."""
    start, end = (
        max(gene.span[0] - _AROUND, 0),
        min(gene.span[1] + _AROUND, len(genome[gene.seqid])),
    )
    if parent.seqid == gene.seqid and parent.span[1] <= gene.span[0]:
        start = max(start, parent.span[1])
    if parent.seqid == gene.seqid and parent.span[0] >= gene.span[1]:
        end = min(end, parent.span[0])
    return Stretch(gene.seqid, (start, end), (start, end))


def _intron_places(gene: Gene) -> Iterator[int]:
    """The residues before each intron."""
    main, bases = gene.main, 0
    introns = {*main.introns}
    for exon, gap in zip(main.cds, between(main.cds), strict=False):
        bases += exon[1] - exon[0]
        if gap in introns:
            yield (bases if gene.strand == "+" else main.coding_bases - bases) // 3
