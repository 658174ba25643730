"""Poor evidence is recognised for what it is, and leaves the genes as they are without it."""

import csv
from dataclasses import replace
from itertools import pairwise

import pytest

from marlow import annotate
from marlow.evidence.sources import Evidence
from marlow.evidence.verdicts import Vetting
from marlow.evidence.vetting import as_vetted, vet
from marlow.genes.model.model_file import ModelFile
from marlow.genes.prediction.weighing import trained_share, weighed
from marlow.genes.training.supervised import train_on
from synthetic import predicted, structures, synthetic_genome, write_genome

GENOME, GENES = synthetic_genome(1, 90)
HEADER = f"@SQ\tSN:chr\tLN:{len(GENOME['chr'])}\n"


def read(exons, shift=0, flag=0, tag=""):
    cigar = "".join(f"{a[1] - a[0]}M{b[0] - a[1]}N" for a, b in pairwise(exons))
    cigar += f"{exons[-1][1] - exons[-1][0]}M"
    return f"r\t{flag}\tchr\t{exons[0][0] + 1 + shift}\t60\t{cigar}\t*\t0\t0\t*\t*{tag}\n"


def exons_of(genes):
    return [gene.main.cds for gene in genes]


def matches(source, kind, part="match_part", genes=GENES):
    return "".join(
        f"chr\t{source}\t{row}\t{start + 1}\t{end}\t.\t{gene.strand}\t.\t{tag}={source}{gene.id}\n"
        for gene in genes
        for row, tag, spans in [(kind, "ID", [gene.span]), (part, "Parent", exons_of([gene])[0])]
        for start, end in spans
    )


@pytest.fixture
def given(tmp_path):
    def given(*texts):
        paths = [tmp_path / str(i) for i in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return Evidence(transcripts=paths).read(GENOME)

    return given


SOUND = HEADER + "".join(map(read, exons_of(GENES)))
POOR = {
    "another version": HEADER + "".join(read(each, shift=31) for each in exons_of(GENES[:-1])),
    "spliced aligner": HEADER
    + "".join(read([(a - 4, b + 4)]) for each in exons_of(GENES) for a, b in each),
}


@pytest.mark.parametrize("remark", POOR)
def test_a_poor_source_is_left_out_and_a_sound_one_beside_it_kept(given, default_model, remark):
    evidence = vet(given(POOR[remark], SOUND), GENES)
    poor, sound = evidence.vetting.verdicts
    assert poor.trust == 0
    assert remark in poor.remark
    assert sound[1:6] == (1, 1, 1, 1, "")
    assert len(evidence.files) == 1
    alone = predicted(GENOME, default_model)
    assert predicted(GENOME, default_model, evidence=given(POOR[remark])) == alone


def test_a_source_that_was_left_out_supports_no_gene(default_model, tmp_path):
    fasta, _ = write_genome(tmp_path, GENOME)
    (tmp_path / "poor.sam").write_text(POOR["spliced aligner"])
    (tmp_path / "sound.sam").write_text(HEADER + "".join(map(read, exons_of(GENES[:20]))))
    evidence = Evidence(transcripts=[tmp_path / "poor.sam", tmp_path / "sound.sam"])

    def support(**options):
        annotate(
            fasta, tmp_path / "out", model=default_model, evidence=evidence, threads=1, **options
        )
        rows = csv.DictReader((tmp_path / "out/genes.tsv").read_text().splitlines(), delimiter="\t")
        return [float(row["support"]) for row in rows]

    every = support()
    assert len(every) > 60
    assert len(support(min_support=0.1)) == sum(map(bool, every)) == pytest.approx(20, abs=2)


def test_long_false_junctions_fuse_no_genes(given, default_model):
    spliced = [gene for gene in GENES if gene.strand == "+" and len(gene.main.cds) > 1]
    false = [
        read([a[0], b[-1]]) for a, b in zip(exons_of(spliced), exons_of(spliced[4:]), strict=False)
    ]
    evidence = given(SOUND + 20 * SOUND.removeprefix(HEADER) + "".join(false))
    right = [
        len(set(structures(predicted(GENOME, default_model, **options))) & set(structures(GENES)))
        for options in ({}, {"evidence": evidence})
    ]
    assert right[1] >= right[0] > 70


def test_wrong_strand_tags_are_ignored(given):
    tags = {"+": "\tXS:A:-", "-": "\tXS:A:+"}
    text = "".join(read(gene.main.cds[:1], tag=tags[gene.strand]) for gene in GENES)
    evidence = vet(given(HEADER + text), GENES)
    for each in evidence, as_vetted(given(HEADER + text), evidence.vetting):
        assert not each.marks["chr"]["transcripts.exon"].strand.any()


def test_motifs_show_that_a_library_is_stranded(given):
    spliced = [gene for gene in GENES if len(gene.main.cds) > 1] * 2
    text = "".join(read(g.main.cds, flag=16 * (g.strand == "+")) for g in spliced)
    runs = given(HEADER + read([(0, 20)]) + text).marks["chr"]["transcripts.exon"]
    assert (runs.start[0], runs.strand[0]) == (0, -1)


def test_only_the_transcripts_of_a_pipelines_output_count(given):
    ests = matches("est2genome", "expressed_sequence_match", genes=GENES[::2])
    others = matches("blastx", "protein_match") + matches("repeatmasker", "match")
    others += matches("snap_masked", "match") + matches("maker", "mRNA", "exon")
    clean, mixed = (vet(given(text), GENES).marks["chr"] for text in (ests, others + ests))
    for channel, marks in clean.items():
        assert marks.depth(10**5).tolist() == mixed[channel].depth(10**5).tolist()


def test_an_empty_file_is_not_said_to_be_used(tmp_path, caplog):
    caplog.set_level("INFO", "marlow")
    (tmp_path / "none.faa").touch()
    vet(Evidence(proteins=[tmp_path / "none.faa"]).read(GENOME), GENES)
    assert [each.partition(": ")[2] for each in caplog.messages] == [
        "holds no usable evidence on this genome"
    ]


def test_gene_models_alone_count_for_little(given):
    models = matches("mine", "mRNA", "exon") + matches("mine", "mRNA", "CDS")
    of_models, of_reads = (vet(given(each), GENES).vetting.trust for each in (models, SOUND))
    assert 0 < of_models["transcripts"] < of_reads["transcripts"] / 3


def test_trained_weights_count_by_how_much_of_their_evidence_is_there(given):
    config = ModelFile(features=["signals", "length-scores", "transcripts"], trainer="cml")
    model = train_on(GENOME, GENES, config, evidence=given(SOUND), threads=1)
    kinds = {"transcripts"}

    def vetting(genes):
        return vet(given(HEADER + "".join(map(read, exons_of(genes)))), GENES).vetting

    shares = [trained_share(model, kinds, vetting(each)) for each in (GENES[:1], GENES[::2], GENES)]
    assert 0 < shares[0] < 0.02 < shares[1] < 0.5 < shares[2] == 1
    assert weighed(model, kinds, vetting(GENES)).weights == model.weights
    typical = model.given(()).given(kinds).weights
    noisy = Vetting([], {"transcripts": 1}, {**model.profile, "transcripts.intron": 1})
    assert weighed(model, kinds, noisy).weights == typical
    doubted = Vetting([], {"transcripts": 0.5}, model.profile)
    assert 0.4 < trained_share(model, kinds, doubted) < 0.7
    # Junctions that were as noisy in training are no reason to leave its weights.
    assert trained_share(replace(model, profile=noisy.profile), kinds, noisy) == 1
    format_1 = replace(model, profile={})
    assert trained_share(format_1, kinds, vetting(GENES[:70])) == 1
    assert trained_share(format_1, kinds, vetting(GENES[:1])) < 0.05
    assert trained_share(format_1, kinds, noisy) == 0
