from dataclasses import replace

import pytest

import marlow
from marlow import Evidence, MarlowError
from marlow.evidence.other_genes import STRONGEST, least_disputed
from marlow.evidence.vetting import as_vetted, vet
from marlow.formats.annotation.gff3_output import format_gene
from marlow.formats.fasta import read_genome
from marlow.genes.training.sampling import moved
from marlow.testing import check_feature
from marlow_plugins.features.evidence.other_genes import OtherGenes
from small_inputs import write_small_inputs


@pytest.fixture(autouse=True)
def genome(tmp_path, monkeypatch):
    monkeypatch.chdir(write_small_inputs(tmp_path))
    return dict(read_genome("train.fa"))


@pytest.fixture
def genes(genome):
    return list(marlow.read_annotation("train.gff3", genome).coding())


@pytest.fixture
def written(tmp_path):
    def written(name, genes):
        (tmp_path / name).write_text("##gff-version 3\n" + "".join(map(format_gene, genes)))
        return name

    return written


def shifted(genes):
    return [moved(gene, gene.seqid, -7) for gene in genes]


def test_the_feature_passes_its_check():
    check_feature(OtherGenes())


def test_votes_follow_agreement_and_doubt(genome, genes, written):
    files = [
        "train.gff3",
        written("worse", shifted(genes[:15]) + genes[15:]),
        written("misplaced", shifted(genes)),
    ]
    read = Evidence(genes=files).read(genome)
    sure, unsure = (vet(read, genes, doubt=doubt).vetting for doubt in (0.01, 0.3))
    best, worse, misplaced = (each.trust for each in sure.verdicts)
    assert best == 1 > worse > misplaced == 0
    assert sure.trust["genes"] < 0.01 < 1 < unsure.trust["genes"]


def test_later_steps_hear_the_same_votes_as_the_prediction(genome, genes, written):
    files = ["train.gff3", written("worse", shifted(genes[:15]) + genes[15:])]
    read = Evidence(genes=files, tracks={"own": "train.gff3"}).read(genome)
    first = vet(read, genes)
    again = as_vetted(read, first.vetting)
    for seqid, channels in first.marks.items():
        assert channels["genes.exon"].value.max() < 1
        for name, marks in channels.items():
            assert again.marks[seqid][name].value.tolist() == marks.value.tolist()
            assert again.marks[seqid][name].end.tolist() == marks.end.tolist()


def test_a_file_adds_only_what_it_is_worth_beyond_the_model(genome, genes, written):
    read = Evidence(genes=written("flawed", shifted(genes[:10]) + genes[10:])).read(genome)
    errors = least_disputed(read.files, genes)
    better, alike, worse = (vet(read, genes, doubt=errors * x).vetting.trust for x in (0.5, 1, 1.5))
    assert better["genes"] == alike["genes"] == 0 < worse["genes"] < STRONGEST


def test_a_few_genes_have_a_say_only_where_they_lie(genome, genes, written):
    read = vet(Evidence(genes=written("few", genes[:5])).read(genome), genes)
    scope = read.marks[genes[0].seqid]["genes.scope"]
    assert list(zip(scope.start, scope.end, strict=True)) == [gene.span for gene in genes[:5]]


def test_good_genes_lift_a_model_of_another_species(genes):
    def right(**evidence):
        found = marlow.predict("train.fa", "cerevisiae", evidence=Evidence(**evidence), threads=1)
        return len({g.main.cds for g in found} & {g.main.cds for g in genes})

    assert right(genes="train.gff3") > max(right() + 10, 0.6 * len(genes))


def test_training_learns_their_weights():
    evidence = Evidence(genes="train.gff3")
    model = marlow.train("train.fa", "train.gff3", evidence=evidence, threads=1)
    assert model.evidence == ("genes",)
    assert model.weights["other-genes.site"] > model.weights["other-genes.other_site"]
    assert marlow.predict("test.fa", model, evidence=Evidence(genes="test.gff3"), threads=1)


def test_genes_of_another_genome_are_refused(genome, genes, written):
    file = written("other", [replace(gene, seqid="elsewhere") for gene in genes])
    with pytest.raises(MarlowError, match="no sequence name in common"):
        Evidence(genes=file).read(genome)
