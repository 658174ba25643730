"""From an organelle's sequence to its genes."""

import gc
import logging
from collections.abc import Collection, Iterator

import numpy as np

from marlow.data.annotation import Gene, Interval, Transcript, between, length_of
from marlow.data.cds_exceptions import LONGEST_BREAK, CdsException, Frameshift, Recoded
from marlow.data.genetic_code import start_codons
from marlow.genes.organelles.candidates import BITS, NEARLY_AS_GOOD, Candidate, candidates_of
from marlow.genes.organelles.codes import ANIMAL_CODES, organelle_code
from marlow.genes.organelles.families import families
from marlow.genes.organelles.matches import Circle, repeated_end
from marlow.genes.organelles.trnas import trna_spans
from marlow.parallel import ordered_map

#: An animal's genes, and what zoologists call them.
ANIMAL_GENES = {
    "cob": "CYTB",
    **{gene: gene.upper() for gene in ("cox1", "cox2", "cox3", "atp6", "atp8")},
    **{f"nad{part}": f"ND{part}" for part in (*"123456", "4L")},
}
#: In bases: the shortest sequence that is searched, and the longest mitochondrion of an animal.
_SHORTEST, _LONGEST_ANIMAL = 150, 100_000
#: The share of a gene that may lie in better ones, as packed genes overlap; and that of a weak
#: match, which may be the shadow of another gene's frame.
_OVERLAP, _WEAK_OVERLAP = 0.4, 0.15
#: With less evidence, a piece of a genome gets a gene that it lacks.
_WEAK_EVIDENCE = 13.0
#: In bases, how far atp8 may reach into atp6, and how far before it it may end.
_INTO_ATP6, _BEFORE_ATP6 = 60, 100

log = logging.getLogger(__name__)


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
    found = ordered_map(lambda each: [*candidates_of(circle, each, trnas, animal)], sought, threads)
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


def _chosen(circle: Circle, candidates: list[Candidate]) -> Iterator[Candidate]:
    """The best first. Genes may overlap a little, and a second copy must be nearly as good."""
    taken = np.zeros(circle.length, bool)
    best: dict[str, Candidate] = {}
    for each in sorted(candidates, key=lambda x: (x.bits < BITS, x.is_fragment, -x.evidence)):
        places = np.concatenate([np.arange(*exon) for exon in _forward(circle, each)])
        places %= circle.length
        earlier, shared = best.get(each.family.gene), taken[places].mean()
        if each.bits >= BITS:
            is_half = earlier and earlier.is_partial and each.is_partial
            is_good = not earlier or each.bits >= NEARLY_AS_GOOD * earlier.bits or is_half
            fits = shared < _OVERLAP and is_good
        elif each.family.gene == "atp8":  # It is too short to tell, but for its usual place.
            fits = shared < _OVERLAP and not earlier and _precedes(circle, each, best.get("atp6"))
        else:
            fits = shared < _WEAK_OVERLAP and not earlier and each.evidence >= _WEAK_EVIDENCE
        if fits:
            taken[places] = True
            best.setdefault(each.family.gene, each)
            yield each


def _precedes(circle: Circle, one: Candidate, other: Candidate | None) -> bool:
    if other is None or other.strand != one.strand:
        return False
    gap = other.exons[0][0] - one.exons[-1][1]
    return (gap + _INTO_ATP6) % circle.length < _INTO_ATP6 + _BEFORE_ATP6


def _forward(circle: Circle, found: Candidate) -> list[Interval]:
    """Its exons on the forward strand, beginning in the first copy."""
    exons = found.exons if found.strand == "+" else [(-b, -a) for a, b in found.exons[::-1]]
    turn = exons[0][0] // circle.length * circle.length
    return [(start - turn, end - turn) for start, end in exons]


def _recoded(circle: Circle, found: Candidate) -> Iterator[Recoded]:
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


def _gene(circle: Circle, found: Candidate, seqid: str, number: int, animal: bool) -> Gene:
    cds, family = _forward(circle, found), found.family
    name = ANIMAL_GENES[family.gene] if animal else family.gene
    tags = {"product": [family.product]}
    flags = {"flags": ["weak-homology"]} if found.bits < BITS else {}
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
