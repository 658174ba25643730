"""From placements to the genome's genes, and what became of each source gene."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, filterfalse
from typing import Literal

from marlow.checkpoints import checkpoints
from marlow.data.annotation import Gene, Transcript, between
from marlow.data.stretches import Footprint
from marlow.evidence.assembly_errors import rate_if_rough
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.misfits import MISFIT
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.lifting.candidates import codes
from marlow.genes.lifting.mending import Damaged, mended
from marlow.genes.lifting.placing import Placement
from marlow.genes.lifting.projection import FRAMESHIFT, INNER_STOP, with_utrs
from marlow.genes.lifting.source import EXTRA_COPY, proteins_of
from marlow.genes.matching.identity import shared_residues
from marlow.genes.model.trained import Model
from marlow.genes.prediction.predicting import named

Fate = Literal["same", "changed", "mended", "broken", "copy", "lost"]

#: With a smaller share of the source's residues, a mended isoform is another gene. A further copy,
#: being likelier dead, needs the second.
_SOME, _MOST = 0.3, 0.6
#: A gene that cannot be mended is a pseudogene if so much of it is still there.
_REMAINS = 0.7
#: Only genes of which so much aligns count for the rate of errors, as others may be decaying.
_ALL_THERE = 0.97


@dataclass(frozen=True)
class Outcome:
    placement: Placement
    fate: Fate
    #: It has no IDs yet.
    gene: Gene | None = None
    #: The share of the longer protein that is the same, for the isoform that has most.
    identity: float | None = None
    reason: str = ""


def unbroken(placements: Sequence[Placement]) -> list[Gene]:
    """The coding genes that need no mending, to learn from."""
    return [
        replace(_gene(each, isoforms[:1]), id=each.source.id, flaw=each.source.flaw)
        for each in placements
        if each.found and not each.copy and each.is_coding
        if (isoforms := [p.isoform for p in each.found.projections if p.isoform.cds])
    ]


@checkpoints()
def carried(
    placements: Sequence[Placement],
    assembly: Assembly,
    model: Model,
    evidence: GenomeEvidence,
    threads: int | None,
) -> list[Outcome]:
    """In the order of the placements. A further copy that is no gene has no outcome."""
    cores = Footprint(
        (each.found.place.seqid, span)
        for each in placements
        if each.found and each.is_coding
        for span in each.found.core
    )
    damaged = [list(_damaged(each)) for each in placements]
    rate = max(indel_rate(placements), evidence.vetting.indel_rate if evidence.vetting else 0)
    every = [*filter(None, chain(*damaged))]
    cds = mended(every, cores, assembly.searched, model, evidence, threads, rate)
    outcomes = (
        _outcome(each, [cds.get(one) if one else None for one in own], assembly, model.genetic_code)
        for each, own in zip(placements, damaged, strict=True)
    )
    return [
        replace(each, placement=each.placement.in_short)
        for each in outcomes
        if each.gene or not each.placement.copy
    ]


def indel_rate(placements: Sequence[Placement]) -> float:
    """The assembly's errors for each coding base, as the genes that are all there show them.

    Selection lets through fewer frameshifts than new stops and indels that keep the frame.
    """
    shifts = natural = bases = 0
    for each in placements:
        if each.found and each.is_coding and not each.copy and each.found.coverage >= _ALL_THERE:
            old, new = each.source.main, each.found.projections[0]
            bases += old.coding_bases
            shifts += len(new.guide.shifts) if FRAMESHIFT in new.faults else 0
            natural += INNER_STOP in new.faults or new.isoform.coding_bases not in (
                0,
                old.coding_bases,
            )
    return rate_if_rough(shifts, bases, natural)


def numbered(genes: Iterable[Gene], sequences: Iterable[str]) -> tuple[list[Gene], list[Gene]]:
    """The coding genes and the others, with IDs that count along each sequence."""
    by_sequence: dict[str, list[Gene]] = {name: [] for name in sequences}
    for gene in sorted(genes, key=lambda gene: (gene.span, gene.strand)):
        by_sequence[gene.seqid].append(gene)
    every = [gene for some in by_sequence.values() for gene in named(some, 0)]
    return list(filter(codes, every)), list(filterfalse(codes, every))


def _damaged(placement: Placement) -> Iterator[Damaged | None]:
    """For each isoform that is to be mended, what is left of it."""
    if found := placement.found:
        for old, new in zip(placement.source.transcripts, found.projections, strict=True):
            if new.guide.blocks and placement.is_coding:
                yield Damaged(*found.place[:2], new.guide, old.cds[-1][1] - old.cds[0][0])
            else:
                yield None


def _outcome(
    placement: Placement,
    repairs: Sequence[Transcript | None],
    assembly: Assembly,
    table: int,
) -> Outcome:
    source, found = placement.source, placement.found
    if not found:
        return Outcome(placement, "lost", reason=placement.reason)
    faults = list(dict.fromkeys(fault for each in found.projections for fault in each.faults))
    isoforms: dict[object, tuple[Transcript, float | None]] = {}
    # The unbroken come first, so that one which is mended into the same cannot take their names.
    for n in sorted(range(len(repairs)), key=lambda n: bool(found.projections[n].faults)):
        old, new, protein = source.transcripts[n], found.projections[n], placement.proteins[n]
        isoform = with_utrs(repair, new.isoform.exons) if (repair := repairs[n]) else new.isoform
        tags = {**old.attributes, **new.isoform.attributes}
        isoform, identity = replace(isoform, type=old.type, attributes=tags), None
        if isoform.cds:
            [own] = proteins_of(
                _gene(placement, [isoform]), assembly.sequences[found.place.seqid], table
            )
            shared = shared_residues(protein, own)
            identity = shared / max(len(protein), len(own), 1)
            if repair and shared < (_MOST if placement.copy else _SOME) * len(protein):
                continue
        if isoform.exons and (isoform.cds or not old.cds or source.biotype == "pseudogene"):
            isoforms.setdefault(
                (isoform.cds, *between(isoform.exons), *isoform.extent), (isoform, identity)
            )
    identities = [identity for _, identity in isoforms.values() if identity is not None]
    if placement.is_coding and not identities:
        if found.place.seqid in assembly.organelles:  # The model does not know such genes.
            return Outcome(placement, "lost", reason="an organelle's gene that needs mending")
        return _remains(placement, faults)
    if not isoforms:
        return Outcome(placement, "lost", reason="too little of it aligns")
    gene = _gene(
        placement, sorted((each for each, _ in isoforms.values()), key=lambda t: not t.cds)
    )
    gene = replace(gene, flaw=MISFIT, misfit=True) if source.misfit and not faults else gene
    fate: Fate = "same" if min(identities or [found.likeness]) == 1 else "changed"
    fate = "copy" if placement.copy else "mended" if faults and identities else fate
    return Outcome(placement, fate, gene, max(identities, default=None), ", ".join(faults))


def _remains(placement: Placement, faults: list[str]) -> Outcome:
    """What is left of a gene that has no isoform that codes."""
    assert placement.found
    reason = ", ".join(faults)
    if placement.copy or placement.found.coverage < _REMAINS:
        return Outcome(placement, "lost", reason=f"only a part of it is left: {reason}")
    exons = Transcript("", untranslated=tuple(placement.found.core))
    gene = _gene(placement, [exons]).as_pseudogene("unitary")
    return Outcome(placement, "broken", gene, reason=reason)


def _gene(placement: Placement, isoforms: Sequence[Transcript]) -> Gene:
    assert placement.found
    source, (seqid, strand, _) = placement.source, placement.found.place
    copy = {EXTRA_COPY: [str(placement.copy)]} if placement.copy else {}
    return Gene(
        "",
        seqid,
        "." if source.strand == "." else "+" if strand == "+" else "-",
        tuple(isoforms),
        "pseudogene" if source.biotype == "pseudogene" else None,
        source.genetic_code,
        source.biotype,
        {**source.attributes, **copy},
    )
