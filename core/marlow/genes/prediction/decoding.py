"""The best parse of one chunk, as genes with their posterior probabilities."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Gene, Interval, Transcript
from marlow.data.cds_exceptions import LONGEST_BREAK, CdsException, Frameshift, InnerStop
from marlow.genes.lattice.graph import EXON, INTERGENIC, REGIONS, ROLES, build_lattice
from marlow.genes.lattice.parsing import best_parse
from marlow.genes.lattice.request import Request, requested
from marlow.genes.lattice.scoring import LatticeTerms
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import Chunk
from marlow.genes.model.trained import Model
from marlow.genes.prediction.priors import unmasked_by_evidence, with_priors

#: Fewer residues are chance, or a scrap of a gene at a sequence's end that nobody could use.
SHORTEST_PROTEIN = 10


class _Step(NamedTuple):
    """A site on the best path."""

    strand: int
    kind: Site
    phase: int
    #: In the forward coordinates of its sequence.
    position: int
    #: As in `Parse`.
    probability: float
    segment_probability: float
    log_arrival: float


def decode(model: Model, chunk: Chunk, requests: Sequence[Request] = ()) -> list[list[Gene]]:
    """Each piece's genes, from left to right and as yet unnamed. `requests` has one for each."""
    model, (plus, minus) = with_priors(model), map(unmasked_by_evidence, chunk.strands)
    chunk.strands = plus, minus
    requests = requests or [Request(each.seqid, each.start, each.end) for each in chunk.pieces]
    candidates = requested(chunk, requests, model.features, model.weights)
    forward = chunk.strands[0]
    shifts = np.array([piece.start for piece in chunk.pieces]) - forward.pieces[:, 0]
    lattice = model.sieve(model.features, candidates) if model.sieve else build_lattice(candidates)
    candidates = lattice.candidates
    scores = LatticeTerms(model.features, lattice).scores(model.weights)
    parse = best_parse(
        lattice, scores, model.temperature, 0 if model.evidence else model.gene_bonus
    )
    chunk.forget()

    sites, phases = np.divmod(parse.slots, 3)
    positions = candidates.forward_position[sites]
    pieces = forward.piece_at(positions)
    columns = pieces, candidates.role[sites], phases, positions + shifts[pieces], *parse[1:]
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
    strand = steps[0].strand
    cds: list[Interval] = []
    chances: list[float] = []
    breaks: list[CdsException] = []
    for left, right in pairwise(steps):
        if REGIONS[left.kind][1 - strand] != EXON:
            continue
        start, chance = left.position, min(1.0, right.segment_probability)
        if cds and (gap := start - cds[-1][1]) == LONGEST_BREAK:
            breaks.append(InnerStop(((start - gap, start),)))
            start, chance = cds.pop()[0], min(chance, chances.pop())
        elif cds and gap < LONGEST_BREAK:
            breaks.append(Frameshift((start - gap, start)))
        cds.append((start, right.position))
        chances.append(chance)
    if not cds:
        return None
    first, last = (steps[-1], steps[0]) if strand else (steps[0], steps[-1])
    between = math.exp(steps[-1].log_arrival - steps[0].log_arrival)
    return Transcript(
        "",
        tuple(cds),
        phase=-first.phase % 3,
        partial5=first.kind != Site.START,
        partial3=last.kind != Site.STOP,
        probability=min(1.0, steps[-1].probability * between),
        exon_probabilities=tuple(chances),
        exceptions=tuple(breaks),
    )
