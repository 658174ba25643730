import random

import pytest

from marlow.api import Gene, Results, Transcript
from marlow_plugins.evaluators.burset_guigo import BursetGuigo


def gene(*isoforms, strand="+", seqid="s"):
    return Gene("g", seqid, strand, tuple(Transcript("t", tuple(cds)) for cds in isoforms))


def metrics(reference, predicted):
    return BursetGuigo().evaluate(Results(reference, predicted)).metrics


def test_any_one_isoform_is_a_perfect_prediction():
    isoforms = [(0, 10), (20, 30)], [(0, 10), (20, 30), (40, 50)], [(5, 10), (40, 50)]
    for cds in isoforms:
        found = metrics([gene(*isoforms)], [gene(cds)])
        assert found.pop("missed_exons") == found.pop("wrong_exons") == 0
        assert set(found.values()) == {100}


def test_a_mix_of_isoforms_is_no_right_gene():
    found = metrics([gene([(0, 10), (20, 30)], [(5, 10), (40, 50)])], [gene([(0, 10), (40, 50)])])
    assert (found["gene_f1"], found["exon_specificity"], found["exon_sensitivity"]) == (0, 100, 50)


def test_has_no_verdict_without_a_reference():
    assert BursetGuigo().evaluate(Results(predicted=[])) is None


def random_gene(rng):
    cuts = sorted(rng.sample(range(0, 60, 3), rng.choice([2, 4])))
    cds = zip(cuts[::2], cuts[1::2], strict=True)
    return gene(cds, strand=rng.choice("+-"), seqid=rng.choice("ab"))


def units(genes):
    chains = [(g.seqid, g.strand, g.main.cds) for g in genes]
    exons = {(*place, exon) for *place, cds in chains for exon in cds}
    return {"gene": chains, "exon": exons, "base": bases_of(exons)}


def bases_of(exons):
    return {(*place, base) for *place, exon in exons for base in range(*exon)}


@pytest.mark.parametrize("seed", range(20))
def test_matches_counting_with_sets(seed):
    rng = random.Random(seed)
    reference = [random_gene(rng) for _ in range(8)]
    predicted = reference[:2] + [random_gene(rng) for _ in range(4)]
    known, called = units(reference), units(predicted)
    expected = {}
    for level in known:
        sn = 100 * sum(unit in called[level] for unit in known[level]) / len(known[level])
        sp = 100 * sum(unit in known[level] for unit in called[level]) / len(called[level])
        expected |= {f"{level}_sensitivity": sn, f"{level}_specificity": sp}
        expected[f"{level}_f1"] = 2 / (1 / sn + 1 / sp)
    for name, ours, theirs in ("missed_exons", known, called), ("wrong_exons", called, known):
        alone = [not bases_of([exon]) & theirs["base"] for exon in ours["exon"]]
        expected[name] = 100 * sum(alone) / len(alone)
    assert metrics(reference, predicted) == pytest.approx(expected)
