"""The network reads a tile once in a run, and a run that was stopped goes on by the chunk."""

from collections import Counter
from dataclasses import replace
from importlib.resources import files

import pytest

import marlow
from marlow.checkpoints import Checkpoints
from marlow.formats.fasta import read_genome
from marlow.genes.lattice.request import Request
from marlow.genes.model.shipped import load_model
from marlow.genes.network.reading import Tile
from marlow.genes.prediction import decoder
from synthetic import structures, write_genome

DEMO = files("marlow") / "configs" / "demo"
GENOME = dict(read_genome(DEMO / "test.fa.gz"))
QUICK = {"skip": ["rna-genes", "transposons"], "threads": 1}


@pytest.fixture
def reads(monkeypatch):
    counts, read = Counter(), Tile.read

    def counted(tile, *given):
        if len(tile.bases) > 1000:  # Loading a model tries it on a few bases.
            counts[tile.bases.tobytes()] += 1
        return read(tile, *given)

    monkeypatch.setattr(Tile, "read", counted)
    return counts


def test_every_pass_of_a_run_shares_one_reading(reads, tmp_path):
    genes = marlow.read_annotation(DEMO / "test.gff3.gz")
    fasta, kept = write_genome(tmp_path, GENOME, genes[::5])
    (tmp_path / "junctions.gff").write_text(
        "".join(
            f"{gene.seqid}\tx\tintron\t{start + 1}\t{end}\t20\t{gene.strand}\t.\tmult=20;src=E\n"
            for gene in genes
            for start, end in gene.main.introns
        )
    )
    evidence = marlow.Evidence(transcripts=tmp_path / "junctions.gff")
    options = {"start_from": "plants", "genetic_code": 1, "evidence": evidence, "keep": kept}
    marlow.annotate(fasta, tmp_path / "out", **options, **QUICK)
    assert set(reads.values()) == {1}
    assert not list((tmp_path / "out").rglob("*.sqlite"))


def test_a_stopped_run_reads_and_decodes_only_what_is_left(reads, tmp_path, monkeypatch):
    [letters, *_] = GENOME.values()
    fasta, _ = write_genome(tmp_path, {"a": letters[:140_000], "b": letters[140_000:280_000]})
    decoded, decode = [], decoder.decode

    def stopping(model, chunk, requests):
        decoded.append(requests[0].seqid)
        if len(decoded) == 2:
            raise KeyboardInterrupt
        return decode(model, chunk, requests)

    monkeypatch.setattr(decoder, "decode", stopping)
    # Choosing an expert and masking decode samples of their own.
    replace(load_model("eukaryote"), experts=()).save(model := tmp_path / "general.marlow")
    options = {"model": model, "genetic_code": 1, **QUICK, "skip": [*QUICK["skip"], "mask-repeats"]}
    with pytest.raises(KeyboardInterrupt):
        marlow.annotate(fasta, tmp_path / "out", **options)
    marlow.annotate(fasta, tmp_path / "out", **options)
    assert (decoded, set(reads.values())) == (["a", "b", "b"], {1})
    marlow.annotate(fasta, tmp_path / "unbroken", **options)
    resumed, unbroken = (tmp_path / name / "genes.gff3" for name in ("out", "unbroken"))
    assert resumed.read_text() == unbroken.read_text()
    assert len(marlow.read_annotation(resumed)) > 20


def test_the_networks_genes_do_not_depend_on_the_windows():
    asked, request = (
        decoder.Decoder(GENOME, load_model("eukaryote")),
        Request(min(GENOME), 150_000, 240_000),
    )
    [whole], [cut] = (asked.genes([request], size) for size in (10**6, 1))
    assert structures(cut) == structures(whole) != []


def test_checkpoints_that_are_damaged_are_named(tmp_path):
    (path := tmp_path / "kept.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(marlow.MarlowError, match=r"kept\.sqlite.*delete it"):
        Checkpoints(path).update([("a", b"")])
