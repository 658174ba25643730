"""Training the CRF's weights for a network, and measuring the two together."""

from dataclasses import replace

import numpy as np

from marlow.data.annotation import Gene
from marlow.data.sequences import UNKNOWN
from marlow.errors import MarlowError
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.strand import Piece
from marlow.genes.model.model_file import ModelFile
from marlow.genes.model.trained import Model
from marlow.genes.network import store
from marlow.genes.training.sampling import moved
from marlow.genes.training.supervised import FEWEST_GENES, train_from
from marlow.genes.training.training_set import TrainingSet, training_set
from marlow.plugin.base import Learned
from marlow.plugin.defaults import default_plugins
from marlow.pretraining.genomes import Genome
from marlow.pretraining.labels import label
from marlow.pretraining.mutation import mutated
from marlow.pretraining.plan import Plan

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
    whole = genome.entry.flank is None
    for piece, inside in training_set(genome.sequences, main, grammar, rng, whole=whole).pieces:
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
