import json
import logging
import sys
from functools import partial
from itertools import pairwise
from statistics import median

import pytest
from Bio.Seq import Seq
from Bio.SeqIO.FastaIO import SimpleFastaParser

import marlow
from marlow.cli import main
from marlow.experiments import screening
from marlow.experiments.rna_scan import scan_and_report
from marlow.formats.annotation.reading import read_genes
from synthetic import reverse_complement, structures, synthetic_genome, write_genome
from transcript_files import write_transcripts

NAME = "<b>c:1"
STEM = "GGCATCGTCAGGCTAGCCGATGGAC"


def read_fasta(path):
    with path.open() as stream:
        return dict(SimpleFastaParser(stream))


def rows_of(*paths):
    return sorted(row for path in paths for row in path.read_text().splitlines() if row[0] != "#")


def introns(gene):
    return [(a[1], b[0]) for a, b in pairwise(gene.main.cds)]


def hairpin(stem):
    return "AATAAATACA" + stem + "GAAA" + reverse_complement(stem) + "ACATAAATAA"


def write_alignment(path, letters, start):
    """The genome is the second row, after a relative whose sequence has the same name."""
    theirs, size = hairpin(STEM.replace("GG", "GC").replace("AT", "GT")), len(hairpin(STEM))
    path.write_text(
        f"a\ns kin.{NAME} 0 {size} + {size} {theirs}\n"
        f"s own.{NAME} {start} {size} + {len(letters)} {letters[start : start + size].decode()}\n"
    )
    return path


@pytest.fixture(scope="module")
def genome():
    return synthetic_genome(3, 20, seqid=NAME)


@pytest.fixture
def fasta(genome, tmp_path):
    return write_genome(tmp_path, genome[0])[0]


@pytest.fixture(scope="module")
def report(genome, default_model, tmp_path_factory):
    """A run with the junctions of every true gene, and a contig that begins inside a gene."""
    folder, (sequences, genes) = tmp_path_factory.mktemp("annotate"), genome
    cut = next(g for g in genes if g.strand == "+").span[0] + 10
    fasta, _ = write_genome(folder, sequences | {"part": sequences[NAME][cut : cut + 3000]})
    draw = [f"{NAME}.g2", f"{NAME}:1,001-6,000", f"{NAME}.g999"]
    evidence = marlow.Evidence(transcripts=write_transcripts(folder, genes))
    return marlow.annotate(
        fasta, folder / "out", model=default_model, evidence=evidence, draw=draw, threads=1
    )


def test_the_files_are_those_of_predict(report, default_model, tmp_path):
    fasta, bed = report.inputs
    paths = [tmp_path / name for name in report.outputs[:3]]
    options = {"proteins": paths[1], "cds": paths[2], "evidence": marlow.Evidence(transcripts=bed)}
    marlow.predict(fasta, default_model, paths[0], **options, threads=1)
    for path in paths:
        assert path.read_text() == (report.folder / path.name).read_text()
    proteins, cds = map(read_fasta, paths[1:])
    assert sum(name.endswith(".t1") for name in cds) == report.genes >= 20
    assert not cds["part.g1.t1"].startswith("ATG")
    for name, bases in cds.items():
        assert str(Seq(bases[: len(bases) // 3 * 3]).translate()).rstrip("*") == proteins[name]


def test_its_own_run_file_redoes_nothing(fasta, tmp_path):
    marlow.annotate(fasta, tmp_path / "out", model="fungi", min_probability=0.3, skip=["rna-genes"])
    states = marlow.dry_run(tmp_path / "out" / "run.yaml")
    assert states["predict"] == states["browser"] == "up to date"


def test_the_figures_are_those_of_the_genes(report, genome):
    genes = read_genes(report.folder / "genes.gff3", {}, 1)
    saved = json.loads((report.folder / "report.json").read_text())["evaluations"]
    metrics = {key: value for each in saved.values() for key, value in each["metrics"].items()}
    metrics |= saved["Counts"]["metrics"]  # Agreement with transcripts counts every isoform.
    found = [(gene.seqid, gene.strand, span) for gene in genes for span in introns(gene)]
    true = {(NAME, gene.strand, span) for gene in genome[1] for span in introns(gene)}
    assert (metrics["genes"], metrics["introns"]) == (len(genes), len(found))
    assert metrics["GT-AG"] + metrics.get("GC-AG", 0) == len(found)
    assert metrics["median_intron"] == round(median(b - a for _, _, (a, b) in found))
    matched = 100 * len(true.intersection(found)) / len(found)
    assert 50 < metrics["transcripts_introns"] == pytest.approx(matched)


def test_chosen_loci_are_drawn_with_their_evidence(report, genome):
    gene, region = report.loci
    assert f"{NAME}.g2" in [each.id for each in gene.genes]
    assert (region.start, region.end, report.not_drawn) == (1000, 6000, [f"{NAME}.g999"])
    true = {(a, b) for each in genome[1] for a, b in introns(each) if a < 6000 and b > 1000}
    assert {(each.start, each.end) for each in region.lanes[0].junctions} == true != set()
    page = (report.folder / "report.html").read_text()
    assert page.count('<figure class="locus" data-drawing') == 2
    assert NAME not in page and "&lt;b&gt;c:1.g999" in page
    assert str(report.folder.parent) not in page and "<dd>genome.fa<br>" in page


def test_alignments_are_screened(genome, default_model, tmp_path, monkeypatch, caplog):
    out, scan = tmp_path / "out", screening.scan_and_report

    def checked(*arguments, **options):
        """Lenient, as one locus cannot reach a low q-value."""
        return scan(*arguments, **options, max_qvalue=1)

    monkeypatch.setattr(screening, "scan_and_report", checked)
    caplog.set_level(logging.INFO, "marlow")
    letters = (hairpin(STEM).ljust(200, "A") * 2).encode() + genome[0][NAME]
    fasta, _ = write_genome(tmp_path, {NAME: letters})
    files = [write_alignment(tmp_path / f"{start}.maf", letters, start) for start in (0, 200)]
    evidence = marlow.Evidence(alignments=files)
    report = marlow.annotate(fasta, out, model=default_model, evidence=evidence, threads=1)
    assert f"({sum(each.windows for each in report.rna)} windows)" in caplog.text
    assert [(out / each.report).exists() for each in report.rna] == [True]
    merged, own = (
        [line.split("\t")[:7] for line in (out / name / "rna.gff3").read_text().splitlines()[1:]]
        for name in ("", "rna")
    )
    assert merged == own
    assert rows_of(out / "merged.gff3") == rows_of(out / "genes.gff3", out / "rna.gff3")
    everything = (out / "merged.gff3").read_text()
    assert (everything.count("\tncRNA\t"), everything.count("\tgene\t")) == (2, report.genes)
    assert [row[3] for row in merged] == ["1", "201"]
    assert [lane.name for lane in report.loci[0].lanes] == ["kin", "Repeats"]
    assert report.evaluations["RNA genes"].summary == "Rfam's models found none."
    found = marlow.annotate(fasta, model=default_model, evidence=evidence, threads=1)
    assert list(found.rna) == list(marlow.read_annotation(out / "rna.gff3"))


@pytest.mark.parametrize("prefix", [None, "ABC"])
def test_a_sure_locus_has_its_class_unless_it_is_a_kept_rna(
    genome, default_model, tmp_path, monkeypatch, prefix
):
    def sure(locus, _):
        return locus._replace(likely_class="C/D snoRNA", class_probability=0.95)

    monkeypatch.setattr(screening, "scan_and_report", partial(scan_and_report, max_qvalue=1))
    monkeypatch.setattr("marlow.rna.scan.classes._with_class", sure)
    indexes = []  # The last that is packed is the explorer's table of genes.
    monkeypatch.setattr("marlow.report.explorer.packed", lambda x: indexes.append(x) or "")
    letters = (hairpin(STEM).ljust(200, "A") * 2).encode() + genome[0][NAME][:4000]
    fasta, _ = write_genome(tmp_path, {NAME: letters})
    files = [write_alignment(tmp_path / f"{start}.maf", letters, start) for start in (0, 200)]
    options = {"evidence": marlow.Evidence(alignments=files), "locus_tag": prefix}
    options |= {"model": default_model, "skip": ["rna-genes"], "threads": 1}
    (kept := tmp_path / "kept.gff3").write_text(f"{NAME}\t.\tsnoRNA\t11\t64\t.\t+\t.\tID=mine\n")

    def sure_starts(folder, **more):
        marlow.annotate(fasta, tmp_path / folder, **options, **more)
        rows = (row.split("\t") for row in rows_of(tmp_path / folder / "merged.gff3"))
        starts = [row[3] for row in rows if row[2] == "C_D_box_snoRNA"]
        listed = indexes[-1]["genes"]
        kinds = zip(listed["start"], listed["type"], strict=True)
        assert [str(at + 1) for at, kind in kinds if kind == "C_D_box_snoRNA"] == starts
        return starts

    assert sure_starts("first") == ["1", "201"]
    assert sure_starts("second", ids_from=tmp_path / "first", keep=kept) == ["201"]
    assert ";known_gene=mine" in (tmp_path / "second/rna.gff3").read_text()


@pytest.mark.parametrize("shift", [0, 99])
def test_the_screens_loci_keep_their_locus_tags(
    genome, default_model, tmp_path, monkeypatch, shift
):
    monkeypatch.setattr(screening, "scan_and_report", partial(scan_and_report, max_qvalue=1))
    hairpins = hairpin(STEM), hairpin(STEM), hairpin(STEM).replace(STEM[:6], "CACACA", 1)
    bases = "".join(x.ljust(200, "A") for x in hairpins).encode() + genome[0][NAME][:4000]
    options = {"model": default_model, "skip": ["rna-genes"], "locus_tag": "ABC", "threads": 1}

    def tags(folder, starts, shift=0, **more):
        fasta, _ = write_genome(tmp_path, {NAME: (letters := b"N" * shift + bases)})
        files = [write_alignment(tmp_path / f"{at}.maf", letters, at + shift) for at in starts]
        evidence = marlow.Evidence(alignments=files)
        marlow.annotate(fasta, tmp_path / folder, evidence=evidence, **options, **more)
        genes = marlow.read_annotation(tmp_path / folder / "merged.gff3")
        return {gene.extent[0] - shift: gene.id for gene in genes if not gene.main.cds}

    assert tags("first", [200, 400]) == {200: "ABC_R000001", 400: "ABC_R000002"}
    again = tags("second", [0, 200], shift, ids_from=tmp_path / "first")
    assert again == {0: "ABC_R000003", 200: "ABC_R000001"}


@pytest.mark.parametrize("fault", ["other bases", "other length", "other names"])
def test_the_screen_skips_blocks_that_do_not_fit_the_genome(
    genome, default_model, tmp_path, monkeypatch, fault
):
    monkeypatch.setattr(screening, "scan_and_report", partial(scan_and_report, max_qvalue=1))
    letters = (hairpin(STEM).ljust(200, "A") * 2).encode() + genome[0][NAME]
    fasta, _ = write_genome(tmp_path, {NAME: letters})
    files = [write_alignment(tmp_path / f"{start}.maf", letters, start) for start in (0, 200)]
    older, start = {
        "other bases": (letters[200:0:-1] + letters[200:], 0),
        "other length": (letters * 2, len(letters)),
        "other names": (letters, 0),
    }[fault]
    misfit = write_alignment(tmp_path / "older.maf", older, start).read_text()
    for path, name in zip(files, ("chrM", "M"), strict=True):
        more = misfit.replace(NAME, name) if fault == "other names" else misfit
        path.write_text(f"{path.read_text()}\n{more}")
    evidence = marlow.Evidence(alignments=files)
    found = marlow.annotate(fasta, model=default_model, evidence=evidence, threads=1)
    assert [each.extent[0] for each in found.rna] == [0, 200]
    assert screening.plan_screen(files, {NAME: letters}).windows == 4


def test_an_alignment_beside_a_relative_is_checked_first(genome, default_model, tmp_path, caplog):
    pytest.importorskip("mappy")
    caplog.set_level(logging.INFO, "marlow")
    fasta, _ = write_genome(tmp_path, genome[0])
    text, axt, kin = genome[0][NAME].decode(), tmp_path / "pairs.axt", tmp_path / "kin.fa"
    axt.write_text(f"0 x 1 80 {NAME} 1 80 + 0\n{text[:80]}\n{text[:80]}\n")
    kin.write_text(f">x\n{text}\n")
    evidence = marlow.Evidence(alignments=[kin, axt])
    with pytest.raises(marlow.MarlowError, match="first row"):
        marlow.annotate(fasta, model=default_model, evidence=evidence, threads=1)
    assert "Aligning" not in caplog.text


def test_the_command_on_a_genome_without_genes(tmp_path, monkeypatch):
    fasta, _ = write_genome(tmp_path, {NAME: (letters := b"N" * 50 + b"TTAA" * 100 + b"N" * 50)})
    maf, out = write_alignment(tmp_path / "a.maf", letters, 50), tmp_path / "out"
    line = f"annotate {fasta} -o {out} -m fungi --alignment {maf} --no-rna --draw {NAME}:1-1"
    monkeypatch.setattr(sys, "argv", ["marlow", *line.split()])
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    with pytest.raises(SystemExit) as stopped:
        main()
    assert stopped.value.code == 0
    assert json.loads((out / "report.json").read_text())["genes"] == 0
    names = [
        "browser",
        "cds.fna",
        "genes.gff3",
        "genes.tsv",
        "main-proteins.faa",
        "merged.gff3",
        "proteins.faa",
        "report.html",
        "report.json",
    ]
    assert sorted(path.name for path in out.iterdir()) == sorted(
        [*names, "marlow.journal", "run.yaml", "transposons.gff3", "repeats.fa", "repeats.out"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draw": "gene7"}, "expected SEQ:START-END"),
        ({"draw": "other:1-10"}, "the genome has only"),
        ({"draw": f"{NAME}:5-9999999"}, "START <= END"),
        ({"locus_tag": "A_B"}, "3 to 12 letters"),
        ({"genetic_code": 99}, "unknown genetic code"),
        ({"start_from": "fungy"}, "did you mean 'fungi'"),
        ({"start_from": "fungi", "model": "fungi"}, "give only one"),
        ({"evidence": marlow.Evidence(transcripts="absent.bed")}, "absent.bed"),
        ({"evidence": marlow.Evidence(proteins="out/genes.gff3")}, "is also an input"),
    ],
)
def test_mistakes_are_refused_before_any_work(fasta, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(marlow.MarlowError, match=message):
        marlow.annotate(fasta, "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_self_trained_model_is_saved_for_reuse(tmp_path):
    sequences, genes = synthetic_genome(4, 150, codons=(150, 400))
    fasta, _ = write_genome(tmp_path, sequences)
    report = marlow.annotate(fasta, tmp_path / "out", threads=1)
    written = report.folder / "genes.gff3"
    marlow.predict(fasta, report.folder / "model.marlow", tmp_path / "again.gff3", threads=1)
    assert (tmp_path / "again.gff3").read_text() == written.read_text()
    right = set(structures(read_genes(written, {}, 1))) & set(structures(genes))
    assert len(right) > 0.7 * len(genes)


def test_the_users_own_genes_are_never_replaced(tmp_path):
    (genome := tmp_path / "genome.fa").write_text(">s\n" + "ACGT" * 100)
    (curated := tmp_path / "genes.gff3").write_text("curated")
    with pytest.raises(marlow.MarlowError, match="did not write"):
        marlow.annotate(genome, tmp_path, model="fungi")
    assert curated.read_text() == "curated"
