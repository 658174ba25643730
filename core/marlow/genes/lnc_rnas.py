"""Long non-coding RNAs: spliced transcripts that are no part of a gene, and code for nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log, prod

from marlow.data.annotation import Gene, Interval, Transcript, length_of
from marlow.data.genetic_code import GeneticCode, spliced
from marlow.data.stretches import Footprint
from marlow.evidence.marks import TRANSCRIPT_CHAINS, Marks
from marlow.genes.prediction.spliceforms import (
    MOST_ISOFORMS,
    SUPPORT,
    Spliceform,
    spliceforms,
    support_of,
    whole_forms,
)

LNC_RNA = "lnc_RNA"
#: In bases, by the class's definition.
SHORTEST = 200
#: An open frame may code if it has so many codons, and its bases would make one as long so seldom.
FEWEST_CODONS, BY_CHANCE = 100, 0.05
#: From a start codon or the transcript's start, which may be cut, to a stop codon or its end.
_FRAME = re.compile(r"^[^*]+|M[^*]*")
_TAGS = {"ncRNA_class": ["lncRNA"], "product": ["long non-coding RNA"]}


def lnc_rnas(
    genome: Mapping[str, bytes],
    marks: Mapping[str, Mapping[str, Marks]],
    others: Sequence[Gene],
    code: GeneticCode,
) -> list[Gene]:
    """Those that the `marks` show beside the `others`, which are all genes of any kind."""
    coding = [gene for gene in others if gene.main.cds or gene.biotype == "pseudogene"]
    genes = Footprint((gene.strand + gene.seqid, gene.extent) for gene in coding)
    # A small RNA may lie in an intron of its host.
    rnas = Footprint(
        (strand + gene.seqid, exon)
        for gene in others
        if not gene.main.cds
        for strand in (gene.strand if gene.biotype == LNC_RNA else "+-")
        for each in gene.transcripts
        for exon in each.exons
    )
    found: list[Gene] = []
    for seqid in filter(marks.__contains__, genome):
        chains = marks[seqid].get(TRANSCRIPT_CHAINS) or Marks.of()
        own = []
        for sign, strand in (1, "+"), (-1, "-"):
            forms, name = spliceforms(chains[chains.strand == sign]), strand + seqid
            for locus in _free_loci([form for form in forms if form.introns], genes, name):
                isoforms = _isoforms(locus)
                exons = (exon for form, _ in isoforms for exon in form.exons)
                if isoforms and not any(rnas.touch(name, exon) for exon in exons):
                    bases = (spliced(genome[seqid], form.exons, strand) for form, _ in isoforms)
                    if not any(may_code(each, code) for each in bases):
                        own.append((isoforms[0][0].span, sign, isoforms))
        for number, (_, sign, isoforms) in enumerate(sorted(own, key=lambda x: x[:2]), 1):
            found.append(_gene(f"{seqid}.n{number}", seqid, sign, isoforms))
    return found


def may_code(bases: bytes, code: GeneticCode) -> bool:
    """Whether a transcript has an open frame that its length and composition do not explain."""
    frames = (frame for at in range(3) for frame in _FRAME.findall(code.translate(bases[at:])))
    if (longest := max(map(len, frames), default=0)) < FEWEST_CODONS:
        return False
    shares = {base: (bases.count(base.encode()) + 1) / (len(bases) + 4) for base in "ACGT"}
    stops = sum(prod(map(shares.__getitem__, codon)) for codon in code.stops)
    starts = 3 + len(bases) * prod(map(shares.__getitem__, "ATG"))
    return log(starts) + longest * log(1 - stops) < log(BY_CHANCE)


def _free_loci(forms: list[Spliceform], genes: Footprint, name: str) -> Iterator[list[Spliceform]]:
    """The forms that touch no gene, in groups that overlap.

    A group is a gene's UTR if most alignments of its introns go on into a gene.
    """
    free, onward = [], defaultdict[Interval, float](float)
    for form in forms:
        if not genes.touch(name, form.span):
            free.append(form)
            continue
        for intron in form.introns:
            onward[intron] += form.alignments
    for locus in _loci(free):
        linked = max(onward[intron] for intron in locus[0].introns)
        if linked < sum(form.alignments for form in locus):
            yield locus


def _loci(forms: Iterable[Spliceform]) -> Iterator[list[Spliceform]]:
    """Runs of forms that overlap, each with its commonest first."""
    loci: list[list[Spliceform]] = []
    reach = 0
    for form in sorted(forms, key=lambda form: form.exons):
        if form.span[0] >= reach:
            loci.append([])
        loci[-1].append(form)
        reach = max(reach, form.span[1])
    return (sorted(locus, key=lambda form: -form.alignments) for locus in loci)


def _isoforms(locus: Sequence[Spliceform]) -> list[tuple[Spliceform, float]]:
    found: list[tuple[Spliceform, float]] = []
    for form in whole_forms(locus):
        is_long = length_of(form.exons) >= SHORTEST
        if is_long and (support := support_of(form, locus, [each for each, _ in found])):
            found.append((form, support))
    return found[:MOST_ISOFORMS]


def _gene(name: str, seqid: str, sign: int, isoforms: list[tuple[Spliceform, float]]) -> Gene:
    transcripts = tuple(
        Transcript(
            f"{name}.t{number}",
            untranslated=form.exons,
            attributes={**_TAGS, SUPPORT: [f"{support:.0f}"]},
        )
        for number, (form, support) in enumerate(isoforms, 1)
    )
    return Gene(name, seqid, "+" if sign > 0 else "-", transcripts, biotype=LNC_RNA)
