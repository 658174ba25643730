"""The lattice, its scores and the decoder against an enumeration of all parses."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from brute_force import (
    OPENS_EXON,
    all_parses,
    dense_sequence,
    posteriors,
    site_marginals,
    sites_of,
)
from marlow.api import Feature, Label, Site, Track
from marlow.errors import MarlowError
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.graph import build_lattice, find_candidates
from marlow.genes.lattice.scoring import Fitted, LatticeTerms
from marlow.genes.lattice.states import SEGMENT_BETWEEN
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.model_file import ModelFile
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoding import decode
from marlow_kernels.genes import paths
from synthetic import reverse_complement

WEIGHTS = {"noise.base": 0.3, "noise.site": 0.8, "noise.segment": -1.1}
SHORT = Grammar(shortest_intron=4)
CASES = {
    "plain": (SHORT, ()),
    "AT-AC": (Grammar(introns=("GT-AG", "GC-AG", "AT-AC"), shortest_intron=5), ()),
    "ciliate": (Grammar(genetic_code=6, shortest_intron=4), ("TAA", "TAG")),
    "mitochondrial": (Grammar(genetic_code=2, starts=("ATG", "ATA"), shortest_intron=4), ()),
    "long introns": (Grammar(shortest_intron=4, explicit_intron=7), ()),
    "no explicit introns": (Grammar(shortest_intron=8, explicit_intron=4), ()),
    "split stops": (SHORT, ("TGTAGAA", "TAGTAGG")),
    "gap": (SHORT, ("N" * 10,)),
    "unknown bases": (SHORT, ("N" * 9,)),
}


def noise(*numbers):
    return np.sin(sum(n * k for n, k in zip(numbers, (1.7, 12.9, 78.2, 37.7, 5.3), strict=False)))


class Noise(Feature):
    """A different value for everything that a feature can tell apart."""

    name = "noise"

    def tracks(self, strand, learned):
        for label in Label:
            yield Track("base", label, noise(strand.reverse, label, np.arange(len(strand))))

    def sites(self, strand, sites, learned):
        return {"site": noise(strand.reverse, sites.kind, sites.position[:, None], np.arange(3))}

    def segments(self, strand, segments, learned):
        where = segments.start, segments.end, segments.phase
        return {"segment": noise(strand.reverse, segments.kind, *where)}


FEATURES = [Fitted(Noise(), {})]


def enumerate_piece(chunk, piece, explicit=True):
    """The parses of a piece, and their scores above that of the parse without genes."""
    grammar = chunk.grammar
    longest_explicit = max(grammar.explicit_intron, grammar.shortest_intron - 1)

    @cache
    def score(gene):
        strand = gene.strand
        shift = chunk.strands[strand].pieces[~piece if strand else piece, 0]
        bases = sum(
            noise(strand, label, x + shift)
            - noise(strand, Label.INTERGENIC, x + shift) / 2
            - noise(1 - strand, Label.INTERGENIC, len(chunk) - 1 - x - shift) / 2
            for x, label in gene.labels().items()
        )
        sites = sum(noise(strand, kind, x + shift, phase) for kind, x, phase in gene.sites)
        segments = sum(
            noise(strand, SEGMENT_BETWEEN[first, last], start + shift, end + shift, phase)
            for (first, start, phase), (last, end, _) in pairwise(gene.sites)
            if explicit and (first in OPENS_EXON or end - start <= longest_explicit)
        )
        return np.dot([bases, sites, segments], list(WEIGHTS.values()))

    parses = all_parses(chunk.pieces[piece].letters.decode(), grammar)
    return parses, np.array([sum(map(score, parse)) for parse in parses])


def chunk_of(texts, grammar):
    return Chunk([Piece("s", 0, text.encode()) for text in texts], grammar)


def assert_matches_enumeration(chunk, explicit=True):
    lattice = build_lattice(find_candidates(chunk), explicit=explicit)
    graph = lattice.first_edge, lattice.source, LatticeTerms(FEATURES, lattice).scores(WEIGHTS)
    log_z, marginal, _ = paths.marginals(*graph)
    pieces = [enumerate_piece(chunk, i, explicit) for i in range(len(chunk.pieces))]
    log_count = paths.marginals(*graph[:2], np.zeros(lattice.parts))[0]
    assert log_count == pytest.approx(sum(np.log(len(parses)) for parses, _ in pieces), abs=1e-9)
    assert log_z == pytest.approx(sum(np.logaddexp.reduce(s) for _, s in pieces), abs=1e-5)
    assert paths.best_path(*graph)[0] == pytest.approx(sum(s.max() for _, s in pieces), abs=1e-5)
    for i, piece in enumerate(pieces):
        expected = dict(posteriors(*piece, sites_of))
        assert site_marginals(lattice, marginal, i) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("explicit", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_the_lattice_holds_every_parse_once_with_its_score(case, explicit):
    grammar, extra = CASES[case]
    for seed in range(12):
        text = dense_sequence(seed, grammar, 14 - 2 * len(extra), extra)
        assert_matches_enumeration(chunk_of([text], grammar), explicit)


@pytest.mark.parametrize("explicit", [True, False])
def test_the_pieces_of_a_chunk_are_parsed_apart(explicit):
    for seed in range(4):
        texts = [dense_sequence(seed + 10 * i, SHORT) for i in range(3)]
        assert_matches_enumeration(chunk_of([*texts, "A", "AG", "ATGTAA"], SHORT), explicit)


@pytest.mark.parametrize("turn", [str, reverse_complement])
@pytest.mark.parametrize(
    ("before", "after", "allowed"),
    [("T", "AA", False), ("TG", "A", False), ("T", "AC", True), ("TG", "G", True)],
)
def test_no_stop_hides_across_an_intron(turn, before, after, allowed):
    chunk = chunk_of([turn(f"ATG{before}GTCCCAG{after}CCCTAA")], SHORT)
    kinds = [Site.START, Site.DONOR, Site.ACCEPTOR, Site.STOP]
    genes = {gene for parse in enumerate_piece(chunk, 0)[0] for gene in parse}
    assert any([site[0] for site in gene.sites] == kinds for gene in genes) == allowed
    assert_matches_enumeration(chunk)


@pytest.mark.parametrize("case", ["plain", "long introns", "gap"])
@pytest.mark.usefixtures("any_length")
def test_decoding_gives_the_best_parse_and_its_posteriors(case):
    grammar, extra = CASES[case]
    chunk = chunk_of([dense_sequence(seed, grammar, 12, extra) for seed in range(30)], grammar)
    config = ModelFile.model_construct(features=tuple(each.feature for each in FEATURES))
    learned = {feature.name: arrays for feature, arrays in FEATURES}
    decoded = decode(Model(config, {}, WEIGHTS, None, (), None, 0, {}, learned), chunk)
    assert {gene.strand for genes in decoded for gene in genes} == {"+", "-"}

    def exons_of(gene):
        return [(gene.strand, a, b) for a, b in pairwise(gene.sites) if a[0] in OPENS_EXON]

    for piece, genes in enumerate(decoded):
        parses, scores = enumerate_piece(chunk, piece)
        chance = posteriors(parses, scores, lambda gene: [gene, *exons_of(gene)])
        best = [gene for gene in parses[scores.argmax()] if gene.exons]
        for gene, expected in zip(genes, best, strict=True):
            [found] = gene.transcripts
            assert (gene.strand, found.cds) == ("+-"[expected.strand], expected.exons)
            assert (found.phase + expected.sites[0][2]) % 3 == 0
            assert found.partial5 == (expected.sites[0][0] != Site.START)
            assert found.partial3 == (expected.sites[-1][0] != Site.STOP)
            assert found.probability == pytest.approx(chance[expected], rel=1e-4)
            exons = [chance[exon] for exon in exons_of(expected)][:: -1 if expected.strand else 1]
            assert found.exon_probabilities == pytest.approx(exons, rel=1e-4)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "not finite"), (np.zeros((9, 9)), "shape")])
def test_a_feature_with_bad_values_is_named(value, cause):
    class Broken(Feature):
        name = "broken"

        def sites(self, strand, sites, learned):
            return {"x": value}

    lattice = build_lattice(find_candidates(chunk_of(["ATGCCCTAA"], SHORT)))
    with pytest.raises(MarlowError, match=rf"broken\.x .*{cause}"):
        LatticeTerms([*FEATURES, Fitted(Broken(), {})], lattice).scores(WEIGHTS | {"broken.x": 1})


@pytest.fixture
def any_length(monkeypatch):
    """Sequences that can be parsed by brute force have no room for real proteins."""
    monkeypatch.setattr("marlow.genes.prediction.decoding.SHORTEST_PROTEIN", -1)
