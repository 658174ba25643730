"""From one CDS for each gene to all that transcripts show: more genes, isoforms and UTRs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from marlow.data.annotation import Gene, Interval, between
from marlow.data.genetic_code import genetic_code
from marlow.evidence.marks import TRANSCRIPT_CHAINS, TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.hidden_genes import hidden_genes
from marlow.genes.prediction.host_genes import with_hosts
from marlow.genes.prediction.isoforms import with_isoforms
from marlow.genes.prediction.junctions import spliceable
from marlow.genes.prediction.spliceforms import Spliceform, spliceforms
from marlow.genes.prediction.utrs import Reads, apart, with_utrs
from marlow.genes.prediction.whole_isoforms import with_whole_isoforms

#: How far an isoform or a UTR may reach past the main CDS, introns included.
REACH = 30_000


def whole_genes(decoder: Decoder, genes: Mapping[str, list[Gene]]) -> dict[str, list[Gene]]:
    """By sequence and from left to right, these genes with all that transcripts add."""
    genome, grammar = decoder.genome, decoder.model.config.grammar
    shown = {
        seqid: marks for seqid, marks in shown_marks(decoder.evidence).items() if seqid in genes
    }
    junctions = {
        seqid: every[spliceable(every, genome[seqid], grammar)]
        for seqid, marks in shown.items()
        if (every := marks.get(TRANSCRIPT_INTRONS))
    }
    found = {**genes, **with_hosts(decoder, hidden_genes(decoder, genes, junctions), junctions)}
    for seqid, marks in shown.items():
        if some := sorted(found[seqid], key=lambda gene: gene.span):
            found[seqid] = completed(some, genome[seqid], marks, grammar)
    return found


def shown_marks(evidence: GenomeEvidence) -> dict[str, Mapping[str, Marks]]:
    """The marks of the sequences that have transcripts, unless those are only gene models."""
    sources = [source for source in evidence.files if source.kind == "transcripts"]
    if sources and all(source.predicted for source in sources):
        return {}
    return {s: each for s, each in evidence.marks.items() if "transcripts" in evidence.kinds_on(s)}


def completed(
    genes: Sequence[Gene], letters: bytes, marks: Mapping[str, Marks], grammar: Grammar
) -> list[Gene]:
    """The genes of one sequence, from left to right, with their isoforms and UTRs."""
    coverage = marks.get(TRANSCRIPT_EXONS) or Marks.of()
    every = marks.get(TRANSCRIPT_INTRONS) or Marks.of()
    # Of the junctions with other motifs, only those that the parse has accepted are believed.
    used = [(start << 32) + end for gene in genes for start, end in gene.main.introns]
    accepted = np.isin((every.start << 32) + every.end, used)
    junctions = every[accepted | spliceable(every, letters, grammar)]
    reads = {
        strand: Reads(coverage[coverage.strand != other], junctions[junctions.strand != other])
        for strand, other in (("+", -1), ("-", 1))
    }
    genes = list(genes)
    strands = {strand: [i for i, g in enumerate(genes) if g.strand == strand] for strand in reads}
    chains, code = marks.get(TRANSCRIPT_CHAINS) or Marks.of(), genetic_code(grammar.genetic_code)
    either = _Exons(genes, len(letters))
    for strand, rows in strands.items():
        forms = _Forms(spliceforms(chains[chains.strand != (-1 if strand == "+" else 1)]))
        exons, reached = _Exons([genes[i] for i in rows], len(letters)), 0
        for i in rows:
            left, right = exons.room(genes[i].span)
            if reached <= genes[i].span[0]:
                left = max(left, reached)
            gene, judged = genes[i], dict[Interval, float]()
            if own := forms.of(gene):
                start, end = either.room(gene.span)
                rooms = (left, right), (max(left, start), min(right, end))
                gene, judged = with_whole_isoforms(gene, own, letters, code, rooms)
            gene = with_isoforms(
                gene, letters, reads[strand].junctions, (left, right), grammar, judged
            )
            genes[i], reached = gene, max(reached, gene.span[1])
    if not coverage:
        return genes
    exons = _Exons(genes, len(letters))
    for i, gene in enumerate(genes):
        (start, end), (left, right) = gene.span, exons.room(gene.span)
        bounded = left > max(start - REACH, 0), right < min(end + REACH, len(letters))
        genes[i] = with_utrs(gene, reads[gene.strand], (left, right), bounded)
    for rows in strands.values():
        previous = None
        for i in rows:
            if previous is not None and genes[previous].span[1] <= genes[i].span[0]:
                genes[previous], genes[i] = apart(genes[previous], genes[i])
            if previous is None or genes[previous].span[1] < genes[i].span[1]:
                previous = i
    return list(map(_distinct, genes))


def _distinct(gene: Gene) -> Gene:
    """Isoforms may have differed only in what a neighbour has taken of their UTRs."""
    if len(gene.transcripts) == 1:
        return gene
    keys = [(each.cds, between(each.exons)) for each in gene.transcripts]
    firsts = (each for n, each in enumerate(gene.transcripts) if keys.index(keys[n]) == n)
    return replace(gene, transcripts=tuple(firsts))


class _Forms:
    """The spliceforms of one strand, commonest first."""

    def __init__(self, forms: Sequence[Spliceform]) -> None:
        self._forms = forms
        self._starts, self._ends = np.reshape([form.span for form in forms], (-1, 2)).T.copy()

    def of(self, gene: Gene) -> list[Spliceform]:
        """Those that overlap its CDS, if any of them is spliced."""
        start, end = gene.span
        rows = np.flatnonzero((self._starts < end) & (self._ends > start)).tolist()
        near = [self._forms[row] for row in rows]
        return near if any(form.introns for form in near) else []


class _Exons:
    """The coding exons of some genes."""

    def __init__(self, genes: Sequence[Gene], length: int) -> None:
        exons = [exon for gene in genes for each in gene.transcripts for exon in each.cds]
        self._starts, self._ends = np.sort([(0, 0), *exons, (length, length)], axis=0).T.copy()

    def room(self, span: Interval) -> Interval:
        """From the nearest one on the left of a gene to the nearest on its right."""
        start, end = span
        left = self._ends[self._ends.searchsorted(start, "right") - 1]
        right = self._starts[self._starts.searchsorted(end)]
        # One that holds an end of the gene leaves no room there.
        held = [self._starts.searchsorted(x) > self._ends.searchsorted(x, "right") for x in span]
        return (
            start if held[0] else max(int(left), start - REACH),
            end if held[1] else min(int(right), end + REACH),
        )
