"""Barred spans and offers, against an enumeration of the parses that they should leave."""

import re
from itertools import pairwise

import numpy as np
import pytest

from brute_force import OPENS_EXON, all_parses, dense_sequence
from marlow.api import Edge, ExtraSite, Feature, Label, MarlowError, Segment, Site, Track
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.graph import build_lattice
from marlow.genes.lattice.request import Request, requested
from marlow.genes.lattice.scoring import Fitted, LatticeTerms
from marlow.genes.lattice.strand import Chunk, Piece
from marlow_kernels.genes import paths
from synthetic import reverse_complement

USUAL = Grammar(shortest_intron=4)
WIDER = Grammar(shortest_intron=4, starts=("ATG", "ATA"), introns=("GT-AG", "GC-AG", "AT-AC"))
OFFSET = 1000


def log_total(text, features=(), weights=None, explicit=True, **asked):
    """The log of the summed odds of all parses, of which none runs off an end."""
    chunk = Chunk([Piece("s", OFFSET, text.encode(), closed=True)], USUAL)
    fitted = [Fitted(each, {}) for each in features]
    request = Request("s", OFFSET, OFFSET + len(text), **asked)
    lattice = build_lattice(requested(chunk, [request], fitted, {}), explicit=explicit)
    scores = LatticeTerms(fitted, lattice).scores(weights or {})
    return paths.marginals(lattice.first_edge, lattice.source, scores)[0]


def whole_parses(text, grammar):
    return [
        parse
        for parse in all_parses(text, grammar)
        if all((g.sites[0][0], g.sites[-1][0]) == (Site.START, Site.STOP) for g in parse)
    ]


def offers_in(text):
    """What the wider grammar has and the usual one lacks, along one strand."""

    def places(word):
        return [each.start() for each in re.finditer(f"(?={word})", text)]

    yield from (ExtraSite(Site.START, at, 0.3) for at in places("ATA"))
    for start in places("AT"):
        ends = (at + 2 for at in places("AC") if at + 2 - start >= 4)
        yield from (Edge(Segment.INTRON, start, end, -0.7) for end in ends)


class Wider(Feature):
    name = "wider"

    def offers(self, strand, learned):
        return offers_in("".join("ACGTN"[base] for base in strand.bases))


@pytest.mark.parametrize("explicit", [True, False])
def test_offers_add_the_parses_of_a_wider_grammar_with_their_scores(explicit):
    used = 0
    for seed in range(40):
        text = dense_sequence(seed, WIDER, 14)
        strands = text, reverse_complement(text)

        def score(gene, strands=strands):
            own = strands[gene.strand]
            words = [(kind, own[at : at + 3]) for kind, at, _ in gene.sites]
            rare = sum(kind == Site.DONOR and word[:2] == "AT" for kind, word in words)
            return 0.3 * ((Site.START, "ATA") in words) - 0.7 * rare

        scores = [sum(map(score, parse)) for parse in whole_parses(text, WIDER)]
        used += min(scores) < 0
        expected = pytest.approx(np.logaddexp.reduce(scores))
        assert log_total(text, [Wider()], explicit=explicit) == expected
        offers = []
        for sign, own in zip("+-", strands, strict=True):
            for offer in offers_in(own):
                span = sorted(OFFSET + (x if sign == "+" else len(text) - x) for x in offer.span)
                ends = span if isinstance(offer, Edge) else span[:1]
                offers.append((sign, type(offer)(offer.kind, *ends, offer.score)))
        assert log_total(text, explicit=explicit, offers=tuple(offers)) == expected
    assert used > 3


def test_an_offered_exon_may_hold_a_stop_and_one_that_is_there_gains_its_score():
    text = "ATGCCCTGACCCTAA"
    for end, odds in (15, 2 + np.e), (9, 1 + np.e):
        offer = "+", Edge(Segment.SINGLE_EXON, OFFSET, OFFSET + end, 1)
        assert log_total(text, offers=(offer,)) == pytest.approx(np.log(odds))


class Intronic(Feature):
    name = "intronic"

    def tracks(self, strand, learned):
        yield Track("base", Label.INTRON, 1.0)


@pytest.mark.parametrize("strands", ["+", "-", "+-"])
def test_only_introns_cross_a_barred_span_and_gain_nothing_there(strands):
    crossed = 0
    for seed in range(60):
        text, rng = dense_sequence(seed, USUAL, 16), np.random.default_rng(seed)
        first = int(rng.integers(5, len(text) - 8))
        barred = set(range(first, first + int(rng.integers(1, 3))))

        def bases(gene, coding, length=len(text)):  # noqa: B008
            segments = (
                pair for pair in pairwise(gene.sites) if (pair[0][0] in OPENS_EXON) == coding
            )
            along = (x for left, right in segments for x in range(left[1], right[1]))
            return {length - 1 - x if gene.strand else x for x in along}

        allowed = [
            parse
            for parse in whole_parses(text, USUAL)
            if all("+-"[g.strand] in strands and not bases(g, True) & barred for g in parse)
        ]
        crossed += any(bases(gene, False) & barred for parse in allowed for gene in parse)
        scores = [0.1 * sum(len(bases(g, False) - barred) for g in parse) for parse in allowed]
        asked = {"strands": strands, "barred": ((OFFSET + first, OFFSET + max(barred) + 1),)}
        found = log_total(text, [Intronic()], {"intronic.base": 0.1}, **asked)
        assert found == pytest.approx(np.logaddexp.reduce(scores), abs=1e-5)
    assert crossed


@pytest.mark.parametrize(
    "offer",
    [
        ExtraSite(Site.START, OFFSET - 5),
        ExtraSite(Site.EXON_IN, OFFSET + 2),
        ExtraSite(Site.START, OFFSET + 2, np.nan),
        Edge(Segment.INTRON, OFFSET + 2, OFFSET + 50),
        Edge(Segment.PARTIAL_EXON, OFFSET, OFFSET + 5),
    ],
)
def test_an_offer_that_no_gene_could_have_is_refused(offer):
    with pytest.raises(MarlowError, match="no site, segment or gene"):
        log_total("ATGCCCTAA", offers=(("+", offer),))
