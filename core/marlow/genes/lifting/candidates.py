"""The places where a source gene may be: by its bases, and by its protein where those differ."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from marlow.data.annotation import Gene, Interval, Transcript, between, joined, length_of
from marlow.data.cds_exceptions import LONGEST_BREAK
from marlow.data.genetic_code import genetic_code
from marlow.data.searched import Stretches
from marlow.evidence.aligning.protein_search.residues import ProteinSet
from marlow.evidence.aligning.protein_search.search import aligned_proteins
from marlow.formats.evidence.miniprot import ProteinAlignment
from marlow.genes.lattice.states import Site
from marlow.genes.lifting.alignment import Alignment
from marlow.genes.lifting.landmarks import Landmarks
from marlow.genes.lifting.projection import UNALIGNED, Guide, Projection, projected
from marlow.genes.lifting.seeds import Chain, Query, Seeds
from marlow.genes.lifting.sharing import ALWAYS, Offer, further_chains
from marlow.genes.lifting.source import Source
from marlow.genes.matching.overlaps import core_of
from marlow.genes.matching.synteny import Place
from marlow.parallel import Result, bundled, ordered_map
from marlow.progress import progress

#: A gene's protein is sought unless its bases align over this share, or give an unbroken isoform.
_ALIGNED = 0.98
#: So much of a gene must be the same between its landmarks, or it is sought everywhere.
_PLAINLY = 0.95
#: The parts of one protein's alignment lie no further apart than this, besides its gene's span,
#: as an intron may have gained a transposon.
_APART = 10_000
#: For speed only.
_GENES_PER_JOB = 200


@dataclass(frozen=True)
class Candidate:
    #: The source gene's, among all.
    number: int
    place: Place
    #: Of the gene's coding bases, or else its exons' bases: the share that is aligned; and of
    #: those, the share that is the same. If only its protein aligns, they count residues.
    coverage: float
    identity: float
    #: One for each of its isoforms.
    projections: tuple[Projection, ...]

    @property
    def likeness(self) -> float:
        return self.coverage * self.identity

    @property
    def core(self) -> list[Interval]:
        """Where its coding bases lie, or else its exons."""
        coding = [
            span
            for each in self.projections
            for span in (*each.isoform.cds, *(block[:2] for block in each.guide.blocks))
        ]
        return joined(coding or (exon for each in self.projections for exon in each.isoform.exons))


def candidates_of(
    source: Source,
    genome: Mapping[str, bytes],
    table: int,
    threads: int | None,
    novel: Stretches | None = None,
) -> list[list[Candidate]]:
    """For each of the source's genes, which must lie in line on its sequences.

    Given its `novel` stretches, the genome is close: landmarks place most genes, seeds the rest.
    """
    genes = source.genes
    queries = [Query.of(gene, len(source.genome[gene.seqid])) for gene in genes]

    def along(number: int, alignments: Iterable[Alignment | None]) -> list[Candidate]:
        gene = genes[number]
        tables = gene.genetic_code or source.genetic_code, gene.genetic_code or table
        return [each for x in alignments if x and (each := _of_bases(number, gene, x, tables))]

    found: list[list[Candidate]] = [[] for _ in genes]
    if novel is not None:
        landmarks = Landmarks(source.genome, genome, novel)
        for n, query in enumerate(queries):
            own = along(n, [landmarks.alignment(query, query.locus.letters(source.genome))])
            found[n] = [each for each in own if each.likeness >= _PLAINLY]
        del landmarks
    if not (rest := [n for n, own in enumerate(found) if not own]):
        return found
    seeds = Seeds([queries[n] for n in rest], source.genome, genome, threads)

    def aligned(row: int, chains: Iterable[Chain]) -> list[Candidate]:
        letters = (query := queries[rest[row]]).locus.letters(source.genome)
        return along(rest[row], (Alignment.of(query, letters, c.anchors, genome) for c in chains))

    def by_best(row: int) -> tuple[list[Candidate], list[Offer]]:
        chains, gene = seeds.chains(row), Place.of(genes[rest[row]])
        return aligned(row, chains[:ALWAYS]), [Offer.of(gene, each, genome) for each in chains]

    def by_further(row: int) -> list[Candidate]:
        chains = seeds.chains(row)  # Again, as those of all genes would fill the memory.
        return aligned(row, (chains[rank] for rank in further[row]))

    offers = []
    with progress("Placing genes", len(rest)) as advance:
        for row, (own, offered) in _for_each(by_best, range(len(rest)), threads):
            found[rest[row]] = own
            offers.append(offered)
            advance()
        further = further_chains(offers)
        for row, own in _for_each(by_further, further, threads):
            found[rest[row]] += own
    if novel is not None:
        return found
    unsure = [n for n, gene in enumerate(genes) if codes(gene) and not any(map(_is_sure, found[n]))]
    for each in _by_proteins(unsure, source, genome, table, threads):
        found[each.number] = _added(each, found[each.number])
    return found


def _for_each(
    work: Callable[[int], Result], rows: Iterable[int], threads: int | None
) -> Iterator[tuple[int, Result]]:
    jobs = bundled(rows, lambda _: 1, _GENES_PER_JOB)
    return chain.from_iterable(ordered_map(lambda job: [(n, work(n)) for n in job], jobs, threads))


def codes(gene: Gene) -> bool:
    """Whether it makes a protein."""
    return bool(gene.main.cds) and gene.biotype != "pseudogene"


def _is_sure(candidate: Candidate) -> bool:
    is_whole = all(not each.faults for each in candidate.projections)
    return is_whole or candidate.coverage >= _ALIGNED


def _of_bases(
    number: int, gene: Gene, alignment: Alignment, tables: tuple[int, int]
) -> Candidate | None:
    core = alignment.source.inward(core_of(gene))
    aligned, same = alignment.matches(core)
    if not aligned:
        return None
    both = genetic_code(tables[0]), genetic_code(tables[1])
    projections = tuple(projected(each, alignment, both) for each in gene.transcripts)
    inside = alignment.partner[core[0][0] : core[-1][1]]
    [span] = alignment.target.outward([(int(inside[inside >= 0][0]), int(inside.max()) + 1)])
    place = Place(alignment.target.seqid, alignment.target.strand, span)
    return Candidate(number, place, aligned / length_of(core), same / aligned, projections)


def _by_proteins(
    numbers: Sequence[int],
    source: Source,
    genome: Mapping[str, bytes],
    table: int,
    threads: int | None,
) -> Iterator[Candidate]:
    """Each has a guide for the gene's longest isoform alone."""
    if not numbers:
        return
    every = [source.proteins(source.genes[number]) for number in numbers]
    longest = [max(own, key=len) for own in every]
    proteins = ProteinSet.of(each.encode() for each in longest)
    lines: list[tuple[int, list[ProteinAlignment]]] = []
    for n, part in aligned_proteins(proteins, genome, genetic_code(table), threads):
        start, end = source.genes[numbers[n]].span
        if not (lines and lines[-1][0] == n and _follows(lines[-1][1][-1], part, end - start)):
            lines.append((n, []))
        lines[-1][1].append(part)
    for n, parts in lines:
        guide, row = _guide(parts), every[n].index(longest[n])
        projections = tuple(
            Projection(Transcript(each.id), (UNALIGNED,), guide if k == row else Guide())
            for k, each in enumerate(source.genes[numbers[n]].transcripts)
        )
        place = Place(parts[0].seqid, "+" if parts[0].strand > 0 else "-", guide.span)
        coverage = length_of(part.residues for part in parts) / len(longest[n])
        yield Candidate(numbers[n], place, coverage, parts[0].identity, projections)


def _follows(before: ProteinAlignment, part: ProteinAlignment, span: int) -> bool:
    apart = (part.exons[0].span[0] - before.exons[0].span[0]) * part.strand
    in_line = (before.seqid, before.strand) == (part.seqid, part.strand)
    return in_line and before.residues[1] <= part.residues[0] and 0 < apart < 2 * span + _APART


def _guide(parts: Sequence[ProteinAlignment]) -> Guide:
    step = parts[0].strand
    blocks = tuple((*exon.span, -exon.phase % 3) for part in parts for exon in part.exons)
    gaps = chain.from_iterable(between([exon.span for exon in part.exons]) for part in parts)
    introns = tuple(gap for gap in gaps if gap[1] - gap[0] > LONGEST_BREAK)
    sites = [*chain(*(zip((Site.DONOR, Site.ACCEPTOR), x[::step], strict=True) for x in introns))]
    if parts[0].from_first_residue:
        sites.append((Site.START, parts[0].exons[::step][0].span[::step][0]))
    if parts[-1].stop_codon:
        sites.append((Site.STOP, parts[-1].stop_codon[::step][1]))
    return Guide(blocks, tuple((int(kind), at) for kind, at in sites), introns)


def _added(new: Candidate, others: list[Candidate]) -> list[Candidate]:
    """Where the bases have aligned too, the two guide together."""
    (start, end), merged = new.place.span, others.copy()
    for n, old in enumerate(others):
        if old.place[:2] == new.place[:2] and old.place.span[0] < end and start < old.place.span[1]:
            projections = tuple(
                replace(ours, guide=ours.guide.joined(theirs.guide)) if ours.faults else ours
                for ours, theirs in zip(old.projections, new.projections, strict=True)
            )
            fuller = new if new.likeness > old.likeness else old
            merged[n] = replace(fuller, projections=projections)
            return merged
    return [*others, new]
