import json
from dataclasses import replace

import numpy as np
import pytest

import marlow
from marlow.data.annotation import Gene, Transcript
from marlow.experiments.crossval import Experiment
from marlow.experiments.splits import count_genes, is_judged, padded_genes, split, whole_genes
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.graph import find_candidates
from marlow.genes.lattice.states import Site
from marlow.genes.lattice.strand import Chunk, Piece
from marlow.genes.model.model_file import load_model_file
from marlow.genes.training.supervised import train_alike, train_from
from marlow.genes.training.training_set import training_set
from marlow.report.crossval_summary import gains_table
from synthetic import synthetic_genome, write_genome
from transcript_files import write_transcripts

GENOME, GENES = synthetic_genome(0, 70)


@pytest.fixture
def files(tmp_path):
    return *write_genome(tmp_path, GENOME, GENES), tmp_path / "out"


def continuous():
    return training_set(GENOME, GENES, Grammar(), np.random.default_rng(0))


def test_padding_is_200_bases_or_up_to_the_next_gene():
    pieces = padded_genes(continuous(), GENOME, GENES).pieces
    assert [genes for _, genes in pieces] == [[gene] for gene in GENES]
    ends = [0, *(gene.span[1] for gene in GENES)]
    starts = [*(gene.span[0] for gene in GENES), len(GENOME["chr"])]
    for i, (piece, [gene]) in enumerate(pieces):
        assert piece.start == max(gene.span[0] - 200, ends[i])
        assert piece.end == min(gene.span[1] + 200, starts[i + 1])
        assert piece.letters == GENOME["chr"][piece.start : piece.end]


def test_no_gene_may_run_off_a_padded_piece():
    padded, _ = padded_genes(continuous(), GENOME, GENES).pieces[0]
    chunk = Chunk([padded, Piece("chr", 0, GENOME["chr"][:100])], Grammar())
    sites = find_candidates(chunk)
    ends = sites.forward_position[sites.role % len(Site) >= Site.EXON_IN]
    assert sorted(ends) == chunk.strands[0].pieces[1].repeat(4).tolist()


@pytest.mark.parametrize("names", [["conrad-s", "conrad-c"], ["conrad-se"], ["default"]])
def test_sharing_the_work_changes_no_model(names, tmp_path):
    configs = [load_model_file(name) for name in names]
    data, _ = split(continuous(), 20, np.random.default_rng(0))
    if "transcripts" in configs[0].reads:
        evidence = marlow.Evidence(transcripts=write_transcripts(tmp_path, GENES))
        data = data.informed(evidence.read(GENOME), configs[0].features)
    for config, shared in zip(configs, train_alike(data, configs, 3), strict=True):
        alone = train_from(data, config, 3, threads=1)
        assert (shared.weights, shared.sieve) == (alone.weights, alone.sieve)


@pytest.mark.parametrize("seed", range(5))
def test_no_test_gene_is_seen_in_training(seed):
    for data in (continuous(), padded_genes(continuous(), GENOME, GENES)):
        training, test = split(data, 25, np.random.default_rng(seed))
        seen = {gene for _, genes in training.pieces for gene in genes}
        assert seen.isdisjoint(gene for each in test.pieces for gene in whole_genes(*each))
        assert count_genes(replace(training, pieces=training.pieces[:-1])) < 25
        assert 25 <= count_genes(training) == count_genes(data) - count_genes(test)


def test_only_what_the_cuts_cause_goes_unjudged():
    def gene(start, end, partial=False):
        return Gene("g", "chr", "+", (Transcript("t", ((start, end),), partial3=partial),))

    piece, known = Piece("chr", 100, b"A" * 900), [gene(50, 200), gene(600, 800)]
    found = [gene(120, 200), gene(950, 1000, True), gene(300, 400), gene(700, 1000, True)]
    assert [is_judged(each, piece, known) for each in found] == [False, False, True, True]


@pytest.mark.parametrize("padded", [True, False])
def test_trials_learn_and_do_not_depend_on_threads(files, padded):
    options = {"configs": ["conrad-g"], "sizes": [35, 10], "replicates": 2, "padded": padded}
    one, two = (marlow.crossval(*files, **options, threads=threads).trials for threads in (1, 2))
    assert [(t.training, t.test) for t in one] == [(t.training, t.test) for t in two]
    assert [(t.size, t.replicate) for t in one] == [(10, 0), (10, 1), (35, 0), (35, 1)]
    assert one[0].test != one[1].test
    assert one[-1].test["gene_f1"] > 70
    report = json.loads((files[2] / "report.json").read_text())
    assert [trial["test"] for trial in report["trials"]] == [trial.test for trial in one]
    page = (files[2] / "report.html").read_text()
    assert page.count("<svg") == 4 and "Generalisation gap" in page


def test_a_long_stretch_without_genes_is_cut(tmp_path, monkeypatch):
    desert = bytes(np.random.default_rng(0).choice(list(b"ACGT"), 60_000).tolist())
    files = write_genome(tmp_path, {"chr": GENOME["chr"] + desert}, GENES)
    monkeypatch.setattr("marlow.experiments.crossval.LONGEST_PIECE", 20_000)
    options = {"sizes": [10], "replicates": 1, "padded": False, "genetic_code": None}
    options |= {"evidence": marlow.Evidence(), "seed": 0, "threads": 1}
    experiment = Experiment.prepared(*files, {"g": load_model_file("conrad-g")}, **options)
    lengths = [len(piece.letters) for piece, _ in experiment.data.pieces]
    assert sum(lengths) > len(GENOME["chr"]) + 50_000
    assert max(lengths) < 25_000


def test_each_model_gets_the_evidence_that_it_reads(files, tmp_path):
    evidence = marlow.Evidence(transcripts=write_transcripts(tmp_path, GENES))
    options = {"sizes": [20], "replicates": 1, "padded": True, "evidence": evidence}
    results = marlow.crossval(*files, configs=["conrad-c", "conrad-ce"], **options, threads=1)
    assert results.evidence == {"conrad-c": [], "conrad-ce": ["transcripts"]}
    alone, informed = results.trials
    assert informed.test["gene_f1"] > alone.test["gene_f1"] > 70
    gain = informed.test["gene_sensitivity"] - alone.test["gene_sensitivity"]
    assert gains_table(results).rows == [["conrad-ce", "conrad-c", f"{gain:.1f}", 1, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [65], "padded": True}, "70 usable genes, sizes go from 10 to 60, not 65"),
        ({"replicates": 0}, "between 1 and"),
        ({"configs": ["conrad-c", "conrad-c"]}, "two model files are called"),
        ({"configs": ["conrad-ce"]}, "conrad-ce: .*needs transcripts"),
        ({"configs": ["conrad-c"], "evidence": marlow.Evidence(proteins="p")}, "reads proteins"),
    ],
)
def test_mistakes_are_refused_before_any_work(files, options, message):
    with pytest.raises(marlow.MarlowError, match=message):
        marlow.crossval(*files, **options)
    assert not files[2].exists()
