import random

import pytest

from marlow.api import Gene, Results, Transcript
from marlow_plugins.evaluators.error_kinds import ErrorKinds

A, MICRO, B, C = (100, 200), (250, 260), (300, 400), (500, 600)


def gene(*isoforms, strand="+"):
    """On the minus strand, the mirror image."""
    if strand == "-":
        isoforms = [[(1000 - end, 1000 - start) for start, end in cds[::-1]] for cds in isoforms]
    return Gene("g", "s", strand, tuple(Transcript("t", tuple(cds)) for cds in isoforms))


def errors(reference, predicted):
    metrics = ErrorKinds().evaluate(Results(reference, predicted)).metrics
    return {kind: count for kind, count in metrics.items() if count}


@pytest.mark.parametrize("strand", "+-")
@pytest.mark.parametrize(
    ("known", "predicted", "kinds"),
    [
        ([A, B], [(130, 200), B], "wrong_start"),
        ([A, B, C], [(330, 400), C], "wrong_start"),
        ([A, B], [A, (300, 370), C], "wrong_stop"),
        ([A, MICRO, B], [A, B], "missed_micro_exon"),
        ([MICRO, B], [(290, 400)], "missed_micro_exon wrong_start"),
        ([A, B, C], [A, C], "missed_exon"),
        ([A, C], [A, B, C], "extra_exon"),
        ([A, B, C], [(100, 400), C], "missed_intron"),
        ([(100, 400), C], [A, B, C], "extra_intron"),
        ([A, B], [(100, 203), B], "shifted_splice_site"),
        ([A, B], [A, (297, 400)], "shifted_splice_site"),
        ([A, B], [(0, 50), (303, 400)], "shifted_splice_site wrong_start missed_exon"),
        ([A, B], [(100, 203), C], "shifted_splice_site wrong_stop missed_exon"),
    ],
)
def test_names_the_difference(known, predicted, kinds, strand):
    found = errors([gene(known, strand=strand)], [gene(predicted, strand=strand)])
    assert found == dict.fromkeys(["wrong_genes", *kinds.split()], 1)


def test_whole_genes():
    whole, halves = [gene([A, B])], [gene([A]), gene([B])]
    assert errors(whole, halves) == {"wrong_genes": 1, "split": 1}
    assert errors(halves, whole) == {"wrong_genes": 2, "fused": 1}
    for elsewhere in gene([MICRO]), Gene("g", "s", "-", whole[0].transcripts):
        assert errors(whole, [elsewhere]) == {"wrong_genes": 2, "missed": 1, "spurious": 1}


def test_a_gene_is_judged_by_its_closest_isoform():
    reference = [gene([A, B, C], [A, C])]
    assert errors(reference, [gene([A, C])]) == {}
    assert errors(reference, [gene([(130, 200), C])]) == {"wrong_genes": 1, "wrong_start": 1}


def test_a_right_gene_is_not_fused_with_one_that_overlaps_it():
    assert errors([gene([A]), gene([(190, 400)])], [gene([A])]) == {"wrong_genes": 1, "missed": 1}


def test_reference_genes_that_share_coding_bases_are_not_fused():
    reference = [gene([A, B]), gene([B, C])]
    assert "fused" not in errors(reference, [gene([A, B, C])])


def test_every_difference_has_a_kind():
    rng = random.Random(0)

    def random_cds():
        cuts = sorted(rng.sample(range(0, 200, 20), rng.choice([2, 4, 6])))
        return list(zip(cuts[::2], cuts[1::2], strict=True))

    for _ in range(1000):
        known, predicted = random_cds(), random_cds()
        kinds = errors([gene(known)], [gene(predicted)]).keys() - {"wrong_genes"}
        assert bool(kinds) == (known != predicted)
