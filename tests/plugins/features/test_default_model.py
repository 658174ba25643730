from dataclasses import replace

import numpy as np
import pytest

from marlow.api import Segment, Segments, Site, Sites
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.strand import SPACER, Chunk, Piece
from marlow.genes.model.model_file import ModelFile, load_model_file
from marlow.genes.model.trained import Model
from marlow.genes.training.supervised import train_on
from marlow_plugins.features.curves import curve
from marlow_plugins.features.sequence.markov import interpolate
from marlow_plugins.features.sequence.reading_frames import ReadingFrames
from synthetic import (
    mirrored,
    predicted,
    reverse_complement,
    share_found,
    structures,
    synthetic_genome,
)


def strand_of(text):
    return Chunk([Piece("s", 0, text.encode())], Grammar()).strands[0]


def test_it_finds_unseen_genes(default_model):
    assert share_found(*synthetic_genome(5), default_model) > 0.85


def test_saving_and_threads_change_nothing(default_model, tmp_path):
    again = train_on(*synthetic_genome(0, 80), load_model_file("default"), threads=2)
    default_model.save(tmp_path / "one")
    again.save(tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    genome, _ = synthetic_genome(5)
    assert predicted(genome, Model.load(tmp_path / "one")) == predicted(genome, default_model)


def test_a_reverse_complement_has_mirrored_genes(default_model):
    letters = synthetic_genome(6)[0]["chr"]
    forward = predicted({"chr": letters}, default_model)
    reverse = predicted({"chr": reverse_complement(letters.decode()).encode()}, default_model)[::-1]
    assert [mirrored(g.main.cds, len(letters)) for g in reverse] == [g.main.cds for g in forward]


def test_contigs_do_not_see_their_neighbours(default_model):
    letters = synthetic_genome(7)[0]["chr"]
    contigs = {f"c{i}": letters[i : i + 700] for i in range(0, 14_000, 700)}
    contigs |= {"empty": b"", "unknown": b"N" * 300, "tiny": b"ATG"}
    together = predicted(contigs, default_model)
    alone = [g for name in contigs for g in predicted({name: contigs[name]}, default_model)]
    assert structures(together) == structures(alone) != []
    assert [g.main.probability for g in together] == pytest.approx(
        [g.main.probability for g in alone], abs=1e-4
    )


def test_pruning_keeps_the_best_parse(default_model):
    genome = {str(seed): synthetic_genome(seed, 10)[0]["chr"] for seed in range(8, 12)}
    exact = predicted(genome, replace(default_model, sieve=None))
    assert len(set(structures(predicted(genome, default_model))) & set(structures(exact))) >= 35


def test_lower_case_marks_repeats_unless_it_is_everywhere(default_model):
    genome, genes = synthetic_genome(9, 10, codons=(300, 400))
    letters, (start, end) = genome["chr"], genes[4].span
    plain = predicted(genome, default_model)
    assert predicted({"chr": letters.lower()}, default_model) == plain
    masked = {"chr": letters[:start] + letters[start:end].lower() + letters[end:]}
    assert default_model.weights["repeats.long"] > 0.2
    averse = replace(default_model, weights=default_model.weights | {"repeats.long": 100.0})
    assert structures(genes[4:5])[0] in structures(plain)
    assert structures(genes[4:5])[0] not in structures(predicted(masked, averse))


def test_a_sample_of_the_genes_is_enough():
    genome, genes = synthetic_genome(1, 150, codons=(200, 600), spacing=(500, 900))
    model = train_on(genome, genes[::4], load_model_file("conrad-c"), threads=1)
    assert share_found(*synthetic_genome(2, 20, codons=(200, 600)), model) > 0.6


def test_interpolation_uses_context_only_where_it_helps():
    rng = np.random.default_rng(0)
    plain = rng.multinomial(20, [0.4, 0.3, 0.2, 0.1], 64)
    repeats = np.array(
        [rng.multinomial(20, np.roll([0.85, 0.05, 0.05, 0.05], i)) for i in range(64)]
    )
    chains = interpolate(np.array([plain, repeats], float))[-1]
    assert chains.sum(axis=2) == pytest.approx(1)
    assert chains[0] == pytest.approx(np.tile([0.4, 0.3, 0.2, 0.1], (64, 1)), abs=0.06)
    assert chains[1, np.arange(64), np.arange(64) % 4].min() > 0.7


@pytest.mark.parametrize("kind", [int, float])
def test_a_curve_is_a_sum_of_ramps(kind):
    ramps = curve("x", np.array([-9, -2, 0, 4, 6, 50], kind), (-2, 2, 6))
    assert {name: ramp.table[ramp.index].tolist() for name, ramp in ramps.items()} == {
        "x_2": [0, 0, 0.5, 1, 1, 1],
        "x_6": [0, 0, 0, 0.5, 1, 1],
    }


def test_a_start_is_extensible_only_to_a_start_in_its_open_frame():
    strand = strand_of("ATG CCC ATG TAA CCC ATG C ATG".replace(" ", ""))
    position = strand.signals(Site.START)
    values = ReadingFrames().sites(strand, Sites(Site.START, position, None), {})
    assert values["extensible"].tolist() == [False, True, False, False]


def test_an_intron_is_readable_if_it_keeps_the_frame_and_has_no_stop():
    strand = strand_of("CCC GTA CTA AAG CCC".replace(" ", ""))
    start, end, phase = np.array([[3, 12, 0], [3, 12, 2], [3, 11, 0]]).T
    introns = Segments(Segment.INTRON, start + SPACER, end + SPACER, phase)
    assert ReadingFrames().segments(strand, introns, {})["readable"].tolist() == [1, 0, 0]


@pytest.mark.parametrize(("usual", "ramp"), [(25, 1), (60, 0.2)])
def test_an_intron_of_25_bases_is_short_only_where_most_are_longer(usual, ramp):
    config = ModelFile(features=["length-scores"], trainer="fixed")
    model = train_on(*synthetic_genome(0, 12, intron=(usual, usual)), config, threads=1)
    [(feature, learned)] = model.features
    intron = Segments(Segment.INTRON, *np.array([[SPACER], [SPACER + 25], [0]]))
    table, index = feature.segments(strand_of("A" * 50), intron, learned)["intron_45"]
    assert table[index] == pytest.approx([ramp])
