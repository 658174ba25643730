"""The shipped network, on the demo's fungus."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

import marlow
from marlow.data.sequences import Record, coded
from marlow.formats.fasta import read_genome
from marlow.genes.model.shipped import load_model, shipped_models
from marlow.genes.network import reading, store
from marlow.genes.network.definition import GRID, Network
from marlow.genes.prediction.finding_code import with_found_code
from synthetic import predicted, reverse_complement

DEMO = files("marlow") / "configs" / "demo"
[(NAME, LETTERS), *_] = read_genome(DEMO / "train.fa.gz")
LETTERS = LETTERS.upper()
GENES = [g for g in marlow.read_annotation(DEMO / "train.gff3.gz") if g.seqid == NAME]


@pytest.fixture(scope="module")
def model():
    return load_model("eukaryote")


def coding(genes, shift=lambda gene: 0):
    exons = ((g, exon) for g in genes for exon in g.main.cds)
    return {(g.strand, shift(g) + at) for g, exon in exons for at in range(*exon)}


def test_every_shipped_network_is_named_by_its_checksum():
    for path in store.NETWORKS.rglob("*.npz"):
        with np.load(path) as arrays:
            assert store.named(dict(arrays)) == {"checksum": path.stem}
    used = [load_model(name).learned.get("pretrained") for name in shipped_models()]
    assert sorted(map(str, filter(None, used))) == sorted(map(str, store.current()))


def test_a_model_may_hold_its_network_or_name_it(model, tmp_path):
    arrays = store.parameters_of(model.learned["pretrained"])
    replace(model, learned={**model.learned, "pretrained": arrays}).save(tmp_path / "own")
    genome = {NAME: LETTERS[:30_000]}
    assert predicted(genome, load_model(tmp_path / "own")) == predicted(genome, model) != []
    unknown = {"checksum": np.array("../" + "0" * 16)}
    replace(model, learned={**model.learned, "pretrained": unknown}).save(tmp_path / "later")
    with pytest.raises(marlow.MarlowError, match="lacks the network"):
        load_model(tmp_path / "later")


def test_tiles_change_no_label_and_no_site(model, monkeypatch):
    network = Network(store.parameters_of(model.learned["pretrained"]))
    given = network, model.config.grammar, coded(LETTERS[: 200 * GRID])
    whole = reading.read(*given)
    monkeypatch.setattr(reading, "TILE", 70 * GRID)
    tiled = reading.read(*given)
    assert np.allclose(tiled.cells["labels"], whole.cells["labels"], atol=0.02)
    ours, theirs = (np.sort(each.sites, order=["strand", "kind", "at"]) for each in (tiled, whole))
    assert np.array_equal(ours[["strand", "kind", "at"]], theirs[["strand", "kind", "at"]])
    assert np.allclose(ours["logits"], theirs["logits"], atol=0.02)


def test_a_reverse_complement_beside_other_sequences_gives_the_same_genes(model):
    letters = LETTERS[100_000:140_001]
    other = {"b": LETTERS[50_000:51_000], "a": reverse_complement(letters.decode()).encode()}
    mirrored = {
        tuple((len(letters) - b, len(letters) - a) for a, b in gene.main.cds[::-1])
        for gene in predicted(other, model)
        if gene.seqid == "a"
    }
    assert mirrored == {gene.main.cds for gene in predicted({"a": letters}, model)}
    assert len(mirrored) > 3


def test_short_contigs_keep_their_coding_bases(model):
    contigs = {str(at): LETTERS[at : at + 500] for at in range(0, 100_000, 500)}
    whole = coding(predicted({NAME: LETTERS[:100_000]}, model))
    cut = coding(predicted(contigs, model), lambda gene: int(gene.seqid))
    assert len(whole & cut) > 0.8 * max(len(whole), len(cut))


def recoded(changes, share):
    """The demo's sequence, with a share of some codons of its genes swapped for others."""
    bases, rng = list(LETTERS.decode()), np.random.default_rng(0)
    for gene in (each for each in GENES if not each.main.partial5):
        plus = gene.strand == "+"
        turn = str if plus else reverse_complement
        places = [at for exon in gene.main.cds for at in range(*exon)][:: 1 if plus else -1]
        for codon in zip(places[::3], places[1::3], places[2::3], strict=False):
            old = "".join(turn(bases[at]) for at in codon)
            if old in changes and (old not in share or rng.random() < share[old]):
                for at, base in zip(codon, changes[old], strict=True):
                    bases[at] = turn(base)
    return "".join(bases).encode()


@pytest.mark.parametrize(
    ("table", "changes", "share"),
    [
        (1, {}, {}),
        (6, {"TAA": "TGA", "TAG": "TGA", "CAA": "TAA", "CAG": "TAG"}, {"CAA": 0.6, "CAG": 0.6}),
        (12, {"CTG": "TTG", "TCG": "CTG"}, {}),
    ],
)
def test_the_genetic_code_is_found_unless_it_is_stated(model, table, changes, share):
    records = [Record(NAME, recoded(changes, share)), Record("last", b"ACGT")]
    found, again = with_found_code(model, iter(records), threads=1)
    assert (found.genetic_code, list(again)) == (table, records)
    assert with_found_code(model.with_genetic_code(4), records)[0].genetic_code == 4


def test_training_uses_it_only_where_introns_are_long(default_model):
    assert not default_model.learned["pretrained"]
    assert not any(name.startswith("pretrained.") for name in default_model.weights)
