"""From one CDS for each gene to all that transcripts show: more genes, isoforms and UTRs."""

from collections.abc import Mapping, Sequence

import numpy as np

from marlow.data.annotation import Gene, Interval
from marlow.evidence.marks import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.hidden_genes import hidden_genes
from marlow.genes.prediction.host_genes import with_hosts
from marlow.genes.prediction.isoforms import with_isoforms
from marlow.genes.prediction.junctions import spliceable
from marlow.genes.prediction.utrs import Reads, apart, with_utrs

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
    for strand, rows in strands.items():
        exons, reached = _Exons([genes[i] for i in rows], len(letters)), 0
        for i in rows:
            left, right = exons.room(genes[i].span)
            if reached <= genes[i].span[0]:
                left = max(left, reached)
            gene = with_isoforms(genes[i], letters, reads[strand].junctions, (left, right), grammar)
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
    return genes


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
