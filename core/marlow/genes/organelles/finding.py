"""From an organelle's sequence to its genes."""

import gc
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from marlow.data.annotation import Gene, Interval, Transcript, between, length_of
from marlow.data.cds_exceptions import LONGEST_BREAK, CdsException, Frameshift, Recoded
from marlow.data.genetic_code import start_codons
from marlow.genes.organelles import introns
from marlow.genes.organelles.codes import ANIMAL_CODES, organelle_code
from marlow.genes.organelles.ends import End, end_of, start_of
from marlow.genes.organelles.families import Family, families
from marlow.genes.organelles.matches import Circle, repeated_end
from marlow.genes.organelles.trnas import trna_spans
from marlow.parallel import ordered_map

#: An animal's genes, and what zoologists call them.
ANIMAL_GENES = {
    "cob": "CYTB",
    **{gene: gene.upper() for gene in ("cox1", "cox2", "cox3", "atp6", "atp8")},
    **{f"nad{part}": f"ND{part}" for part in (*"123456", "4L")},
}
#: The bits that a gene needs; an animal's, which has few frames to choose from; and a further exon.
_BITS, _ANIMAL_BITS, _EXON_BITS = 22.0, 1.0, 6.0
#: A weaker match also counts the bits of each codon that is no stop, and needs so many in all.
_CODON_BITS, _WEAK_BITS = 0.08, 13.0
#: A match with so many bits per column does not just fade: where it stops, the exon does.
_STRONG = 1.0
#: The lengths of animals' mitochondria.
_SHORTEST_ANIMAL, _LONGEST_ANIMAL = 10_000, 100_000
_SHORTEST = 150
#: A match that stops so near a contig's end, and lacks more than so many columns, is cut by it.
_EDGE, _CUT = 45, 25

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Candidate:
    family: Family
    bits: float
    strand: str
    #: As in `Circle.strands`.
    exons: list[Interval]
    partial5: bool
    partial3: bool
    #: An exon, or what a frameshift leaves: no gene, but no other gene is there either.
    is_fragment: bool = False

    @property
    def is_partial(self) -> bool:
        return self.partial5 or self.partial3

    @property
    def evidence(self) -> float:
        """Its bits, and those of so long a reading frame."""
        return self.bits + _CODON_BITS * length_of(self.exons) / 3


def organelle_genes(
    seqid: str,
    letters: bytes,
    organelle: str,
    without: Collection[str] = (),
    threads: int | None = 1,
    *,
    table: int | None = None,
    circular: bool | None = None,
) -> list[Gene]:
    """The genes of a "mitochondrion" or a "plastid". One across the origin ends past the end.

    The genetic code, and whether it is circular, are found unless they are given.
    """
    if len(letters) < _SHORTEST:
        return []
    known = families(organelle, tuple(without))
    if circular is not False and (twice := repeated_end(letters)):
        circular = False
        log.warning(
            "The last %d bases of %s repeat its first. Trim them, or genes there are split",
            twice,
            seqid,
        )
    circle = Circle(letters, table or organelle_code(letters, organelle, known, threads), circular)
    animal = circle.table in ANIMAL_CODES and len(letters) <= _LONGEST_ANIMAL
    trnas = trna_spans(circle) if animal else {"+": [], "-": []}
    sought = [family for family in known.values() if not animal or family.gene in ANIMAL_GENES]
    found = ordered_map(lambda each: [*_candidates(circle, each, trnas, animal)], sought, threads)
    candidates = [each for some in found for each in some]
    gc.collect()  # Used pipelines hold hundreds of MB, and an assembly may have many organelles.
    chosen = sorted(_chosen(circle, candidates), key=lambda each: _forward(circle, each))
    whole = [each for each in chosen if not each.is_fragment]
    if lost := {each.family.gene for each in chosen} - {each.family.gene for each in whole}:
        log.warning(
            "Left out of %s, as only pieces were found: %s. "
            "Such a gene may be trans-spliced, or have a stop codon or a group I intron",
            seqid,
            ", ".join(sorted(lost)),
        )
    return [_gene(circle, each, seqid, n, animal) for n, each in enumerate(whole, 1)]


def _candidates(
    circle: Circle, family: Family, trnas: Mapping[str, Sequence[Interval]], animal: bool
) -> Iterator[_Candidate]:
    # Only a whole genome can be expected to have every gene.
    least = _ANIMAL_BITS if animal and circle.length >= _SHORTEST_ANIMAL else _BITS
    spliced = bool(family.first_exons) and not animal
    seeds = circle.matches(family.profile, min(least, 15))
    if family.gene == "atp8" and not animal:  # Its kinds are too unlike for one profile.
        seeds += [match for each in family.members for match in circle.matches(each, least)]
    frames = {each.frame for each in seeds}
    if least < _BITS and all(each.bits < 2 * _BITS for each in seeds):
        frames = {n for side in "+-" for n in circle.frames_within(side, 0, circle.length)}
    for each in seeds:
        # The rest of the gene may lie past a frameshift, or an intron.
        beyond = 3 * (family.profile.M - len(each.columns)) + introns.LONGEST * spliced
        reach = each.opens - beyond, each.closes + beyond
        frames.update(circle.frames_within(each.strand, *reach))
    if not frames:
        return
    chains = []
    best: dict[int, float] = {}
    for profile in family.profile, *(each for each in family.members if each is not family.profile):
        matches = circle.matches(profile, min(least, _EXON_BITS), frames)
        chains += [(profile, each) for each in introns.chains(circle, profile, matches, spliced)]
        for each in matches:
            best[each.frame] = max(each.bits, best.get(each.frame, 0))
    for profile, chain in chains:
        # To a distant relative, an exon can look like a whole gene that has diverged.
        needed = max(least, *(0.7 * best[each.frame] for each in chain.matches))
        own = trnas[chain.matches[0].strand]
        if chain.bits >= needed and (found := _completed(circle, family, profile, chain, own)):
            yield found
        elif chain.bits >= max(needed, 2 * _BITS):
            spans = [(int(each.places[0]), int(each.places[-1]) + 3) for each in chain.matches]
            yield _Candidate(family, chain.bits, chain.matches[0].strand, spans, True, True, True)


def _completed(
    circle: Circle, family: Family, profile: Any, chain: introns.Chain, trnas: Sequence[Interval]
) -> _Candidate | None:
    """The gene of a chain, unless that is a fragment: an exon, a pseudogene or a chance match."""
    first, last = chain.matches[0], chain.matches[-1]
    missing5, missing3 = int(first.columns[0]), profile.M - 1 - int(last.columns[-1])
    covered = len(np.unique(np.concatenate([each.columns for each in chain.matches])))
    start, end = start_of(circle, first, family.gene, trnas), end_of(circle, last, profile.M, trnas)
    inner = list(chain.introns)
    if missing5 < 40 and (
        exon := introns.short_first_exon(circle, profile, first, family.first_exons)
    ):
        start, inner = End(exon[0]), [exon[1], *inner]
        covered, missing5 = covered + missing5, 0
    # Any gene of a fungus's mitochondrion may have introns.
    may_be_split = bool(family.first_exons) or circle.table in (1, 3, 4)
    strong = may_be_split and any(
        each.bits >= _STRONG * len(each.columns) for each in chain.matches
    )
    cut5, cut3 = _cuts(circle, chain, (start, end), (missing5, missing3))
    cut5 = None if len(inner) > len(chain.introns) else cut5
    start, end = cut5 or start, cut3 or end
    columns = profile.M
    if chain.bits >= 2 * _BITS:  # It need not have what lies past the contig's end.
        columns -= missing5 * bool(cut5) + missing3 * bool(cut3)
    size = (end.place - start.place - length_of(inner)) / 3 / columns
    is_exon = strong or (may_be_split and chain.bits > 3 * _BITS)
    needed = 0.7 if is_exon or size > 1.4 else 0.55 if may_be_split else 0
    if size < 0.6 or covered < needed * columns:
        return None
    if family.gene == "matR" and not strong:  # The maturases in fungal introns are its relatives.
        return None
    if strong and not cut3 and missing3 > max(30, 0.2 * profile.M):
        end = End(int(last.places[-1]) + 3, partial=True)
    if strong and not cut5 and missing5 > max(30, 0.2 * profile.M):
        start = End(int(first.places[0]), partial=True)
    edges = [start.place, *(place for intron in inner for place in intron), end.place]
    if edges != sorted(set(edges)) or end.place - start.place > circle.length:
        return None
    exons = list(zip(edges[::2], edges[1::2], strict=True))
    return _Candidate(family, chain.bits, first.strand, exons, start.partial, end.partial)


def _cuts(
    circle: Circle, chain: introns.Chain, ends: tuple[End, End], missing: tuple[int, int]
) -> tuple[End | None, End | None]:
    """Each end of a gene that runs into a gap or the origin. A match across that shows a circle."""
    first, last = chain.matches[0], chain.matches[-1]
    left, right = int(first.places[0]), int(last.places[-1]) + 3
    before = max(end for _, end in circle.breaks[first.strand] if end <= left + _EDGE)
    after = min(start for start, _ in circle.breaks[first.strand] if start >= right - _EDGE)
    start = end = None
    runs_off = ends[0].place < before or (ends[0].partial and first.opens < before + 3)
    if runs_off or (left - before < _EDGE and missing[0] > _CUT):
        start = End(max(first.opens, before + (left - before) % 3), partial=True)
    runs_off = ends[1].place > after or (ends[1].partial and last.closes > after - 3)
    if runs_off or (after - right < _EDGE and missing[1] > _CUT):
        end = End(min(last.closes, after - (after - right) % 3), partial=True)
    return start, end


def _chosen(circle: Circle, candidates: list[_Candidate]) -> Iterator[_Candidate]:
    """The best first. Genes may overlap a little, and a second copy must be nearly as good."""
    taken = np.zeros(circle.length, bool)
    best: dict[str, _Candidate] = {}
    for each in sorted(candidates, key=lambda x: (x.bits < _BITS, x.is_fragment, -x.evidence)):
        places = np.concatenate([np.arange(*exon) for exon in _forward(circle, each)])
        places %= circle.length
        earlier, shared = best.get(each.family.gene), taken[places].mean()
        if each.bits >= _BITS:
            is_half = earlier and earlier.is_partial and each.is_partial
            fits = shared < 0.4 and (not earlier or each.bits >= 0.7 * earlier.bits or is_half)
        elif each.family.gene == "atp8":  # It is too short to tell, but for its usual place.
            fits = shared < 0.4 and not earlier and _precedes(circle, each, best.get("atp6"))
        else:
            fits = shared < 0.15 and not earlier and each.evidence >= _WEAK_BITS
        if fits:
            taken[places] = True
            best.setdefault(each.family.gene, each)
            yield each


def _precedes(circle: Circle, one: _Candidate, other: _Candidate | None) -> bool:
    if other is None or other.strand != one.strand:
        return False
    return (other.exons[0][0] - one.exons[-1][1] + 60) % circle.length < 160


def _forward(circle: Circle, found: _Candidate) -> list[Interval]:
    """Its exons on the forward strand, beginning in the first copy."""
    exons = found.exons if found.strand == "+" else [(-b, -a) for a, b in found.exons[::-1]]
    turn = exons[0][0] // circle.length * circle.length
    return [(start - turn, end - turn) for start, end in exons]


def _recoded(circle: Circle, found: _Candidate) -> Iterator[Recoded]:
    """A start that the code lacks, and a stop that the poly(A) tail completes."""

    def codon(start: int, size: int) -> tuple[Interval]:
        left = (start if found.strand == "+" else -start - size) % circle.length
        return ((left, left + size),)

    start, end = found.exons[0][0], found.exons[-1][1]
    first = circle.strands[found.strand][start : start + 3].decode()
    if not found.partial5 and first not in start_codons(circle.table):
        yield Recoded(codon(start, 3), "Met")
    if spare := length_of(found.exons) % 3:
        yield Recoded(codon(end - spare, spare), "TERM")


def _gene(circle: Circle, found: _Candidate, seqid: str, number: int, animal: bool) -> Gene:
    cds, family = _forward(circle, found), found.family
    name = ANIMAL_GENES[family.gene] if animal else family.gene
    tags = {"product": [family.product]}
    flags = {"flags": ["weak-homology"]} if found.bits < _BITS else {}
    gene_id = f"{seqid}.g{number}"
    shifts = (Frameshift(gap) for gap in between(cds) if gap[1] - gap[0] < LONGEST_BREAK)
    exceptions: tuple[CdsException, ...] = *shifts, *_recoded(circle, found)
    ends = found.partial5, found.partial3
    transcript = Transcript(
        f"{gene_id}.t1", tuple(cds), 0, *ends, attributes=tags, exceptions=exceptions
    )
    return Gene(
        gene_id,
        seqid,
        "+" if found.strand == "+" else "-",
        (transcript,),
        genetic_code=circle.table,
        attributes={"Name": [name], "gene": [name], "product": [family.product], **flags},
    )
