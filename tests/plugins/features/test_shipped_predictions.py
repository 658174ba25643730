"""A shipped model holds weights, not code: if a feature changes, they no longer fit it."""

import zlib
from importlib.resources import files

import pytest

import marlow
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.fasta import read_genome
from marlow.genes.model.shipped import load_model
from marlow.genes.prediction.predicting import predict_genes

#: Genes, a checksum of their places, and their summed probability, which shows smaller changes.
RECORDED = 143, 2263627948, 87.531


def test_a_shipped_model_predicts_what_it_did_when_it_was_built():
    genome = read_genome(str(files("marlow") / "configs/demo/test.fa.gz"))
    genes, _ = predict_genes(dict(genome), load_model("fungi"), GenomeEvidence(), 1)
    places = " ".join(
        f"{gene.strand}{start}-{end}" for gene in genes for start, end in gene.main.cds
    )
    probability = sum(gene.main.probability for gene in genes)
    found = len(genes), zlib.crc32(places.encode()), round(float(probability), 3)
    assert found == pytest.approx(RECORDED, abs=0.02), (
        "If a feature's values changed, rebuild the shipped models with scripts/build_models.py. "
        f"Then, or if only decoding changed, set RECORDED to {found}."
    )


def test_the_default_model_is_accurate_on_a_real_fungus():
    demo = files("marlow") / "configs" / "demo"
    genes = marlow.predict(demo / "test.fa.gz", threads=1)
    metrics = marlow.evaluate(demo / "test.gff3.gz", genes)["burset-guigo"].metrics
    # This automatic annotation is a poor one: a model of the species itself scores little more.
    assert metrics["gene_f1"] > 38
    assert metrics["exon_f1"] > 54
