"""The frameshifts that the network sees, which tell a rough assembly without any evidence."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from marlow.checkpoints import current_checkpoints
from marlow.data.annotation import Gene
from marlow.data.searched import Searched
from marlow.evidence.assembly_errors import rate_if_rough
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.trained import Model
from marlow.genes.network.definition import CELL, INTRON
from marlow.genes.network.scores import laid_along
from marlow.genes.prediction.frame_changes import likely_changes
from marlow.genes.prediction.laps import laps
from marlow.genes.prediction.scored import ScoredGenome
from marlow.progress import silently

#: A change of frame counts from these log-odds. Finished assemblies have many that are just
#: likelier than not, and next to none of these.
_CLEAR = 1.0
#: The sample ends at so many coding bases, or at so many bases, which hold as many in a mammal.
_CODING, _SAMPLE = 300_000, 30_000_000
#: The network takes up to this share of the introns that are shorter than so many bases, as a
#: ciliate's all are, for frameshifts.
_MISTAKEN, _TINY = 0.2, 40


def least_indel_rate(shifts: int, coding: float, genes: Sequence[Gene]) -> float:
    """From `seen_frameshifts` and the predicted genes; 0 unless it is surely too high.

    The true rate is far higher, as most frameshifts are not clear.
    """
    tiny = sum(end - start < _TINY for gene in genes for start, end in gene.main.introns)
    share = coding / max(sum(gene.main.coding_bases for gene in genes), coding, 1)
    return rate_if_rough(shifts, coding, _MISTAKEN * tiny * share)


def seen_frameshifts(
    genome: Mapping[str, bytes], model: Model, threads: int | None = None
) -> tuple[int, float]:
    """The clear ones in a sample, and its coding bases. Transposons decay, so a mask hides both.

    It costs little where the current checkpoints have the readings of a prediction.
    """
    shifts, coding = 0, 0.0
    for more, bases in _by_lap(Searched.of(genome), model, threads):
        shifts += more
        if (coding := coding + bases) >= _CODING:
            break
    return shifts, coding


def _by_lap(genome: Searched, model: Model, threads: int | None) -> Iterator[tuple[int, float]]:
    if not model.network:
        return
    scored = ScoredGenome(genome, model.network, model.config.grammar, current_checkpoints())
    for lap in laps(genome, _SAMPLE):
        with silently():
            scored.score(lap, threads)
        pieces = [Piece(each.seqid, each.start, genome.stretch(*each[:3])) for each in lap]
        strands = Chunk(pieces, model.config.grammar).strands
        shifts, coding = 0, 0.0
        both = laid_along(strands[0], list(map(scored.reading, lap)))
        for strand, scores in zip(strands, both, strict=True):
            for piece, (start, end) in enumerate(strand.pieces.tolist()):
                changes = likely_changes(strand, scores, piece).items()
                clear = (at for (at, _), odds in changes if odds > _CLEAR and start < at < end)
                shifts += sum(not strand.masked[at] for at in clear)
                places = start + CELL * np.flatnonzero(~strand.masked[start:end:CELL])
                frames = scores.labels[(places + scores.shifts[piece]) // CELL, :INTRON]
                coding += CELL * np.exp(frames, dtype=float).sum()
        yield shifts, coding
