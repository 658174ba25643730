"""Genes that the first pass broke, because it took a gene in one of their introns instead.

Each junction that leaps over a gene is parsed again with its middle cut out.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from marlow.data.annotation import Gene, Interval, joined
from marlow.evidence.local import LocalEvidence
from marlow.evidence.marks import SPLICED, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.strand import Piece
from marlow.genes.model.trained import Model
from marlow.genes.prediction.hidden_genes import spliceable_junctions
from marlow.genes.prediction.junctions import counts_of
from marlow.genes.prediction.windows import LARGEST_CHUNK, Parser, Task
from marlow.parallel import ordered_map

FEWEST_ALIGNMENTS, LONGEST_INTRON = 3, 100_000
#: A leap's least support, as a share of that of its gene's median intron.
LEAST_SHARE = 0.15
#: A host's least probability. It can be low, as its introns must all be supported.
LIKELY = 0.2
#: The bases kept inside each end of a leap, and parsed beyond it.
KEPT, AROUND = 150, 5000


@dataclass(frozen=True)
class _Locus:
    """A stretch of a sequence, without the middles of some introns."""

    seqid: str
    span: Interval
    leaps: Sequence[Interval]

    @property
    def kept(self) -> NDArray[np.intp]:
        """Shape (stretches, 2)."""
        cuts = [x for start, end in self.leaps for x in (start + KEPT, end - KEPT)]
        return np.array([self.span[0], *cuts, self.span[1]], np.intp).reshape(-1, 2)

    @property
    def _offsets(self) -> NDArray[np.intp]:
        return np.append(0, np.diff(self.kept).cumsum())

    def task(self, letters: bytes, evidence: GenomeEvidence) -> Task:
        start, end = self.span
        channels = evidence.marks[self.seqid]
        marks = {
            name: self._shortened(channels[name].within(start, end).shifted(start))
            for name in SPLICED["transcripts"]
            if name in channels
        }
        short = b"".join(letters[a:b] for a, b in self.kept.tolist())
        return Piece(self.seqid, 0, short, LocalEvidence(marks)), frozenset({"transcripts"})

    def _shortened(self, marks: Marks) -> Marks:
        """Those with both ends in what is kept."""
        kept, ends = self.kept, np.array([marks.start, marks.end])
        row = (kept[:, 0].searchsorted(ends, "right") - 1).clip(0)
        start, end = ends - kept[row, 0] + self._offsets[row]
        whole = ((ends >= kept[row, 0]) & (ends <= kept[row, 1])).all(axis=0)
        return replace(marks, start=start, end=end)[whole]

    def restored(self, gene: Gene) -> Gene | None:
        """On the whole sequence, unless an exon crosses a cut."""
        [transcript], offsets = gene.transcripts, self._offsets
        cds = np.array(transcript.cds)
        row = offsets.searchsorted(cds[:, 0], "right") - 1
        if (cds[:, 1] > offsets[row + 1]).any():
            return None
        placed: Any = (cds + (self.kept[row, 0] - offsets[row])[:, None]).tolist()
        return replace(gene, transcripts=(replace(transcript, cds=tuple(map(tuple, placed))),))


def with_hosts(
    genome: Mapping[str, bytes],
    genes: Mapping[str, Sequence[Gene]],
    model: Model,
    evidence: GenomeEvidence,
    threads: int | None,
) -> dict[str, list[Gene]]:
    """By sequence, `genes` with hosts in place of their pieces. The evidence must be vetted."""
    junctions = spliceable_junctions(genome, genes, model, evidence)
    found = {seqid: list(some) for seqid, some in genes.items()}
    for strand, sense in ("+", 1), ("-", -1):
        loci = [
            locus
            for seqid, marks in junctions.items()
            for locus in _loci(found[seqid], marks[marks.strand == sense], strand, genome[seqid])
        ]
        if not loci:
            continue
        batches = [loci[i : i + 10] for i in range(0, len(loci), 10)]
        jobs = ([each.task(genome[each.seqid], evidence) for each in batch] for batch in batches)
        with threadpool_limits(1):
            parses = ordered_map(Parser(model, evidence.vetting, strand), jobs, threads, fork=True)
            parsed = [some for batch in parses for some in batch]
        for locus, some in zip(loci, parsed, strict=True):
            for host in filter(None, map(locus.restored, some)):
                if _is_believed(host, locus, junctions[locus.seqid]):
                    others = [gene for gene in found[locus.seqid] if not _yields(gene, host)]
                    found[locus.seqid] = [*others, host]
    return found


def _loci(genes: Sequence[Gene], junctions: Marks, strand: str, letters: bytes) -> Iterator[_Locus]:
    if not genes or not (leaps := _leaps(genes, junctions)):
        return
    own = Marks.of(*np.reshape([g.span for g in genes if g.strand == strand], (-1, 2)).T)
    spans = []
    for start, end in leaps:
        near = own[(own.end > start - AROUND) & (own.start < end + AROUND)]
        left, right = int(near.start.min(initial=start)), int(near.end.max(initial=end))
        spans.append((max(left - AROUND, 0), min(right + AROUND, len(letters))))
    for start, end in joined(spans):
        if end - start <= LARGEST_CHUNK:
            yield _Locus(genes[0].seqid, (start, end), [x for x in leaps if start <= x[0] < end])


def _leaps(genes: Sequence[Gene], junctions: Marks) -> list[Interval]:
    """Junctions over a whole gene that are the commonest at both their ends. None overlap."""
    starts, ends = np.array(sorted(gene.span for gene in genes)).T
    first_end = np.append(np.minimum.accumulate(ends[::-1])[::-1], np.iinfo(np.intp).max)
    length = junctions.end - junctions.start
    wanted = first_end[starts.searchsorted(junctions.start)] <= junctions.end
    wanted &= (length > 2 * KEPT) & (length <= LONGEST_INTRON)
    for sites in junctions.start, junctions.end:
        distinct, site = np.unique(sites, return_inverse=True)
        commonest = np.full(len(distinct), FEWEST_ALIGNMENTS, np.float32)
        np.maximum.at(commonest, site, junctions.value)
        wanted &= junctions.value >= commonest[site]
    used = {intron for gene in genes for intron in gene.main.introns}
    counts, leaps = counts_of(junctions[wanted]), list[Interval]()
    for start, end in sorted(counts.keys() - used, key=lambda each: (-counts[each], each)):
        if all(end <= left or right <= start for left, right in leaps):
            leaps.append((start, end))
    return sorted(leaps)


def _is_believed(host: Gene, locus: _Locus, junctions: Marks) -> bool:
    [transcript] = host.transcripts
    leaps = set(transcript.introns).intersection(locus.leaps)
    if not leaps or transcript.partial5 or transcript.partial3:
        return False
    counts = counts_of(junctions.within(*host.span).shifted(host.span[0]))
    support = [counts.get(intron, 0) for intron in transcript.introns]
    common = min(counts[leap] for leap in leaps) >= LEAST_SHARE * median(support)
    return common and min(support) > 0 and (transcript.probability or 0) >= LIKELY


def _yields(gene: Gene, host: Gene) -> bool:
    """Whether it shares a coding base with the host."""
    near = gene.span[0] < host.span[1] and host.span[0] < gene.span[1]
    return (
        near
        and gene.strand == host.strand
        and any(
            left < end and start < right
            for start, end in gene.main.cds
            for left, right in host.main.cds
        )
    )
