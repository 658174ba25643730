"""Telling an assembly that is full of indels from its sequence alone."""

from pathlib import Path

import numpy as np
import pytest

import marlow
from marlow.data.annotation import Gene, Transcript
from marlow.formats.fasta import fasta_entry, read_genome
from marlow.genes.model.shipped import load_model
from marlow.genes.prediction.roughness import least_indel_rate, seen_frameshifts
from marlow.report.findings import FRAMESHIFTS
from marlow.runs.running import DEMO

CLEAN = next(iter(read_genome(DEMO.parent / "train.fa.gz"))).letters[:290_000].upper()


def with_indels(letters, apart):
    rng, copies = np.random.default_rng(0), np.ones(len(letters), int)
    copies[apart::apart] = rng.choice([0, 2], len(copies[apart::apart]))
    return np.frombuffer(letters, np.uint8).repeat(copies).tobytes()


@pytest.mark.parametrize("is_rough", [False, True])
def test_the_report_tells_without_proteins_and_when_resumed(tmp_path, is_rough):
    letters = with_indels(CLEAN, 700) if is_rough else CLEAN
    Path(fasta := tmp_path / "genome.fa").write_text(fasta_entry("chr", letters.decode()))
    options = {"model": "eukaryote", "skip": ["rna-genes", "mask-repeats"], "threads": 1}
    for _ in range(2):
        report = marlow.annotate(fasta, tmp_path / "out", **options)
        advice = [each.advice for each in report.findings if each.topic == FRAMESHIFTS]
        assert ["--proteins" in each for each in advice] == [True] * is_rough


def test_nothing_counts_under_a_mask_or_without_a_network():
    rough, model = with_indels(CLEAN, 700), load_model("eukaryote")
    shifts, coding = seen_frameshifts({"chr": rough}, model, 1)
    assert 0 < shifts < coding / 700
    assert seen_frameshifts({"chr": rough.lower()}, model, 1) == (0, 0)
    assert seen_frameshifts({"chr": rough}, load_model("fungi"), 1) == (0, 0)


@pytest.mark.parametrize(("intron", "is_rough"), [(25, False), (60, True)])
def test_a_ciliate_s_introns_are_no_errors(intron, is_rough):
    gene = Gene("g", "s", "+", (Transcript("t", ((0, 300), (300 + intron, 600 + intron))),))
    assert bool(least_indel_rate(70, 300_000, [gene] * 5000)) == is_rough
