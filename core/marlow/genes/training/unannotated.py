"""Finding where an annotation lacks genes, so that training does not learn them as intergenic.

The annotated genes show what coding sequence looks like. If much of what looks so lies between
them, and is no repeat, genes are missing.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene, Interval
from marlow.data.genetic_code import coding_sequence
from marlow.data.sequences import coded
from marlow.genes.lattice.grammar import Grammar, word_table
from marlow.genes.lattice.strand import SPACER, Chunk, Piece, with_reverse_strand
from marlow.genes.training.repeated import Repeats
from marlow_kernels.genes import scanning

#: An annotation that seems to lack less than this is whole: pseudogenes account for so much.
WHOLE = 0.08
#: One that lacks more than this is a sample, and nothing far from its genes can be trusted.
SAMPLE = 0.6
#: This much beside each gene is always taken as intergenic; more where genes are long.
SHORTEST_FLANK = 450
#: A coding stretch takes a gene's length with it on each side, up to this.
LONGEST_REACH = 5000
#: So many coding stretches between two genes are a region that nobody annotated.
UNANNOTATED_REGION = 100
#: The least score, in nats, of a stretch that may be coding, and of one that surely is.
LIKELY, SURE = 12, 25
_WINDOW, _JUDGED_WINDOWS, _KNOWN_GENES = 500_000, 40, 4000
_STOP = -1e4

log = logging.getLogger(__name__)


def unannotated_stretches(
    genome: Mapping[str, bytes], genes: Mapping[str, Sequence[Gene]], grammar: Grammar
) -> dict[str, list[Interval]]:
    """The stretches between genes that may hold others; none, if the annotation looks whole."""
    if not genes:
        return {}
    search = _CodingSearch(genome, genes, grammar)
    overall, among_genes = search.missing_shares()
    if overall < WHOLE:
        return {}
    lengths = [gene.span[1] - gene.span[0] for each in genes.values() for gene in each]
    flank = max(SHORTEST_FLANK, int(np.median(lengths)) // 8)
    reach = min(int(np.quantile(lengths, 0.75)), LONGEST_REACH)
    stretches = {}
    for seqid, gaps in search.gaps.items():
        doubtful = gaps + np.array([flank, -flank])
        doubtful[0, 0], doubtful[-1, 1] = 0, len(genome[seqid])
        if overall <= SAMPLE:
            spans = search.between_genes(seqid)
            gap = _holder(gaps, spans)
            if among_genes < WHOLE:
                crowded = np.bincount(gap)[gap] >= UNANNOTATED_REGION
                spans, gap = spans[crowded], gap[crowded]
            around = np.clip(
                spans + np.array([-reach, reach]), doubtful[gap, :1], doubtful[gap, 1:]
            )
            # A flank gives way where the missing gene lies within it.
            doubtful = np.vstack([around, spans])
        stretches[seqid] = [(start, end) for start, end in doubtful.tolist() if start < end]
    if count := sum(len(each) for each in stretches.values()):
        log.info("%d stretches seem to hold genes that are not annotated, and are left out", count)
    return stretches


def _between(spans: Sequence[Interval], length: int) -> NDArray[np.intp]:
    """Before, between and after these spans; where two overlap, its end precedes its start."""
    starts, ends = np.array(sorted(spans)).T
    return np.column_stack([np.append(0, np.maximum.accumulate(ends)), np.append(starts, length)])


def _holder(stretches: NDArray[np.intp], spans: NDArray[np.intp]) -> NDArray[np.intp]:
    """The row of `stretches` that holds each span whole, or -1."""
    row = np.searchsorted(stretches[:, 0], spans[:, 0], side="right") - 1
    return np.where(spans[:, 1] <= np.append(stretches[:, 1], 0)[row], row, -1)


class _CodingSearch:
    """Finds what is like the annotated genes in its codons."""

    def __init__(
        self, genome: Mapping[str, bytes], genes: Mapping[str, Sequence[Gene]], grammar: Grammar
    ) -> None:
        self.genome, self.grammar = genome, grammar
        self.gaps, self.introns = {}, {}
        for seqid, annotated in genes.items():
            length = len(genome[seqid])
            self.gaps[seqid] = _between([gene.span for gene in annotated], length)
            exons = [exon for gene in annotated for each in gene.transcripts for exon in each.cds]
            rest = _between(exons, length)
            self.introns[seqid] = rest[_holder(self.gaps[seqid], rest) < 0]
        self.windows = [
            (seqid, start)
            for seqid in sorted(genes)
            for start in range(0, len(genome[seqid]), _WINDOW)
        ]
        bases = sum(len(genome[seqid]) for seqid in genes)
        self.windows = self.windows[:: 1 + bases // (_JUDGED_WINDOWS * _WINDOW)]
        known = (
            gene for seqid in sorted(genes) for gene in sorted(genes[seqid], key=lambda g: g.span)
        )
        self.scores, self.in_frame = self._codon_scores(islice(known, _KNOWN_GENES))

    def _codon_scores(self, genes: Iterator[Gene]) -> NDArray[np.float64]:
        """For each pair of codons, the log odds that the second follows the first in a gene.

        The odds are against the genome, and then against genes read in any frame.
        """
        coding, shifted, anywhere = np.zeros((3, 4**6 + 1))
        for gene in genes:
            transcript = gene.main
            cds = coding_sequence(self.genome[gene.seqid], gene.strand, transcript)
            words = scanning.kmers(coded(cds[transcript.phase :]), 6)
            np.add.at(coding, words[5::3], 1)
            np.add.at(shifted, words, 1)
        for seqid, start in self.windows:
            words = scanning.kmers(coded(self.genome[seqid][start : start + _WINDOW]), 6)
            anywhere += np.bincount(words, minlength=len(anywhere))

        def chain(counts: NDArray[np.float64]) -> NDArray[np.float64]:
            pairs = counts.reshape(64, 64)
            pairs = pairs + 500 * (pairs.sum(axis=0) + 1) / (pairs.sum() + 64)
            return np.asarray(np.log(pairs / pairs.sum(axis=1, keepdims=True)))

        nulls = [chain(with_reverse_strand(each[:-1])) for each in (anywhere, shifted)]
        scores = chain(coding[:-1]) - np.array(nulls)
        scores[:, :, word_table(self.grammar.stops)[:-1] > 0] = _STOP
        return np.column_stack([scores.reshape(2, -1), [_STOP, _STOP]])

    @cached_property
    def repeats(self) -> Repeats:
        return Repeats(self.genome)

    def missing_shares(self) -> tuple[float, float]:
        """Of the surely coding stretches, the share between genes: overall, and round most genes.

        The second is blind to what gathers where genes are few, as old transposons do.
        """
        found, counts = [], []
        for seqid, start in self.windows:
            spans = self._stretches(seqid, start, SURE)
            regions = self.gaps[seqid], self.introns[seqid]
            between, within = (spans[_holder(each, spans) >= 0] for each in regions)
            found.append((seqid, between, within))
            bases = (np.diff(each.clip(start, start + _WINDOW)).clip(0).sum() for each in regions)
            counts.append((len(spans) - len(between) - len(within), len(between), *bases))
        exonic, intergenic, gap_bases, intron_bases = np.array(counts).T
        if intergenic.sum() <= WHOLE * exonic.sum():  # Then the repeats need not be found.
            return 0.0, 0.0
        intergenic = np.array([len(self._unique(seqid, between)) for seqid, between, _ in found])
        intronic = sum(len(self._unique(seqid, within)) for seqid, _, within in found)
        # Pseudogenes, old transposons and chance are as common in long introns as between genes.
        missing = intergenic - intronic * gap_bases / max(intron_bases.sum(), _WINDOW)
        overall = max(missing.sum(), 0) / max(missing.sum() + exonic.sum(), 1)
        shares = missing.clip(0) / np.maximum(missing + exonic, 1)
        return float(overall), float(np.median(shares.repeat(exonic)) if exonic.any() else overall)

    def between_genes(self, seqid: str) -> NDArray[np.intp]:
        """The stretches that are likely to be coding, and are neither annotated nor repeats."""
        found = []
        for start in range(0, len(self.genome[seqid]), _WINDOW):
            spans = self._stretches(seqid, start, LIKELY)
            found.append(self._unique(seqid, spans[_holder(self.gaps[seqid], spans) >= 0]))
        return np.vstack([np.zeros((0, 2), np.intp), *found])

    def _unique(self, seqid: str, spans: NDArray[np.intp]) -> NDArray[np.intp]:
        letters = [self.genome[seqid][start:end] for start, end in spans.tolist()]
        at, repeated = self.repeats.positions(b"".join(letters))
        owner = np.searchsorted(np.cumsum(spans[:, 1] - spans[:, 0]), at, side="right")
        return spans[np.bincount(owner, repeated - 0.2, len(spans)) <= 0]

    def _stretches(self, seqid: str, start: int, least: float) -> NDArray[np.intp]:
        """The best-scoring runs of codons in each of the six frames."""
        letters = self.genome[seqid][start : start + _WINDOW]
        found = []
        for strand in Chunk([Piece(seqid, start, letters)], self.grammar).strands:
            for frame in range(3):
                words = strand.kmers(6)[frame::3]
                total = np.cumsum(self.scores.take(words))
                height = total - np.minimum.accumulate(total)
                lows, high = np.flatnonzero(height == 0), np.flatnonzero(height >= least)
                # Each run is taken from where it leaves zero to its highest point.
                run = np.searchsorted(lows, high) - 1
                order = np.lexsort((-height[high], run))
                runs, best = np.unique(run[order], return_index=True)
                ends = np.column_stack([lows[runs], high[order][best]])
                # GC-rich islands score well in every frame, and genes in one.
                framed = np.diff(np.cumsum(self.in_frame.take(words))[ends])[:, 0] >= least / 2
                spans = 3 * ends[framed] + frame + 1
                found.append(strand.forward(spans) - SPACER + start)
        return np.vstack(found).clip(start, start + len(letters))
