from dataclasses import replace

import pytest

from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Verdict, Vetting
from marlow.report.findings import findings
from marlow.report.locus_drawing import draw_locus

GENOME = {"chr": b"ACGT" * 25_000}


def genes(cds=((0, 100), (200, 400)), count=50, **fields):
    return [
        Gene(f"g{i}", "chr", "+", (Transcript("t", placed, **fields),))
        for i in range(count)
        for placed in [tuple((2000 * i + a, 2000 * i + b) for a, b in cds)]
    ]


def changed(some, count, **fields):
    return [replace(gene, **fields) for gene in some[:count]] + some[count:]


def problems(some, foreign=None, genome=GENOME, **more):
    found = findings(Annotation(some), genome, foreign or {}, **more)
    return [each.topic for each in found if each.advice]


@pytest.mark.parametrize(
    ("some", "more", "expected"),
    [
        (genes(), {"completeness": 97.0, "foreign": {"m": "mitochondrion"}}, []),
        (genes([(0, 1500)]), {}, []),
        (genes([(0, 300)]), {}, ["Genes of one exon"]),
        ([], {}, ["Genes"]),
        (genes(partial5=True), {}, ["Partial genes"]),
        (genes(exon_probabilities=(0.2, 0.3)), {}, ["Confidence"]),
        (genes(probability=0.35, exon_probabilities=(0.9, 0.8)), {}, ["Whole genes"]),
        (genes(probability=0.8, exon_probabilities=(0.9, 0.9)), {}, []),
        (genes(count=3, probability=0.23), {}, ["Whole genes"]),
        (genes(count=1, partial5=True) + genes(count=2), {}, []),
        (genes(count=5, partial5=True), {}, ["Partial genes"]),
        (changed(genes(), 10, attributes={"flags": ["transposon-domain"]}), {}, ["Transposons"]),
        (genes(), {"genome": {"chr": b"acgt" * 5_000 + b"ACGT" * 20_000}}, ["Transposons"]),
        (genes(), {"genome": {"chr": b"acgt" * 1_000 + b"ACGT" * 24_000}}, []),
        (changed(genes(partial5=True), 50, misfit=True) + genes(), {}, ["Kept genes"]),
        (genes(), {"foreign": {"b": "bacterium"}}, ["Contamination"]),
        *(
            (
                genes()
                + [
                    replace(genes()[0], seqid=x, genetic_code=n) for x, n in (("a", 1), ("b", code))
                ],
                {"foreign": dict.fromkeys("ab", "mitochondrion")},
                ["Contamination"] * (code != 1),
            )
            for code in (1, 2)
        ),
        (genes(), {"completeness": 60.0}, ["Completeness"]),
        (
            genes(),
            {"vetting": Vetting([Verdict("a", 1, 0, 0, 0, "no")], {}, {})},
            ["Evidence unused"],
        ),
        (genes(), {"vetting": Vetting([Verdict("a", 0, 0.9, 1, 1, "")], {}, {})}, []),
    ],
)
def test_problems(some, more, expected):
    assert problems(some, **more) == expected


@pytest.mark.parametrize("given", [[], ["transcripts"], ["proteins"], ["transcripts", "proteins"]])
def test_only_evidence_that_was_not_given_is_advised(given):
    unsure = Annotation(genes([(0, 300)], probability=0.1, exon_probabilities=(0.1,)))
    advice = " ".join(each.advice for each in findings(unsure, GENOME, {}, None, 10, given))
    assert {kind for kind in ("transcripts", "proteins") if kind not in advice} == set(given)


@pytest.mark.parametrize("given", [[], ["mask"]])
def test_a_mask_is_not_advised_for_a_masked_assembly(given):
    found = findings(Annotation(genes([(0, 300)])), GENOME, {}, given=given)
    [advice] = [each.advice for each in found if each.advice]
    assert ("--repeat-library" in advice) != bool(given)


def test_isoforms_and_nested_rnas_are_drawn_in_rows_of_their_own():
    first, second = genes(count=2)
    isoform = Transcript("t2", ((0, 100),), untranslated=((100, 500),))
    first = replace(first, transcripts=(*first.transcripts, isoform))
    rna = Gene("r", "chr", "-", (Transcript("r.1", untranslated=((110, 180),)),), biotype="tRNA")
    drawn = draw_locus(("", "chr", 0, 3000), [first, second, rna], GENOME, GenomeEvidence())
    rows = {shape.label: shape.row for shape in drawn.shapes}
    assert rows == {"g0": 0, "t2": 1, "r, tRNA": 2, "g1": 0}
