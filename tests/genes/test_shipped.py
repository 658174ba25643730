from pathlib import Path

import numpy as np
import pytest

import marlow
from marlow.errors import MarlowError
from marlow.genes.model.model_file import load_model_file
from marlow.genes.model.shipped import load_model, model_path, shipped_models
from marlow.genes.training.supervised import train_on
from marlow.runs.running import DEMO
from synthetic import share_found, synthetic_genome

NETWORKS = ["eukaryote", "invertebrates", "plants", "vertebrates"]
NAMES = sorted(["cerevisiae", "cryptococcus", "fungi", "pombe", "zymoseptoria", *NETWORKS])


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_model_is_small_current_and_agrees_with_its_card(name):
    model, card = load_model(name), marlow.list_models()[name]
    assert card.name == name
    assert shipped_models()[name].stat().st_size < 1_500_000
    if name in NETWORKS:
        config = load_model_file("eukaryote")
        assert (model.config.features, model.config.trainer) == (config.features, config.trainer)
        return
    assert sum(each.training_genes for each in card.data) == model.training["used"]
    config = load_model_file("default")
    # Where introns are short the default has no use for the network, so fungi need not list it.
    features = tuple(each for each in config.features if not getattr(each, "from_intron", 0))
    # Every model takes other tools' genes, whether it lists that feature or not.
    assert model.config.reading("genes").features != model.config.features
    features = tuple(each for each in features if each.needs != "genes")
    withheld = {kind: share for kind, share in config.withheld.items() if kind != "genes"}
    expected = config.model_copy(update={"features": features, "withheld": withheld})
    assert model.config == expected, card.rebuild


@pytest.mark.parametrize(
    ("name", "floors"),
    [
        ("zymoseptoria", {"exon_f1": 55, "gene_f1": 39}),
        ("fungi", {"exon_f1": 52, "gene_f1": 35}),
        ("cryptococcus", {"exon_f1": 52, "gene_f1": 33}),
        ("pombe", {"base_f1": 73, "gene_f1": 13}),
        ("cerevisiae", {"base_f1": 75, "gene_f1": 13}),
    ],
)
def test_a_fungal_model_keeps_its_accuracy_on_real_sequence(name, floors):
    """Each floor is some 3 points under what was measured. Two are far from Zymoseptoria."""
    genome, reference = (DEMO.with_name(f"test.{kind}.gz") for kind in ("fa", "gff3"))
    genes = marlow.predict(genome, name, threads=1)
    found = marlow.evaluate(reference, genes, genome=genome)["burset-guigo"].metrics
    assert {key: found[key] for key in floors if found[key] < floors[key]} == {}
    for source in marlow.list_models()[name].data:
        if source.species.startswith("Zymoseptoria"):
            assert source.gene_f1 == pytest.approx(found["gene_f1"], abs=5), "its card is untrue"


def test_models_lists_them_all_and_shows_a_card(command):
    listing = command("models")[1].splitlines()
    assert [line.split(":")[0] for line in listing if not line.startswith(" ")] == NAMES
    card, (code, shown) = marlow.list_models()["pombe"], command("models pombe")
    assert code == 0
    assert all(each in shown for each in (card.rebuild, card.data[0].credit))
    assert "did you mean 'pombe'" in command("models pomb")[0]


def test_names_paths_and_typos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "fungi", "mine":
        Path(name).touch()
    assert model_path("fungi") == shipped_models()["fungi"]
    assert model_path("./fungi") == Path("fungi")
    assert model_path("mine") == Path("mine")
    with pytest.raises(MarlowError, match="did you mean 'cryptococcus'"):
        load_model("Cryptococus")


def test_predicting_and_running_by_name(command):
    assert command("predict test.fa -m zymoseptoria -o genes.gff3") == (0, "")
    assert marlow.evaluate("test.gff3", "genes.gff3")["burset-guigo"].metrics["exon_f1"] > 55
    Path("named.yaml").write_text("genome: {sequence: test.fa}\ntrained_models: zymoseptoria\n")
    assert command("run named.yaml -o out")[0] == 0
    assert Path("out/genes/zymoseptoria.gff3").read_text() == Path("genes.gff3").read_text()
    Path("typo.yaml").write_text("genome: {sequence: test.fa}\ntrained_models: [fungy]\n")
    with pytest.raises(MarlowError, match=r"line 2.*did you mean 'fungi'"):
        marlow.run("typo.yaml")


def test_another_genetic_code_changes_the_proteins(command):
    line = "predict test.fa -m fungi -o genes.gff3 --proteins-out"
    assert command(f"{line} 1.faa")[0] == command(f"{line} 12.faa --genetic-code 12")[0] == 0
    standard, yeast = (
        "".join(row for row in Path(name).read_text().splitlines() if row[0] != ">")
        for name in ("1.faa", "12.faa")
    )
    assert {pair for pair in zip(standard, yeast, strict=True) if len(set(pair)) > 1} == {
        ("L", "S")
    }
    assert "99" in command(f"{line} none.faa --genetic-code 99")[0]


def test_a_start_makes_up_for_few_genes(default_model):
    few, config = synthetic_genome(1, 12), default_model.config
    alone, started = (train_on(*few, config, start=s, threads=1) for s in (None, default_model))

    def likeness(model):
        """A correlation, as calibration rescales the weights."""
        pairs = [(w, model.weights.get(k, 0)) for k, w in default_model.weights.items()]
        return np.corrcoef(np.transpose(pairs))[0, 1]

    assert likeness(started) > 0.95 > likeness(alone)
    networks = [len(m.learned["site-networks"]["donor.bias"]) for m in (alone, started)]
    assert networks[1] == networks[0] + config.folds
    test = synthetic_genome(2, 60)
    assert share_found(*test, started) >= max(share_found(*test, alone), 0.8)


def test_the_start_gives_its_model_file_and_is_never_overwritten(command, small_model):
    small_model.with_genetic_code(12).save("start.marlow")
    before, line = Path("start.marlow").read_bytes(), "train train.fa train.gff3 --start-from"
    assert command(f"{line} start.marlow -o new.marlow") == (0, "")
    assert load_model("new.marlow").config == load_model("start.marlow").config
    assert "is also an input" in command(f"{line} start.marlow -o start.marlow")[0]
    assert Path("start.marlow").read_bytes() == before
    with pytest.raises(MarlowError, match="shares no feature"):
        marlow.train("train.fa", "train.gff3", config="conrad-c", start_from="fungi")
