from marlow.experiments.screening import distinct_loci
from marlow.rna.scan.results import Locus


def locus(start, end, qvalue, sequence="chrI"):
    return Locus(sequence, start, end, "+", 1.0, qvalue, 1, (start, end), (), "")


def test_an_rna_that_several_alignments_find_is_listed_once():
    best, beside, elsewhere = locus(50, 150, 0.01), locus(150, 200, 0.05), locus(50, 99, 0.1, "II")
    again = [locus(0, 51, 0.02), locus(50, 150, 0.03), locus(149, 300, 0.04), locus(0, 400, 0.09)]
    assert distinct_loci([elsewhere, *again, beside, best]) == [best, beside, elsewhere]
