"""Choosing each source gene's place in the genome, and those of its further copies."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from statistics import median

from marlow.data.annotation import Gene, Interval, length_of, shared_bases
from marlow.data.searched import Stretches
from marlow.genes.lifting.candidates import Candidate, candidates_of, codes
from marlow.genes.lifting.source import Source, with_lasting_tags
from marlow.genes.matching.overlaps import core_of
from marlow.genes.matching.synteny import NEIGHBOURS, Pair, Place, merits

#: A place must have this share of a gene, as a contig's end may cut it; less is often one domain.
MIN_COVERAGE = 0.4
#: A further copy must have this share: parts of genes are copied all the time, and do not work.
_NEARLY_ALL = 0.8
#: Out of line with its neighbours, a gene is taken for a paralogue if it differs by so many times
#: what the median gene does, within these shares of its bases.
_TIMES_MEDIAN, _LEAST_DIFFERENCE, _MOST_DIFFERENCE = 3, 0.1, 0.3
#: A further copy differs from the source by at most this share more than the first does. Older
#: paralogues were there in the source, and are genes of their own.
MAX_COPY_DIFFERENCE = 0.05
#: So alike, and it is the same gene of the same species.
_ITSELF = 0.99
#: Two genes clash if they share this much of the shorter. Less may be an end that has moved.
_CLASH = 0.25
#: For speed only.
_BIN = 10_000
#: Where so many genes overlap, as when each isoform is called a gene, those stand for any more.
_DEEPEST = 16


@dataclass(frozen=True)
class Placement:
    #: As it lies in the source, with the attributes that go with it.
    source: Gene
    #: That of each isoform.
    proteins: tuple[str, ...] = ()
    found: Candidate | None = None
    #: 0 for the gene itself.
    copy: int = 0
    #: Why it has no place.
    reason: str = ""

    @property
    def is_coding(self) -> bool:
        return codes(self.source)

    @property
    def in_short(self) -> "Placement":
        """Without what only mending needs."""
        return replace(self, proteins=(), found=self.found and replace(self.found, projections=()))


def placements(
    source: Source,
    genome: Mapping[str, bytes],
    table: int,
    threads: int | None,
    novel: Stretches | None = None,
    *,
    min_coverage: float = MIN_COVERAGE,
    max_copy_difference: float = MAX_COPY_DIFFERENCE,
) -> list[Placement]:
    """One for each source gene, in their order, and after it one for each further copy."""
    obstacles = [_obstacle(gene, source.genome) for gene in source.genes]
    usable = replace(
        source, genes=[g for g, x in zip(source.genes, obstacles, strict=True) if not x]
    )
    candidates = candidates_of(usable, genome, table, threads, novel) if usable.genes else []
    choice = _Choice(usable.genes, candidates, min_coverage, max_copy_difference)
    found, numbers = [], iter(range(len(usable.genes)))
    for gene, obstacle in zip(source.genes, obstacles, strict=True):
        own = [] if obstacle else choice.chosen[number := next(numbers)]
        proteins = tuple(source.proteins(gene)) if own else ()
        for copy, each in enumerate(own):
            is_itself = not copy and each.identity >= _ITSELF
            follows = novel is not None and not (copy or any(p.faults for p in each.projections))
            tagged = with_lasting_tags(gene, is_itself=is_itself, follows=follows)
            found.append(Placement(tagged, proteins, each, copy))
        if not own:
            reason = obstacle or choice.reasons.get(number, "nothing like it was found")
            found.append(Placement(with_lasting_tags(gene, is_itself=False), reason=reason))
    return found


def without_nuclear_copies(
    found: Iterable[Placement], organelles: Container[str]
) -> list[Placement]:
    """What the nucleus has taken in of an organelle's genes does not work there."""
    kept, is_organelles = [], False
    for each in found:
        is_there = bool(each.found and each.found.place.seqid in organelles)
        is_organelles = is_organelles if each.copy else is_there
        if is_there or not is_organelles:
            kept.append(each)
    return kept


def _obstacle(gene: Gene, genome: Mapping[str, bytes]) -> str:
    if gene.seqid not in genome:
        return "its sequence is not in the source's genome"
    if gene.extent[1] > len(genome[gene.seqid]):
        return "it runs past the end of its sequence"
    return "" if all(t.is_in_line(gene.strand) for t in gene.transcripts) else "it is trans-spliced"


class _Choice:
    """Candidates are taken by their merit. Genes may overlap only as they did in the source."""

    def __init__(
        self,
        genes: list[Gene],
        candidates: list[list[Candidate]],
        min_coverage: float,
        max_copy_difference: float,
    ) -> None:
        self._genes, self._max_copy_difference = genes, max_copy_difference
        #: For each gene, its place and then those of its copies.
        self.chosen: list[list[Candidate]] = [[] for _ in genes]
        #: Why each gene's best candidate was refused.
        self.reasons = {n: "too little of it aligns" for n, own in enumerate(candidates) if own}
        self._bins = defaultdict[tuple[str, int], list[tuple[Candidate, list[Interval]]]](list)
        every = [each for each in chain(*candidates) if each.coverage >= min_coverage]
        merit = merits([Pair(Place.of(genes[c.number]), c.place, c.likeness) for c in every])
        ranked = sorted(zip(merit.tolist(), every, strict=True), key=lambda each: -each[0])
        best = {each.number: each for _, each in reversed(ranked)}
        usual = median([1 - each.identity for each in best.values()] or [0])
        allowed = min(max(_TIMES_MEDIAN * usual, _LEAST_DIFFERENCE), _MOST_DIFFERENCE)
        for value, each in ranked:
            if self.chosen[each.number]:
                continue
            is_alone = value - each.likeness < NEIGHBOURS / 4
            if rival := next(self._rivals(each), None):
                reason = f"its place is that of {genes[rival.number].id}"
            elif is_alone and 1 - each.identity > allowed:
                reason = "only a paralogue was found"
            else:
                self._take(each)
                continue
            if each is best[each.number]:
                self.reasons[each.number] = reason
        for _, each in ranked:
            if self._is_copy(each) and not any(self._rivals(each, strictly=True)):
                self._take(each)

    def _is_copy(self, candidate: Candidate) -> bool:
        gene, own = self._genes[candidate.number], self.chosen[candidate.number]
        if not (own and codes(gene)):
            return False
        is_alike = candidate.identity >= own[0].identity - self._max_copy_difference
        return is_alike and candidate.coverage >= _NEARLY_ALL

    def _rivals(self, candidate: Candidate, *, strictly: bool = False) -> Iterator[Candidate]:
        """Those that have been taken, and hold its place on its strand; or else at all."""
        gene = self._genes[candidate.number]
        for other, share in self._holders(candidate, any_strand=strictly):
            if strictly or share > _CLASH + self._overlap(gene, other):
                yield other

    def _holders(self, of: Candidate, *, any_strand: bool) -> Iterator[tuple[Candidate, float]]:
        """Those that have some of its bases, each with that share of the shorter."""
        core, near = of.core, chain(*map(self._bins.__getitem__, _bins_of(of.place)))
        for other, theirs in {id(each[0]): each for each in near}.values():
            in_reach = any_strand or other.place.strand == of.place.strand
            if in_reach and (shared := shared_bases(core, theirs)):
                yield other, shared / min(length_of(core), length_of(theirs))

    def _overlap(self, gene: Gene, other: Candidate) -> float:
        """The share of the shorter that they have in common in the source."""
        if (theirs := self._genes[other.number]).seqid != gene.seqid:
            return 0
        cores = core_of(gene), core_of(theirs)
        return shared_bases(*cores) / min(map(length_of, cores))

    def _take(self, candidate: Candidate) -> None:
        self.chosen[candidate.number].append(candidate)
        if len(list(self._holders(candidate, any_strand=False))) < _DEEPEST:
            for key in _bins_of(candidate.place):
                self._bins[key].append((candidate, candidate.core))


def _bins_of(place: Place) -> list[tuple[str, int]]:
    start, end = place.span
    return [(place.seqid, n) for n in range(start // _BIN, end // _BIN + 1)]
