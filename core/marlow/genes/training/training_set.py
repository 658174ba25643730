"""From a reference annotation to pieces of continuous sequence whose true parse is known."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.data.genetic_code import coding_sequence, genetic_code
from marlow.data.sequences import SHORTEST_GAP, coded
from marlow.evidence.informants import by_nearness
from marlow.evidence.kinds import Kind
from marlow.evidence.sources import GenomeEvidence
from marlow.genes.lattice.feature import Feature
from marlow.genes.lattice.grammar import SHORTEST_EXON, Grammar
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.lattice.truth import Truth
from marlow.genes.training.unannotated import unannotated_stretches

#: Sequence is cut at a random place after about this many genes, and whatever the cut falls in
#: teaches the model about partial genes.
GENES_PER_PIECE = 8
#: The true extent of an unusable gene is in doubt, so this much on each side is masked with it.
MASKED_FLANK = 200
CHUNK_BASES = 200_000
#: Past either of these, a random sample of the pieces is used.
MOST_GENES, MOST_BASES = 4000, 60_000_000
_CLEARANCE = 2 * SHORTEST_EXON
_GAP = re.compile(b"[^ACGT]{%d}" % SHORTEST_GAP)


@dataclass(frozen=True)
class TrainingSet:
    pieces: list[tuple[Piece, list[Gene]]]
    #: How many genes are used, and how many are masked for each reason.
    counts: dict[str, int]
    #: The kinds of evidence that the pieces carry.
    evidence: frozenset[Kind] = frozenset()

    def withholding(self, shares: Mapping[Kind, float], rng: np.random.Generator) -> "TrainingSet":
        """With each kind of evidence taken from a random share of the pieces."""
        pieces = []
        for piece, genes in self.pieces:
            kinds = [kind for kind in sorted(self.evidence) if rng.random() < shares.get(kind, 0)]
            pieces.append((piece._replace(evidence=piece.evidence.without(kinds)), genes))
        return replace(self, pieces=pieces)

    def informed(self, evidence: GenomeEvidence, features: Sequence[Feature]) -> "TrainingSet":
        """With this evidence on every piece, less the informants that no feature chooses."""
        chosen: set[str] = set()
        if projection := evidence.projection:
            names = by_nearness(
                (coded(piece.letters), projection.informants(piece.seqid, piece.start, piece.end))
                for piece, _ in self.pieces
            )
            comparative = [each for each in features if each.needs == "alignments"]
            chosen.update(*(each.choose_informants(names) for each in comparative))
        pieces = []
        for piece, genes in self.pieces:
            local = evidence.local(piece.seqid, piece.start, piece.end, chosen)
            pieces.append((piece._replace(evidence=local), genes))
        return replace(self, pieces=pieces, evidence=evidence.kinds)

    def chunks(self, grammar: Grammar, folds: int) -> list[Truth]:
        """Chunks of about equal size: a multiple of `folds` of them, given enough pieces."""
        bases = sum(len(piece.letters) for piece, _ in self.pieces)
        count = min(folds * -(-bases // (folds * CHUNK_BASES)), len(self.pieces))
        groups = [tuple(zip(*self.pieces[i::count], strict=True)) for i in range(count)]
        return [Truth(Chunk(pieces, grammar), genes) for pieces, genes in groups]

    @property
    def longest_gene(self) -> int:
        spans = [gene.span[1] - gene.span[0] for _, genes in self.pieces for gene in genes]
        return int(np.quantile(spans, 0.99))


def training_set(
    genome: Mapping[str, bytes],
    genes: Sequence[Gene],
    grammar: Grammar,
    rng: np.random.Generator,
    *,
    whole: bool = False,
    longest: int | None = None,
) -> TrainingSet:
    """Sequences without a usable gene are left out: most likely nobody annotated them.

    Unless the genes are known to be `whole`, so are stretches that seem to hold others.
    A piece of over `longest` bases is cut between its genes.
    """
    by_sequence = defaultdict(list)
    for gene in genes:
        by_sequence[gene.seqid].append(gene)
    counts = Counter({"used": 0})
    pieces: list[tuple[Piece, list[Gene]]] = []
    for seqid in by_sequence.keys() - genome.keys():
        counts["sequence not in the genome"] += len(by_sequence.pop(seqid))
    doubtful = {} if whole else unannotated_stretches(genome, by_sequence, grammar)
    for seqid, annotated in sorted(by_sequence.items()):
        usable, masked = _sort_out(annotated, genome[seqid], grammar, counts)
        if usable:
            holes = _holes(usable, masked, len(genome[seqid]), rng) + doubtful.get(seqid, [])
            pieces += _pieces(seqid, genome[seqid], usable, holes, longest)
    pieces = [pieces[i] for i in rng.permutation(len(pieces))]
    sizes = np.cumsum([(len(inside), len(piece.letters)) for piece, inside in pieces], axis=0)
    enough = 1 + np.count_nonzero((sizes < (MOST_GENES, MOST_BASES)).all(axis=1)) if pieces else 0
    if enough < len(pieces):
        used = len({(gene.seqid, gene.span) for _, inside in pieces[:enough] for gene in inside})
        counts["more than are needed"], counts["used"] = counts["used"] - used, used
    return TrainingSet(pieces[:enough], dict(counts))


def _sort_out(
    genes: Sequence[Gene], letters: bytes, grammar: Grammar, counts: Counter[str]
) -> tuple[list[Gene], list[Interval]]:
    """The usable genes, each with its longest usable isoform, and the spans of the others."""
    judged = []
    for gene in genes:
        isoforms = sorted(gene.transcripts, key=lambda t: -t.coding_bases)
        faults = [gene.flaw or _fault(each, gene.strand, letters, grammar) for each in isoforms]
        if all(faults):
            judged.append((gene, faults[0]))
        else:
            judged.append((replace(gene, transcripts=(isoforms[faults.index(None)],)), None))
    judged.sort(key=lambda pair: pair[0].span)
    starts, ends = np.array([gene.span for gene, _ in judged]).T
    touches_earlier = np.append(False, starts[1:] <= np.maximum.accumulate(ends)[:-1])
    overlaps = touches_earlier | np.append(touches_earlier[1:], False)
    usable, masked = [], []
    for (gene, fault), overlap in zip(judged, overlaps, strict=True):
        reason = fault or ("overlaps another gene" if overlap else None)
        counts[reason or "used"] += 1
        if reason:
            masked.append(gene.span)
        else:
            usable.append(gene)
    return usable, masked


def _fault(transcript: Transcript, strand: str, letters: bytes, grammar: Grammar) -> str | None:
    """Why the grammar cannot produce this transcript, if it cannot."""
    cds = coding_sequence(letters, strand, transcript)
    if transcript.partial5 or cds[:3].decode() not in grammar.starts:
        return "no start codon"
    if transcript.partial3 or len(cds) % 3 or cds[-3:].decode() not in grammar.stops:
        return "no stop codon"
    if "*" in genetic_code(grammar.genetic_code).translate(cds[:-3]):
        return "inner stop codon"
    if any(end - start < SHORTEST_EXON for start, end in transcript.cds):
        return "exon too short"
    for (_, start), (end, _) in pairwise(transcript.cds):
        if end - start < grammar.shortest_intron:
            return "intron too short"
        ends = Transcript("", ((start, start + 2), (end - 2, end)))
        motif = coding_sequence(letters, strand, ends).decode()
        if f"{motif[:2]}-{motif[2:]}" not in grammar.introns:
            return "unusual splice sites"
    return "exon holds a gap" if _GAP.search(cds) else None


def _holes(
    genes: Sequence[Gene], masked: Sequence[Interval], length: int, rng: np.random.Generator
) -> list[Interval]:
    """What to leave out around unusable genes, and the cuts, which are holes of no width."""
    starts, ends = np.array([gene.span for gene in genes]).T
    edges = np.array([x for gene in genes for exon in gene.main.cds for x in exon])
    holes = []
    for start, end in masked:
        # The flanks stop short of the usable genes on either side.
        before = np.searchsorted(starts, start)
        left = (ends[before - 1] + start) // 2 if before else 0
        right = (end + starts[before] + 1) // 2 if before < len(genes) else length
        holes.append((int(max(left, start - MASKED_FLANK)), int(min(right, end + MASKED_FLANK))))
    for i in range(GENES_PER_PIECE, len(genes) - 1, GENES_PER_PIECE):
        cut = int(rng.integers(starts[i], starts[i + 1]))
        if np.searchsorted(edges, cut - _CLEARANCE) == np.searchsorted(edges, cut + _CLEARANCE):
            holes.append((cut, cut))
    return holes


def _pieces(
    seqid: str,
    letters: bytes,
    genes: Sequence[Gene],
    holes: Sequence[Interval],
    longest: int | None,
) -> Iterator[tuple[Piece, list[Gene]]]:
    starts, ends = zip(*(gene.span for gene in genes), strict=True)
    start = 0
    for end, resume in [*sorted(holes), (len(letters), len(letters))]:
        count = -(-(end - start) // longest) if longest else 1
        for left, right in pairwise(_cuts(start, end, count, starts, ends) if start < end else ()):
            if (own := letters[left:right]).strip(b"Nn"):
                inside = genes[bisect_right(ends, left) : bisect_left(starts, right)]
                yield Piece(seqid, left, own), list(inside)
        start = max(start, resume)


def _cuts(
    start: int, end: int, count: int, starts: Sequence[int], ends: Sequence[int]
) -> list[int]:
    """The ends of `count` equal parts of a stretch. One that meets a gene moves past it."""
    cuts = {start, end}
    for step in range(1, count):
        cut = start + step * (end - start) // count
        met = bisect_right(ends, cut - _CLEARANCE)
        if met < len(starts) and starts[met] < cut + _CLEARANCE:
            following = starts[met + 1] if met + 1 < len(starts) else end
            cut = (ends[met] + min(following, end)) // 2 if ends[met] < end else end
        cuts.add(cut)
    return sorted(cuts)
