"""The small inputs on which `marlow.testing` tries a plugin.

The sequence and genes are the demo's. Everything else is made up from them, with fixed seeds.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.sequences import coded, reverse_complement
from marlow.evaluation.evaluator import Results
from marlow.evidence import marks
from marlow.evidence.informants import DELETED, UNALIGNED, Informants
from marlow.evidence.local import LocalEvidence
from marlow.evidence.marks import Marks
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.graph import Lattice, build_lattice, find_candidates
from marlow.genes.lattice.states import SIGNALS
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.lattice.truth import Truth
from marlow.genes.training.training_set import training_set
from marlow.rna.alignment.encoding import GAP_CODE, UNKNOWN_CODE, Codes
from marlow.rna.benchmark.scores import BenchmarkScores, Controls

#: A piece of sequence with the genes that overlap it.
Annotated: TypeAlias = tuple[Piece, list[Gene]]


@cache
def annotated_pieces() -> list[Annotated]:
    """Pieces with genes, shortest first. Each has a masked stretch and every kind of evidence."""
    demo = Path(str(files("marlow") / "configs" / "demo"))
    genome = dict(read_genome(demo / "test.fa.gz"))
    genes = read_genes(demo / "test.gff3.gz", genome, 1)
    rng = np.random.default_rng(0)
    pieces = []
    for piece, inside in training_set(genome, genes, Grammar(), rng).pieces:
        if inside and len(piece.letters) > 2000:
            letters = piece.letters.upper()
            letters = letters[:100] + letters[100:400].lower() + letters[400:]
            channels = {
                name: each.within(piece.start, piece.end) for name, each in _marks(inside).items()
            }
            evidence = LocalEvidence(channels, _informants(letters, rng))
            pieces.append((piece._replace(letters=letters, evidence=evidence), inside))
    return sorted(pieces, key=lambda each: len(each[0].letters))


def truth_of(pieces: Sequence[Annotated]) -> Truth:
    """The pieces as one chunk."""
    return Truth(Chunk([piece for piece, _ in pieces], Grammar()), [genes for _, genes in pieces])


def thin_lattice(truth: Truth) -> Lattice:
    """The true sites, the pieces' ends and a quarter of the other sites, whatever the layout."""
    candidates = find_candidates(truth.chunk)
    kept = truth.slots(candidates)
    for side, rows, sites in candidates.groups():
        start, _ = truth.chunk.strands[side].bounds(sites.position)
        chosen = ((sites.position - start) % 4 == 0) | (sites.kind not in SIGNALS)
        kept[rows] |= sites.phases & chosen[:, np.newaxis]
    return build_lattice(candidates.keep(kept))


def mirrored(annotated: Annotated) -> Annotated:
    """The reverse complement, with its genes and evidence."""
    piece, genes = annotated
    flipped = []
    for gene in reversed(genes):
        [transcript] = gene.transcripts
        cds = tuple((piece.end - end, piece.end - start) for start, end in reversed(transcript.cds))
        transcripts = (replace(transcript, cds=cds),)
        flipped.append(Gene(gene.id, gene.seqid, "+" if gene.strand == "-" else "-", transcripts))
    letters = reverse_complement(piece.letters)
    return Piece(piece.seqid, 0, letters, piece.evidence.mirrored(len(letters))), flipped


def _marks(genes: Sequence[Gene]) -> dict[str, Marks]:
    """Evidence that agrees with the genes."""
    exons, introns, starts, stops = [], [], [], []
    for gene in genes:
        cds, (first, last) = gene.main.cds, gene.span
        sign, coding = 1 if gene.strand == "+" else -1, 0
        for start, end in cds[::sign]:
            exons.append((start, end, sign, 1, coding % 3))
            coding += end - start
        introns += [(start, end, sign) for (_, start), (end, _) in pairwise(cds)]
        start_codon, stop_codon = [(first, first + 3, sign), (last - 3, last, sign)][::sign]
        starts.append(start_codon)
        stops.append(stop_codon)
    rows: dict[str, Sequence[tuple[int, ...]]] = {
        marks.TRANSCRIPT_EXONS: exons,
        marks.TRANSCRIPT_INTRONS: introns,
        marks.PROTEIN_EXONS: exons,
        marks.PROTEIN_INTRONS: introns,
        marks.PROTEIN_STARTS: starts,
        marks.PROTEIN_STOPS: stops,
        marks.GENE_EXONS: exons,
        marks.GENE_INTRONS: introns,
        marks.GENE_STARTS: starts,
        marks.GENE_STOPS: stops,
        marks.GENE_SCOPE: [gene.span for gene in genes],
        f"{marks.TRACK}sample": exons,
    }
    return {name: Marks.of(*np.transpose(each)) for name, each in rows.items()}


def _informants(letters: bytes, rng: np.random.Generator) -> Informants:
    bases = np.tile(coded(letters), (2, 1))
    changed = rng.random(bases.shape) < [[0.1], [0.2]]
    bases[changed] = rng.integers(4, size=changed.sum())
    bases[0, 500:504], bases[1, 900:1200] = DELETED, UNALIGNED
    inserted = np.zeros_like(bases)
    inserted[:, 1500] = 2, 3
    return Informants("reference", ("near", "far"), bases, inserted)


def alignments(rows: int, columns: int) -> Codes:
    """A batch of four. Each has its own gaps, and one has an unknown base."""
    rng = np.random.default_rng(0)
    batch = rng.integers(4, size=(4, 1, columns), dtype=np.uint8).repeat(rows, 1)
    changed = rng.random(batch.shape) < 0.1
    batch[changed] = rng.integers(4, size=changed.sum())
    for number, alignment in enumerate(batch):
        alignment[1:2, 10 : 10 + number] = GAP_CODE
    batch[-1, 0, columns // 2] = UNKNOWN_CODE
    return batch


def results() -> Results:
    """A prediction that lacks every fourth gene, with transcripts and a benchmark of two tools."""
    rng = np.random.default_rng(0)
    reference = list({gene.id: gene for _, genes in annotated_pieces() for gene in genes}.values())
    predicted = []
    for gene in [gene for number, gene in enumerate(reference) if number % 4]:
        [transcript] = gene.transcripts
        exons = tuple(rng.random(len(transcript.cds)).tolist())
        scored = replace(transcript, probability=min(exons), exon_probabilities=exons)
        utr = scored.cds[-1][1], scored.cds[-1][1] + 30
        predicted.append(replace(gene, transcripts=(replace(scored, untranslated=(utr,)),)))
    blocks, replicates, tools = 60, 20, ("one", "two")
    controls = {
        method: Controls(
            {tool: rng.normal(size=(blocks, replicates)) for tool in tools},
            rng.random((blocks, replicates)),
            rng.integers(1, 9, (blocks, replicates, 16)),
        )
        for method in ("pair", "column")
    }
    rna = BenchmarkScores(
        classes=np.resize(["tRNA", "miRNA"], blocks),
        families=np.arange(blocks) % 20,
        identity=rng.uniform(0.5, 1, blocks),
        dinucleotides=rng.integers(1, 9, (blocks, 16)),
        real={tool: rng.normal(0.5, size=blocks) for tool in tools},
        controls=controls,
    )
    return Results(reference, predicted, {reference[0].seqid: _marks(reference)}, rna)
