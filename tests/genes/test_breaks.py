"""Where a gene may cross a frameshift, and at what price."""

from math import log

import numpy as np
import pytest

from marlow.data.annotation import between
from marlow.evidence.local import LocalEvidence
from marlow.evidence.marks import PROTEIN_BREAKS, PROTEIN_CHAINS, PROTEIN_EXONS, Chain, Marks
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.request import Request
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.network.scores import Scores, laid_along
from marlow.genes.prediction.breaks import ALIGNED, LOOSE_END, Breaks
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.frame_changes import likely_changes
from synthetic import synthetic_genome


@pytest.mark.parametrize("reverse", [False, True])
def test_the_breaks_in_a_piece_owe_nothing_to_its_neighbours(reverse):
    genome, _ = synthetic_genome(1, 12, codons=(200, 300), spacing=(100, 120))
    rough = {"chr": b"".join(genome["chr"][at : at + 400] for at in range(0, 10_000, 401))}
    decoder = Decoder(rough, load_model(DEFAULT_MODEL))
    requests = [Request("chr", at, at + 499) for at in range(0, 9000, 500)]
    decoder._scored.score(requests, 1)

    def breaks(requests):
        jobs = list(map(decoder._job, requests))
        chunk = Chunk([job.piece for job in jobs], decoder.model.config.grammar)
        chunk.kept["network"] = laid_along(chunk.strands[0], [job.reading for job in jobs])
        strand = chunk.strands[reverse]
        offers = list(Breaks(rate=1e-3, network="network").offers(strand, {}))
        return [
            {(each.start - a, each.end - a) for each in offers if a <= each.start < b}
            for a, b in strand.pieces.tolist()[:: -1 if reverse else 1]
        ]

    together = breaks(requests)
    assert any(together)
    assert together == [breaks([each])[0] for each in requests]


def gains(*alignments, rate=5e-5):
    """By break, with proteins that have these exons."""
    marks = {
        PROTEIN_EXONS: Marks.of(*np.vstack(alignments).T, 1),
        PROTEIN_BREAKS: Marks.of(
            *np.reshape([x for a in alignments for x in between(a)], (-1, 2)).T, 1
        ),
        PROTEIN_CHAINS: Marks.of_chains(Chain(exons, 1, 0.9) for exons in alignments),
    }
    strand = Chunk([Piece("s", 0, b"C" * 5000, LocalEvidence(marks))], Grammar()).strands[0]
    first = strand.pieces[0, 0]
    offers = Breaks(rate=rate).offers(strand, {})
    return {(start - first, end - first): score - log(rate) for start, end, score in offers}


def test_a_break_counts_by_the_share_of_proteins_that_show_it():
    broken, sound = ((100, 400), (401, 701)), ((100, 700),)
    alone, most, half = (
        gains(*each)[400, 401] for each in ([broken], [broken, broken, sound], [broken, sound])
    )
    assert pytest.approx(ALIGNED) == alone > most > half


def test_two_near_breaks_are_a_proteins_fault_unless_errors_are_that_dense():
    near, far = (((100, 400), (401, 401 + n), (403 + n, 703 + n)) for n in (90, 3000))
    assert gains(near)[400, 401] < ALIGNED - 5
    assert gains(far)[400, 401] == pytest.approx(ALIGNED)
    assert gains(near, rate=2e-3)[400, 401] == pytest.approx(ALIGNED)


def test_a_gene_may_change_frame_where_an_alignment_breaks_off():
    found = gains(((100, 400), (401, 701)))
    for gap in (98, 100), (99, 100), (701, 702), (701, 703):
        assert found[gap] == pytest.approx(LOOSE_END)
    assert [gap for gap in found if 200 < gap[0] < 600] == [(400, 401)]


def test_a_frame_that_fades_into_another_is_likelier_than_one_that_a_sure_intron_ends():
    def best(intron):
        chances = np.full((80, 5), 0.002)
        chances[:37, 0] = chances[43:, 1] = 0.99
        chances[37:43, [0, 1, 3]] = (1 - intron) / 2, (1 - intron) / 2, intron
        strand = Chunk([Piece("s", 0, b"C" * 900)], Grammar()).strands[0]
        labels = np.log(chances).astype(np.float16)
        scores = Scores(labels, None, None, 12 - strand.pieces[:, 0], {})
        changes = likely_changes(strand, scores, 0).items()
        return max(((odds, end - start) for (start, end), odds in changes), default=(-np.inf, 0))

    (fading, gap), (spliced, _) = best(0.3), best(0.999)
    assert gap == 1
    assert fading > spliced + 2
