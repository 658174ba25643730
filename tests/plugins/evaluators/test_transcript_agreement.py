import math
import random

import pytest

from marlow.api import TRANSCRIPT_EXONS, TRANSCRIPT_INTRONS, Gene, Marks, Results, Transcript
from marlow.data.cds_exceptions import Frameshift
from marlow_plugins.evaluators.transcript_agreement import TranscriptAgreement


def judge(cds, exons, introns=(), strand=1, exceptions=()):
    channels = {
        name: Marks.of([a for a, _ in spans], [b for _, b in spans], strand)
        for name, spans in [(TRANSCRIPT_EXONS, exons), (TRANSCRIPT_INTRONS, introns)]
    }
    gene = Gene("g", "chr", "+", (Transcript("t", tuple(cds), exceptions=exceptions),))
    results = Results(predicted=[gene], transcripts={"chr": channels})
    return TranscriptAgreement().evaluate(results).metrics


@pytest.mark.parametrize(
    ("exons", "introns", "expected"),
    [
        ([(50, 200), (300, 450)], [(200, 300)], (100, 100, 100)),  # With untranslated ends.
        ([(120, 200)], [], (100, 100, None)),  # Partial.
        ([(50, 200), (310, 450)], [(200, 310)], (0, 50, 0)),  # Another acceptor.
        ([(50, 200), (290, 450)], [(200, 290)], (0, 50, 0)),
        ([(50, 450)], [], (0, 0, 0)),  # Unspliced.
        ([(50, 450), (50, 200), (300, 450)], [(200, 300)], (100, 100, 100)),  # Spliced or not.
        ([(50, 120), (160, 190)], [(120, 160)], (0, 0, None)),  # A missed intron.
        ([(400, 500)], [], (None, None, None)),
    ],
)
def test_agreement_of_a_gene_with_two_exons(exons, introns, expected):
    metrics = judge([(100, 200), (300, 400)], exons, introns)
    shares = [metrics[f"{level}_agreement"] for level in ("gene", "exon", "intron")]
    assert tuple(None if math.isnan(share) else share for share in shares) == expected


def test_a_frameshift_is_no_intron():
    metrics = judge([(100, 199), (200, 401)], [(50, 450)], exceptions=(Frameshift((199, 200)),))
    assert (metrics["introns"], metrics["exons"], metrics["gene_agreement"]) == (0, 1, 100)


def test_the_other_strand_is_no_evidence_and_an_unknown_one_is():
    overlapping = [judge([(10, 40)], [(0, 50)], strand=s)["genes_overlapping"] for s in (1, 0, -1)]
    assert overlapping == [1, 1, 0]


@pytest.mark.parametrize("seed", range(30))
def test_overlaps_and_clusters_match_a_count_base_by_base(seed):
    rng = random.Random(seed)
    edges = sorted(rng.sample(range(60), 6))
    cds = list(zip(edges[::2], edges[1::2], strict=True))
    exons = [(start, start + rng.randint(1, 6)) for start in rng.sample(range(60), 6)]
    covered = {base for exon in exons for base in range(*exon)}
    coding = {base for exon in cds for base in range(*exon)}
    clusters = []
    for base in sorted(covered):
        if base - 1 not in covered:
            clusters.append(set())
        clusters[-1].add(base)
    metrics = judge(cds, exons)
    assert metrics["exons_overlapping"] == sum(bool(covered & set(range(*exon))) for exon in cds)
    assert metrics["clusters"] == len(clusters)
    assert metrics["missed_clusters"] == sum(each.isdisjoint(coding) for each in clusters)


def test_without_transcripts_there_is_no_verdict():
    assert TranscriptAgreement().evaluate(Results([], [])) is None


def test_junctions_alone_judge_introns_and_no_exon():
    metrics = judge([(100, 200), (300, 400)], [], [(200, 300), (20, 900)])
    assert (metrics["gene_agreement"], metrics["intron_agreement"]) == (100, 100)
    assert (metrics["exons_overlapping"], metrics["clusters"]) == (0, 0)
