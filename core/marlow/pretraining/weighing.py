"""Training the CRF's weights for a network, and measuring the two together."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from marlow.data.annotation import Annotation, Gene
from marlow.data.sequences import UNKNOWN, Record
from marlow.errors import MarlowError
from marlow.evaluation.accuracy import evaluate
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.strand import Piece
from marlow.genes.model.model_file import ModelFile
from marlow.genes.model.trained import Model
from marlow.genes.network import store
from marlow.genes.prediction.windows import find_genes, moved
from marlow.genes.training.supervised import FEWEST_GENES, train_from
from marlow.genes.training.training_set import TrainingSet, training_set
from marlow.plugin.base import Learned
from marlow.plugin.defaults import default_plugins
from marlow.pretraining.genomes import Genome
from marlow.pretraining.labels import by_sequence, label
from marlow.pretraining.mutation import mutated
from marlow.pretraining.plan import Plan
from marlow.progress import silently

#: A piece of more bases is mostly a desert without genes, which costs much and teaches little.
_LONGEST_PIECE = 1_000_000
#: Windows overlap by twice this. A longer gene is found too, by decoding two windows again as one.
_LONGEST_GENE = 40_000
_LETTERS = np.frombuffer(b"ACGT", np.uint8)

Pieces = list[tuple[Piece, list[Gene]]]


def examples(genome: Genome, genes: float, plan: Plan, rng: np.random.Generator) -> Pieces:
    """Random pieces with about so many genes, mutated.

    The network knows its training genes too well, and weights that were trained on them as they
    are would trust it more than it deserves on any other.
    """
    main = [replace(gene, transcripts=gene.transcripts[:1]) for gene in genome.genes]
    barred = [*genome.validation, *genome.unannotated]
    found: Pieces = []
    grammar = Grammar(genetic_code=genome.entry.genetic_code)
    for piece, inside in training_set(genome.sequences, main, grammar, rng, whole=True).pieces:
        if len(piece.letters) > _LONGEST_PIECE or any(each.touches(piece) for each in barred):
            continue
        found.append((_mutated(piece, inside, grammar.genetic_code, plan, rng), inside))
        if (genes := genes - len(inside)) <= 0:
            break
    return found


def _mutated(
    piece: Piece, genes: list[Gene], table: int, plan: Plan, rng: np.random.Generator
) -> Piece:
    """Genes that the piece cuts are labelled whole, on unknown bases, so that their frames hold."""
    start = min([piece.start, *(gene.span[0] for gene in genes)])
    end = max([piece.end, *(gene.span[1] for gene in genes)])
    letters = (b"N" * (piece.start - start) + piece.letters).ljust(end - start, b"N")
    labelled = label(letters, [moved(gene, "", -start) for gene in genes])
    inside = slice(piece.start - start, piece.end - start)
    bases = mutated(labelled, table, plan.mutation / 2, plan.drift, rng)[0, inside]
    old = np.frombuffer(piece.letters, np.uint8)
    new = np.where(
        bases == UNKNOWN, old, _LETTERS.take(bases, mode="clip") | old & 32
    )  # In its case.
    return piece._replace(letters=new.tobytes())


def weighed(
    network: Learned, pieces: Pieces, config: ModelFile, seed: int, threads: int | None
) -> Model:
    """A model with this network."""
    [name] = default_plugins("network")
    bare = Model(config, {}, {}, None, (), None, 0, {}, {name: store.named(network)})
    pieces = [pieces[i] for i in np.random.default_rng(seed).permutation(len(pieces))]
    data = TrainingSet(pieces, {"used": sum(len(genes) for _, genes in pieces)})
    if data.counts["used"] < FEWEST_GENES:
        raise MarlowError(f"the weights need {FEWEST_GENES} usable genes outside `validation`")
    model = train_from(data, config, seed, threads, bare)
    return replace(model, longest_gene=_LONGEST_GENE)


def held_out(genome: Genome) -> Iterator[tuple[Record, list[Gene]]]:
    """Each stretch for validation as a sequence of its own, with the genes that lie in it whole."""
    genes = by_sequence(genome.genes)
    for number, (seqid, start, end) in enumerate(genome.validation):
        inside = [g for g in genes.get(seqid, []) if start <= g.span[0] and g.span[1] <= end]
        record = Record(str(number), genome.sequences[seqid][start:end])
        yield record, [moved(gene, record.id, -start) for gene in inside]


def accuracy(
    model: Model, stretches: Iterable[tuple[Record, list[Gene]]], threads: int | None
) -> dict[str, float]:
    """Gene and exon F1, as `marlow evaluate` gives them."""
    records, known = zip(*stretches, strict=True)
    with silently():
        found = [gene for _, some in find_genes(records, model, threads=threads) for gene in some]
    [name] = default_plugins("crossval")
    reference = Annotation([gene for some in known for gene in some])
    metrics = evaluate(reference, Annotation(found), evaluators=[name])[name].metrics
    return {level: round(metrics[level], 1) for level in ("gene_f1", "exon_f1")}
