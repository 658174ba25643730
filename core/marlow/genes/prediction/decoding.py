"""The best parse of one chunk, as genes with their posterior probabilities."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.genes.lattice.graph import (
    EXON,
    INTERGENIC,
    REGIONS,
    ROLES,
    build_lattice,
)
from marlow.genes.lattice.request import Request, requested
from marlow.genes.lattice.scoring import LatticeTerms
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import Chunk
from marlow.genes.model.trained import Model
from marlow.genes.prediction.priors import unmasked_by_evidence, with_priors
from marlow_kernels.genes import paths

#: Fewer residues are chance, or a scrap of a gene at a sequence's end that nobody could use.
SHORTEST_PROTEIN = 10


class _Step(NamedTuple):
    """A site on the best path."""

    strand: int
    kind: Site
    phase: int
    #: In the forward coordinates of its sequence.
    position: int
    probability: float
    #: The sum of log P(edge | its end node) along the path so far.
    log_arrival: float


def decode(model: Model, chunk: Chunk, requests: Sequence[Request] = ()) -> list[list[Gene]]:
    """Each piece's genes, from left to right and as yet unnamed. `requests` has one for each."""
    model, (plus, minus) = with_priors(model), map(unmasked_by_evidence, chunk.strands)
    chunk.strands = plus, minus
    requests = requests or [Request(each.seqid, each.start, each.end) for each in chunk.pieces]
    candidates = requested(chunk, requests, model.features)
    forward = chunk.strands[0]
    shifts = np.array([piece.start for piece in chunk.pieces]) - forward.pieces[:, 0]
    lattice = model.sieve(model.features, candidates) if model.sieve else build_lattice(candidates)
    candidates = lattice.candidates
    scores = LatticeTerms(model.features, lattice).scores(model.weights)
    _, nodes, edges = paths.best_path(lattice.first_edge, lattice.source, scores)
    _, marginal, arrival = paths.marginals(lattice.first_edge, lattice.source, scores)
    chunk.forget()

    is_site = lattice.slot[nodes] >= 0
    sites, phases = np.divmod(lattice.slot[nodes[is_site]], 3)
    positions = candidates.forward_position[sites]
    pieces = forward.piece_at(positions)
    columns = (
        pieces,
        candidates.role[sites],
        phases,
        positions + shifts[pieces],
        marginal[nodes[is_site]],
        np.cumsum(np.log(arrival[edges] + 1e-300))[is_site],
    )
    genes: list[list[Gene]] = [[] for _ in chunk.pieces]
    steps = []
    for piece, role, *rest in zip(*(column.tolist() for column in columns), strict=True):
        steps.append(step := _Step(*ROLES[role], *rest))
        if REGIONS[step.kind][1 - step.strand] == INTERGENIC:
            transcript = _transcript(steps)
            if transcript and _residues(transcript) >= SHORTEST_PROTEIN:
                seqid = chunk.pieces[piece].seqid
                genes[piece].append(Gene("", seqid, "-" if step.strand else "+", (transcript,)))
            steps = []
    return genes


def _residues(transcript: Transcript) -> int:
    return (transcript.coding_bases - transcript.phase) // 3 - (not transcript.partial3)


def _transcript(steps: list[_Step]) -> Transcript | None:
    """The gene with these sites, unless all that shows of it is an intron."""

    def probability(left: _Step, right: _Step) -> float:
        return min(1.0, right.probability * math.exp(right.log_arrival - left.log_arrival))

    strand = steps[0].strand
    exons = [pair for pair in pairwise(steps) if REGIONS[pair[0].kind][1 - strand] == EXON]
    if not exons:
        return None
    cds: tuple[Interval, ...] = tuple((left.position, right.position) for left, right in exons)
    first, last = (steps[-1], steps[0]) if strand else (steps[0], steps[-1])
    return Transcript(
        "",
        cds,
        phase=-first.phase % 3,
        partial5=first.kind != Site.START,
        partial3=last.kind != Site.STOP,
        probability=probability(steps[0], steps[-1]),
        exon_probabilities=tuple(probability(*exon) for exon in exons),
    )
