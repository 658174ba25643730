import logging
from pathlib import Path

import numpy as np
import pytest

import marlow
from marlow.errors import MarlowError
from marlow.genes.network import store
from marlow.genes.network.definition import Network, codons_of
from marlow.pretraining import validating
from marlow.pretraining.genomes import read_genome
from marlow.pretraining.labels import label
from marlow.pretraining.plan import load_plan
from marlow.pretraining.shapes import Shape, first_parameters
from synthetic import synthetic_genome, write_genome

torch = pytest.importorskip("torch")
from marlow.pretraining import fitting, losses, operations  # noqa: E402
from marlow.pretraining.batches import batch_of  # noqa: E402

SMALL = Shape(coarse_channels=48, fine=1, middle=1, top=1, middle_again=1, fine_again=1)
GENOME, GENES = synthetic_genome(0, 4)
BATCH = batch_of([(label(GENOME["chr"].ljust(3840, b"A")[:3840], GENES), 1)])
PLAN = """\
steps: {steps}
windows: 4
weight_genes: 40
genomes:
  - {{sequence: genome.fa, annotation: reference.gff3, validation: "chr:1-12,000"}}
"""
SMALL_SHAPE = f"learning_rate: 0.02\nshape: {SMALL.model_dump_json()}\n"


def outputs(network):
    cells = network.cells(BATCH.bases, codons_of(BATCH.bases))
    sites = [network.sites(cells, kind, *each[:2]) for kind, each in enumerate(BATCH.sites)]
    return [cells.coding, cells.others, *sites]


def tensors(shape):
    arrays = first_parameters(shape, np.random.default_rng(0))
    return {name: torch.tensor(each, requires_grad=True) for name, each in arrays.items()}


def test_a_grown_network_computes_what_its_start_did():
    start, rng = store.parameters_of(store.current()[0]), np.random.default_rng(0)
    larger = Shape(fine_channels=96, coarse_channels=192, fine=4, middle=5, top=7, fine_again=4)
    grown = first_parameters(larger, rng, start)
    assert Shape.of(grown) == larger
    for one, other in zip(outputs(Network(grown)), outputs(Network(start)), strict=True):
        assert one == pytest.approx(other, abs=1e-3)
    with pytest.raises(MarlowError, match="can only grow"):
        first_parameters(SMALL, rng, start)


def test_training_on_either_device_computes_what_prediction_does():
    parameters, slopes = tensors(Shape()), []
    expected = outputs(Network({name: each.detach().numpy() for name, each in parameters.items()}))
    for device in "cpu", "cuda":  # A GPU's operations run on the CPU too.
        found = outputs(Network(parameters, operations.operations_on(torch.device(device))))
        for one, other in zip(found, expected, strict=True):
            assert one.detach().numpy() == pytest.approx(other, abs=1e-3)
        total = sum(each.square().mean() for each in found)
        slopes.append(torch.autograd.grad(total, list(parameters.values())))
    for name, by_kernel, by_torch in zip(parameters, *slopes, strict=True):
        assert (by_kernel - by_torch).norm() < 0.01 * by_torch.norm(), name


def test_the_gradient_against_finite_differences(monkeypatch):
    monkeypatch.setattr(losses, "_LEAST_CHANCE", 1)  # No site is left to chance.
    parameters = tensors(SMALL)

    def loss(changed):
        return losses.judge(parameters | changed, BATCH, np.random.default_rng(0)).losses.sum()

    slopes = torch.autograd.grad(loss({}), list(parameters.values()))
    for (name, values), slope in zip(parameters.items(), slopes, strict=True):
        step = 0.005 * slope / slope.norm()
        change = loss({name: values + step}) - loss({name: values - step})
        assert change.item() / 0.01 == pytest.approx(slope.norm().item(), rel=0.05), name


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_genome(tmp_path, *synthetic_genome(0, 70))
    return tmp_path


def test_afresh_it_learns_and_shows_its_progress(folder, caplog, monkeypatch):
    monkeypatch.setattr(fitting, "SAVE_EVERY", 1)
    Path("plan.yaml").write_text(PLAN.format(steps=24) + SMALL_SHAPE)
    with caplog.at_level(logging.INFO):
        marlow.pretrain("plan.yaml", "mine.marlow", threads=1)
    assert "Step 24, genome.fa: gene F1" in caplog.text
    [curve] = Path("mine.marlow.work").glob("*.tsv")
    rows = [line.split("\t") for line in curve.read_text().splitlines()]
    held_out = [float(row[3]) for row in rows if row[1:3] == ["genome.fa", "loss"]]
    assert held_out[-1] < 0.9 * held_out[0]
    curve.with_suffix(".checkpoint").write_bytes(b"PK")
    with pytest.raises(MarlowError, match="is damaged"):
        marlow.pretrain("plan.yaml", "mine.marlow")


def test_neither_a_kill_nor_threads_change_the_model(folder, monkeypatch):
    Path("plan.yaml").write_text(PLAN.format(steps=5) + SMALL_SHAPE)
    monkeypatch.setattr(fitting, "SAVE_EVERY", 2)
    marlow.pretrain("plan.yaml", "whole.marlow", threads=1)
    step, taken = fitting.Learner.step, []

    def killed_once(learner, *arguments):
        taken.append(learner.done + 1)
        if len(taken) == 4:
            raise KeyboardInterrupt
        return step(learner, *arguments)

    monkeypatch.setattr(fitting.Learner, "step", killed_once)
    with pytest.raises(KeyboardInterrupt):
        marlow.pretrain("plan.yaml", "resumed.marlow", threads=1)
    assert not Path("resumed.marlow").exists()
    marlow.pretrain("plan.yaml", "resumed.marlow", threads=2)
    assert taken == [1, 2, 3, 4, 3, 4, 5]
    assert Path("resumed.marlow").read_bytes() == Path("whole.marlow").read_bytes()


def test_a_bonus_goes_on_the_calibrated_weights_and_is_measured_there(folder, caplog, monkeypatch):
    monkeypatch.setattr(validating, "_FEWEST", 1)
    models = []
    for bonus in 0, 10:
        caplog.clear()
        Path("plan.yaml").write_text(PLAN.format(steps=0) + SMALL_SHAPE + f"gene_bonus: {bonus}\n")
        with caplog.at_level(logging.INFO):
            models.append(marlow.pretrain("plan.yaml", "mine.marlow", threads=1, force=True))
    plain, favouring = models
    assert (favouring.weights, favouring.gene_bonus) == (plain.weights, 10)
    held = validating.HeldOut.of(read_genome(load_plan(Path("plan.yaml"), None).genomes[0]))
    assert f"gene F1 {held.accuracy(held.predicted(favouring, 1))['gene_f1']:.3g}," in caplog.text


def test_from_a_shipped_model_to_a_start_for_annotate(command):
    write_genome(Path(), *synthetic_genome(0, 70))
    Path("plan.yaml").write_text(PLAN.format(steps=2))
    assert command("pretrain plan.yaml --start-from eukaryote -o mine.marlow") == (0, "")
    assert "stem.weight" in marlow.Model.load("mine.marlow").learned["pretrained"]
    assert command("annotate genome.fa --start-from mine.marlow --skip rna-genes -o out")[0] == 0
    found = marlow.evaluate("reference.gff3", "out/genes.gff3")["burset-guigo"].metrics
    assert found["gene_f1"] > 70
    assert "has no network" in command("pretrain plan.yaml --start-from pombe -o other.marlow")[0]
    assert "is also an input" in command("pretrain plan.yaml -o genome.fa")[0]


def test_a_run_file_pretrains_as_the_command_does_and_compares(folder):
    Path("plan.yaml").write_text(PLAN.format(steps=1) + SMALL_SHAPE)
    marlow.pretrain("plan.yaml", "mine.marlow", threads=1)
    Path("run.yaml").write_text("pretrain: plan.yaml\n")
    marlow.run("run.yaml", "out", threads=1)
    assert Path("out/models/pretrained.marlow").read_bytes() == Path("mine.marlow").read_bytes()
    more = "genome: {sequence: genome.fa, reference: reference.gff3}\ntrained_models: fungi\n"
    Path("run.yaml").write_text("pretrain: plan.yaml\n" + more)
    assert marlow.dry_run("run.yaml", "out")["pretrain"] == "up to date"
    results = marlow.run("run.yaml", "out", threads=1)
    assert [each.name for each in results.models if each.prediction] == ["pretrained", "fungi"]


def test_annotating_starts_from_what_it_has_pretrained(folder):
    Path("plan.yaml").write_text(PLAN.format(steps=1))
    options = {"pretrain": "plan.yaml", "start_from": "eukaryote", "threads": 1}
    report = marlow.annotate("genome.fa", "out", skip=["rna-genes", "self-train"], **options)
    assert report.genes and report.model == "out/models/pretrained.marlow"
    assert marlow.dry_run("out/run.yaml")["pretrain"] == "up to date"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("pretrain: absent.yaml", "line 1.*there is no file"),
        ("pretrain: {genomes: [], steps: 1}", "line 1.*genomes"),
        ("pretrain: plan.yaml\nstart_from: pombe", "has no network"),
        ("pretrain: plan.yaml\ngenome: {sequence: genome.fa}\nmodel: fungi", "has no use"),
        ("pretrain: plan.yaml\ngenomes: {a: {sequence: genome.fa}}", "line 1.*a run of its own"),
        ("start_from: fungi\ntrained_models: fungi", "needs 'pretrain'"),
    ],
)
def test_a_run_file_that_cannot_pretrain_is_refused_at_once(folder, keys, cause):
    Path("plan.yaml").write_text(PLAN.format(steps=1))
    Path("run.yaml").write_text(keys)
    with pytest.raises(MarlowError, match=cause):
        marlow.run("run.yaml", "out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("chr:1-12,000", "chr2", "unknown sequence 'chr2'"),
        ("chr:1-12,000", "chr", "no coding gene on a sequence to train on"),
        ("chr:1-12,000", "chr:9,000,000-9,000,001", "chr has only"),
        ("chr:1-12,000", "chr:5-1", "line 5.*must run from"),
        ("genome.fa", "absent.fa", "line 5.*there is no file"),
        ("windows", "widows", "line 2.*did you mean 'windows'"),
    ],
)
def test_a_faulty_plan_is_refused(folder, old, new, cause):
    Path("plan.yaml").write_text(PLAN.format(steps=1).replace(old, new))
    with pytest.raises(MarlowError, match=cause):
        marlow.pretrain("plan.yaml", "mine.marlow")


def test_a_plan_may_be_a_bare_list(folder):
    Path("plan.yaml").write_text("- {sequence: $DATA/genome.fa, annotation: reference.gff3}\n")
    assert load_plan("plan.yaml", folder).genomes[0].sequence == folder / "genome.fa"
