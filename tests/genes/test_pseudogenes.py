import random
from dataclasses import replace
from pathlib import Path

import pytest

import marlow
from marlow.data.annotation import Annotation, Gene, Transcript
from marlow.data.genetic_code import coding_sequence
from marlow.evidence.marks import PROTEIN_CHAINS, Chain, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Vetting
from marlow.formats.annotation.locus_tags import locus_tag_of
from marlow.formats.annotation.reading import read_annotation
from marlow.genes.pseudogenes.calling import Call, calls_of
from marlow.genes.pseudogenes.parents import relatives_of
from marlow.genes.pseudogenes.signs import suspects_among
from marlow.genes.pseudogenes.tails import has_tail
from marlow.testing import check_step
from marlow_plugins.steps import prediction
from marlow_plugins.steps.pseudogenes import Pseudogenes
from synthetic import mirrored, reverse_complement, synthetic_genome, write_genome

GENOME, FOUND = synthetic_genome(1, 12, codons=(300, 320))
PARENT = next(each for each in FOUND if len(each.main.cds) == 4 and each.strand == "+")
MRNA = coding_sequence(GENOME["chr"], "+", PARENT.main).decode()
LOCUS = GENOME["chr"][slice(*PARENT.span)].decode()
EXONS = [(start - PARENT.span[0], end - PARENT.span[0]) for start, end in PARENT.main.cds]


def filler(seed):
    return "".join(random.Random(seed).choices("ACGT", k=300))


def planted(letters, cds, probability, strand="+"):
    """The genome with a copy on a sequence of its own, and the genes with one predicted there."""
    letters, cds = filler(1) + letters + filler(2), [(a + 300, b + 300) for a, b in cds]
    if strand == "-":
        letters, cds = reverse_complement(letters), mirrored(cds, len(letters))
    copy = Gene("x.g1", "x", strand, (Transcript("x.g1.t1", tuple(cds), probability=probability),))
    genes = [replace(g, transcripts=(replace(g.main, probability=0.9),)) for g in FOUND]
    return {**GENOME, "x": letters.encode()}, Annotation([*genes, copy])


def called(genome, genes, rate=0.0, marks=None):
    evidence = GenomeEvidence(marks=marks or {}, vetting=Vetting([], {}, {}, rate))
    return calls_of(suspects_among(genes, genes, genome, evidence, 1))


def stopped_retrocopy(strand="+"):
    return planted(MRNA[:600] + "TAA" + MRNA[603:], [(0, 603)], 0.99, strand)


def decayed(probability, strand="+"):
    """A base is added to the third exon, and the prediction ends there."""
    at = EXONS[2][0] + 60
    return planted(f"{LOCUS[:at]}A{LOCUS[at:]}", [*EXONS[:2], (at - 60, at)], probability, strand)


@pytest.mark.parametrize("strand", "+-")
def test_a_broken_retrocopy_is_processed_even_in_a_rough_assembly(strand):
    call = Call("processed", PARENT.id, ["inner_stop", "lost_introns"])
    assert called(*stopped_retrocopy(strand), rate=1e-4) == {"x.g1": call}


@pytest.mark.parametrize("strand", "+-")
def test_a_decayed_duplicate_goes_unless_errors_explain_it(strand):
    call = Call("unprocessed", PARENT.id, ["frameshift"])
    assert called(*decayed(0.3, strand)) == {"x.g1": call}
    assert called(*decayed(0.3, strand), rate=1e-4) == {}


def test_a_sure_gene_and_a_short_prediction_of_a_sound_one_stay():
    assert called(*decayed(0.99)) == {}
    assert called(*planted(LOCUS, EXONS[:2], 0.1)) == {}


def test_a_break_that_a_closer_parent_does_not_show_is_none():
    genome, genes = decayed(0.3)
    whole = ((300, 1200), (1300, 1600))
    chain = Chain(whole, 1, 1.0, "P1", {"first": 0, "last": 400, "length": 400})
    assert called(genome, genes, marks={"x": {PROTEIN_CHAINS: Marks.of_chains([chain])}}) == {}


def test_relatives_are_a_few_others_each_once_and_the_closest_first():
    rng = random.Random(0)
    first = "".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=200))
    proteins = {g.id: first[: 200 - 20 * k] * (1 + (k == 2)) for k, g in enumerate(FOUND[:6])}
    found = relatives_of(FOUND[:1], FOUND[:6], proteins, 1)
    assert [other.id for _, other in found] == [gene.id for gene in FOUND[1:4]]


def test_a_given_protein_is_a_parent_too():
    genome, genes = stopped_retrocopy()
    copy = replace(genes[-1], transcripts=(replace(genes[-1].main, probability=0.4),))
    chain = Chain(((300, 900), (903, 1200)), 1, 0.8, "P1", {"first": 0, "last": 300, "length": 500})
    marks = {"x": {PROTEIN_CHAINS: Marks.of_chains([chain])}}
    call = Call("unknown", "P1", ["inner_stop", "truncated"])
    assert called(genome, Annotation([copy]), marks=marks) == {"x.g1": call}


@pytest.mark.parametrize(("after", "found"), [("GTCATGCCGTAC", True), ("CTGAGTTCAGGC", False)])
def test_a_tail_needs_its_target_site(after, found):
    letters = f"{filler(1)}GTCATGCCGTAC{MRNA}{filler(2)}{'A' * 14}{after}{filler(3)}"
    span = 312, 312 + len(MRNA)
    assert has_tail(letters.encode(), span, "+") == found
    [other] = mirrored([span], len(letters))
    assert has_tail(reverse_complement(letters).encode(), other, "-") == found


def test_the_step_keeps_the_contract():
    check_step(Pseudogenes())


@pytest.fixture
def annotate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(genome, genes, output, **options):
        monkeypatch.setattr(prediction, "predict_genes", lambda *_, **__: (list(genes), None))
        write_genome(tmp_path, genome, genes[-1:])
        skip = ["rna-genes", "transposons", "mask-repeats", "draw"]
        return marlow.annotate("genome.fa", output, model="fungi", skip=skip, threads=1, **options)

    return run


def test_a_pseudogene_is_merged_submitted_and_keeps_its_names(annotate):
    report = annotate(*stopped_retrocopy(), "first", locus_tag="ABC")
    assert report.evaluations["Pseudogenes"].metrics["processed"] == 1
    for name in "genes.gff3", "genes.tsv", "proteins.faa":
        assert "x.g1" not in Path("first", name).read_text()
    annotate(*stopped_retrocopy(), "second", locus_tag="ABC", ids_from="first")
    for folder in "first", "second":
        gene = read_annotation(Path(folder, "merged.gff3"))[-1]
        assert (gene.id, gene.biotype, locus_tag_of(gene)) == ("x.g1", "pseudogene", "ABC_000013")
        assert [*gene.attributes["parent_gene"]] == [PARENT.id]
    marlow.convert("first/merged.gff3", "all.tbl", genome="genome.fa")
    assert "\tpseudogene\tprocessed\n" in Path("all.tbl").read_text()


def test_a_broken_copy_that_may_well_work_stays_with_a_flag(annotate):
    report = annotate(*decayed(0.9), "out")
    assert report.evaluations["Pseudogenes"].metrics["broken_copies"] == 1
    assert Path("out/genes.tsv").read_text().endswith("broken_copy\n")
    assert f"parent_gene={PARENT.id}" in Path("out/genes.gff3").read_text()


def test_a_whole_retrocopy_is_flagged_and_a_kept_gene_is_spared(annotate):
    whole = planted(MRNA, [(0, len(MRNA))], 0.99)
    annotate(*whole, "out")
    assert Path("out/genes.tsv").read_text().endswith("one_exon,retrocopy\n")
    found = annotate(*stopped_retrocopy(), None, keep=["reference.gff3"])
    assert not found.pseudogenes and found[-1].id == "x.g1"
