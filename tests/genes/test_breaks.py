"""Where a gene may cross a frameshift that only the network sees."""

import pytest

from marlow.genes.lattice.request import Request
from marlow.genes.lattice.strand import Chunk
from marlow.genes.model.shipped import DEFAULT_MODEL, load_model
from marlow.genes.network.scores import laid_along
from marlow.genes.prediction.breaks import Breaks
from marlow.genes.prediction.decoder import Decoder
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
