"""Train the shipped models, measure them on held-out chromosomes and write their cards.

DATA holds a folder for each of `SPECIES`, with {train,test}.{fa,gff3}.gz. That of cerevisiae has
SGD's whole R64 release instead, as genome.fa.gz and genes.gff3.gz.
"""

import argparse
import gzip
import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from marlow.data.annotation import Gene
from marlow.evaluation.evaluator import Evaluator, Results
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome
from marlow.genes.lattice.graph import find_candidates
from marlow.genes.lattice.optimisation import maximise
from marlow.genes.lattice.strand import Piece
from marlow.genes.lattice.trainer import TrainingProblem
from marlow.genes.model.model_file import DEFAULT_CONFIG, load_model_file
from marlow.genes.model.shipped import MODELS, Card, Source
from marlow.genes.model.trained import Model
from marlow.genes.prediction.predicting import predict_genes
from marlow.genes.training.supervised import train_from
from marlow.genes.training.training_set import TrainingSet, training_set
from marlow.plugin.registry import create

POOLED = "fungi"
#: Genes from each species in the pooled model, and at most in a species' own.
POOLED_GENES, OWN_GENES = 700, 2000
SHORT_CONTIG = 500


@dataclass(frozen=True)
class Species:
    name: str
    credit: str
    trained_on: str
    tested_on: str


SPECIES = {
    "cerevisiae": Species(
        "Saccharomyces cerevisiae S288C (R64)",
        "Saccharomyces Genome Database; dubious open reading frames are left out",
        "chromosomes I to XII",
        "chromosomes XIII to XVI",
    ),
    "cryptococcus": Species(
        "Cryptococcus neoformans H99",
        "Broad Institute; annotation as served by FungiDB",
        "chromosome 1",
        "chromosome 2",
    ),
    "pombe": Species(
        "Schizosaccharomyces pombe 972h- (ASM294v3)",
        "PomBase, through RefSeq",
        "chromosome I",
        "chromosome III",
    ),
    "zymoseptoria": Species(
        "Zymoseptoria tritici IPO323",
        "Joint Genome Institute; an automatic annotation of 2008, with many errors of its own",
        "chromosome 2",
        "chromosome 9",
    ),
}
YEAST_TEST = {"chrXIII", "chrXIV", "chrXV", "chrXVI"}

Annotated = tuple[dict[str, bytes], list[Gene]]


@cache
def read(data: Path, species: str, part: str) -> Annotated:
    """The sequences and genes of a species' `train` or `test` part."""
    folder = data / species
    if species != "cerevisiae":
        genome = dict(read_genome(folder / f"{part}.fa.gz"))
        return genome, read_genes(folder / f"{part}.gff3.gz", genome)
    genome, genes = read_yeast(folder)
    names = YEAST_TEST if part == "test" else genome.keys() - YEAST_TEST - {"chrmt"}
    return {name: genome[name] for name in sorted(names)}, [g for g in genes if g.seqid in names]


@cache
def read_yeast(folder: Path) -> Annotated:
    """Dubious frames are no genes, and most overlap a real one, which training would then mask."""
    genome, annotation = dict(read_genome(folder / "genome.fa.gz")), folder / "genes.gff3.gz"
    with gzip.open(annotation, "rt") as lines:
        text = lines.read()
    dubious = set(re.findall(r"\tID=([^;]+);.*orf_classification=Dubious", text))
    return genome, [gene for gene in read_genes(annotation, genome) if gene.id not in dubious]


def sample(data: Path, species: str, genes: int) -> TrainingSet:
    """Random pieces of a species' training part that hold about this many genes."""
    grammar = load_model_file(DEFAULT_CONFIG).grammar
    pieces = training_set(*read(data, species, "train"), grammar, np.random.default_rng(0)).pieces
    used: set[tuple[str, tuple[int, int]]] = set()
    kept = []
    for piece, inside in pieces:
        if len(used) < genes:
            kept.append((piece, inside))
            used.update((gene.seqid, gene.span) for gene in inside)
    return TrainingSet(kept, {"used": len(used)})


def train(samples: list[TrainingSet], threads: int | None) -> Model:
    pieces = [piece for each in samples for piece in each.pieces]
    pooled = TrainingSet(pieces, {"used": sum(each.counts["used"] for each in samples)})
    model = train_from(pooled, load_model_file(DEFAULT_CONFIG), 0, threads)
    return for_short_contigs(model, samples) if len(samples) > 1 else model


def for_short_contigs(model: Model, samples: list[TrainingSet]) -> Model:
    """Refit the weights of sequences' ends on short contigs.

    Training sees few ends, and pooled content is too weak to outweigh their cost in 500 bases.
    """
    contigs = []
    for piece, genes in (each for sample in samples for each in sample.pieces[:12]):
        edges = np.array([x for gene in genes for exon in gene.main.cds for x in exon])
        cuts = range(piece.start, piece.end, SHORT_CONTIG)
        for start, end in pairwise(x for x in cuts if not np.any(abs(edges - x) < 6)):
            letters = piece.letters[start - piece.start : end - piece.start]
            inside = [gene for gene in genes if gene.span[0] < end and start < gene.span[1]]
            contigs.append((Piece(piece.seqid, start, letters), inside))
    chunks = []
    for truth in TrainingSet(contigs, {}).chunks(model.config.grammar, 1):
        candidates = find_candidates(truth.chunk)
        for step in model.sieve.above_floor, model.sieve.likely_sites, model.sieve.likely_edges:
            candidates = step(model.features, candidates, truth)
        chunks.append((model.features, candidates, truth))
    problem = TrainingProblem(chunks, 1, model.weights)
    free = np.array([bool(re.search(r"\.(partial_\w+|\w+_(in|out))$", n)) for n in problem.names])
    weights = maximise(problem.log_likelihood, problem, problem.initial, ridge=0.1, free=free)
    fitted = {
        name: float(w) for name, w, end in zip(problem.names, weights, free, strict=True) if end
    }
    return replace(model, weights=model.weights | fitted)


def source(data: Path, species: str, genes: int, model: Model, threads: int | None) -> Source:
    """A species' entry on a card, with the model's accuracy on its test part."""
    genome, known = read(data, species, "test")
    found, _ = predict_genes(genome, model, GenomeEvidence(), threads)
    verdict = create(Evaluator, "burset-guigo").evaluate(Results(known, found, None))
    about = SPECIES[species]
    return Source(
        species=about.name,
        credit=about.credit,
        trained_on=about.trained_on,
        training_genes=genes,
        tested_on=about.tested_on,
        gene_f1=round(verdict.metrics["gene_f1"], 1),
        exon_f1=round(verdict.metrics["exon_f1"], 1),
    )


def build(data: Path, name: str, threads: int | None) -> None:
    """Write a shipped model and its card."""
    members, genes = (list(SPECIES), POOLED_GENES) if name == POOLED else ([name], OWN_GENES)
    samples = {species: sample(data, species, genes) for species in members}
    model = train(list(samples.values()), threads)
    model.save(MODELS / f"{name}.marlow")
    card = Card(
        name=name,
        description="Four fungi in equal parts" if name == POOLED else SPECIES[name].name,
        data=tuple(
            source(data, species, each.counts["used"], model, threads)
            for species, each in samples.items()
        ),
        rebuild=f"python scripts/build_models.py --data DATA --only {name}",
    )
    (MODELS / f"{name}.json").write_text(card.model_dump_json(indent=2) + "\n", "utf-8")
    for each in card.data:
        print(f"{name} on {each.species}: gene F1 {each.gene_f1}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", choices=[POOLED, *SPECIES], help="build just this model")
    choice.add_argument("--without", choices=SPECIES, help="pool the other species, into FILE")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    if bool(options.without) != bool(options.output):
        parser.error("--without and -o go together")
    if options.without:
        others = [sample(options.data, s, POOLED_GENES) for s in SPECIES if s != options.without]
        train(others, options.threads).save(options.output)
        return
    for name in [options.only] if options.only else [POOLED, *SPECIES]:
        build(options.data, name, options.threads)


if __name__ == "__main__":
    main()
