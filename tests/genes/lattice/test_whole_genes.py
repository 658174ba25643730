"""Offered genes and breaks, against an enumeration of the parses."""

import numpy as np
import pytest

from brute_force import all_parses, dense_sequence, posteriors
from marlow.api import Break, Feature, Site, WholeGene
from marlow.data.cds_exceptions import Frameshift, InnerStop
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.request import Request
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.model_file import ModelFile
from marlow.genes.model.trained import Model
from marlow.genes.prediction import decoding
from synthetic import reverse_complement


class Places(Feature):
    name = "places"

    def sites(self, strand, sites, learned):
        return {"site": value(sites.position - strand.pieces[0, 0])}


def value(position):
    return np.sin(position * 12.9898)


def parts(strand, exons):
    """A gene, and each exon in its frame and of its kind."""
    before = np.cumsum([0, *(end - start for start, end in exons[:-1])]) % 3
    kinds = [(each == exons[0], each == exons[-1]) for each in exons]
    return [(strand, exons), *((strand, *x) for x in zip(exons, before, kinds, strict=True))]


def decoded(text, grammar, offers, weight=1.0):
    config = ModelFile(grammar=grammar, features=["signals"], trainer="cml")
    config = config.model_copy(update={"features": (Places(),)})
    model = Model(config, {}, {"places.site": weight}, None, (), None, 0, {}, {})
    chunk = Chunk([Piece("s", 0, text.encode(), closed=True)], grammar)
    [genes] = decoding.decode(model, chunk, [Request("s", 0, len(text), offers=tuple(offers))])
    return genes


@pytest.mark.parametrize("explicit_intron", [4, 1000])
def test_a_whole_gene_earns_its_score_only_in_parses_that_have_all_of_it(
    explicit_intron, monkeypatch
):
    monkeypatch.setattr(decoding, "SHORTEST_PROTEIN", 0)
    grammar, spliced = Grammar(shortest_intron=4, explicit_intron=explicit_intron), 0
    for seed in range(60):
        text, rng = dense_sequence(seed, grammar, 16), np.random.default_rng(seed)
        parses = [
            parse
            for parse in all_parses(text, grammar)
            if all((g.sites[0][0], g.sites[-1][0]) == (Site.START, Site.STOP) for g in parse)
        ]
        every = sorted({gene for parse in parses for gene in parse})
        gains = {gene: rng.uniform(0.1, 3) for gene in every if rng.random() < 0.5}
        own = {g: gains.get(g, 0) + sum(value(at) for _, at, _ in g.sites) for g in every}
        scores = np.array([sum(map(own.get, parse)) for parse in parses])
        chances = posteriors(parses, scores, lambda g: parts("+-"[g.strand], g.exons))
        offers = [("+-"[g.strand], WholeGene(g.exons, gain)) for g, gain in gains.items()]
        found = decoded(text, grammar, [*offers, *offers[:1]])
        assert [g.main.cds for g in found] == [g.exons for g in parses[scores.argmax()]]
        for gene in found:
            main = gene.main
            expected = [chances[each] for each in parts(gene.strand, main.cds)]
            assert [main.probability, *main.exon_probabilities] == pytest.approx(expected)
            spliced += len(main.cds) > 1
    assert spliced > 5


HALF = "GCCGCC" * 4


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize("error", ["G", "GT", "TAG"])
def test_a_gene_crosses_a_break_at_its_price_whatever_motif_lies_there(error, strand):
    text, at = f"ATG{HALF}{error}{HALF}TAA", 3 + len(HALF)
    text = text if strand == "+" else reverse_complement(text)
    gap, grammar = (at, at + len(error)), Grammar(introns=("GT-AG",))
    [gene] = decoded(text, grammar, [(strand, Break(*gap, 6))], weight=0.5)
    stop = len(error) == 3
    assert gene.main.exceptions == ((InnerStop((gap,)),) if stop else (Frameshift(gap),))
    assert gene.main.cds == (((0, len(text)),) if stop else ((0, gap[0]), (gap[1], len(text))))
    odds = np.exp(6 + (value(0) + value(len(text))) / 2)
    rivals = 1 + stop * np.exp((value(0) + value(gap[1])) / 2)
    assert gene.main.probability == pytest.approx(odds / (odds + rivals))


@pytest.mark.parametrize("explicit_intron", [4, 1000])
@pytest.mark.parametrize(("rest", "is_gene"), [("AC", True), ("AA", False)])
def test_no_intron_of_a_whole_gene_parts_a_stop_codon(explicit_intron, rest, is_gene):
    left, intron = f"ATG{HALF}T", f"GTCGT{HALF}AG"  # A second donor keeps the acceptor in reach.
    text = f"{left}{intron}{rest}{HALF}TAA"
    exons = (0, len(left)), (len(left + intron), len(text))
    genes = decoded(text, Grammar(explicit_intron=explicit_intron), [("+", WholeGene(exons, 50))])
    assert (exons in [gene.main.cds for gene in genes]) == is_gene


def test_a_whole_gene_that_the_grammar_forbids_is_not_taken():
    text = f"ATG{HALF}TAG{HALF}TAA"
    offer = "+", WholeGene(((0, len(text)),), 50)
    assert all(gene.span != offer[1].span for gene in decoded(text, Grammar(), [offer]))
