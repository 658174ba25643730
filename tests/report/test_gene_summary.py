from marlow.data.annotation import Gene, Transcript
from marlow.data.cds_exceptions import Frameshift
from marlow.evidence.sources import GenomeEvidence
from marlow.report.gene_summary import summarise


def test_a_frameshift_parts_no_exon():
    broken = Transcript("t", ((0, 30), (31, 91)), exceptions=(Frameshift((30, 31)),))
    sections = summarise([Gene("g", "s", "+", (broken,))], {"s": b"ACGT" * 30}, GenomeEvidence())
    counts = sections["Counts"].metrics
    assert (counts["introns"], counts["single_exon"]) == (0, 1)
    assert sections["Lengths"].metrics["median_exon"] == 91
