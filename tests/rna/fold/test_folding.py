import numpy as np
import pytest
import RNA

from folding_cases import codes, random_alignments, random_sequences
from marlow.api import MarlowError, consensus_energies, fold_energies
from marlow.rna.fold.energy_tables import energy_tables
from marlow.rna.fold.folding import vienna_energies
from marlow_kernels.rna import zuker


def on_every_instruction_set(monkeypatch, fold, *arguments):
    results = []
    for name in zuker.INSTRUCTION_SETS:
        monkeypatch.setenv("MARLOW_INSTRUCTION_SET", name)
        results.append(fold(*arguments))
    return np.array(results)


@pytest.mark.parametrize("parameters", ["turner2004", "turner1999"])
@pytest.mark.parametrize("length", [1, 4, 5, 14, 33, 80])
def test_energies_are_viennas(monkeypatch, parameters, length):
    batch = random_sequences(np.random.default_rng(length), 70, length)
    found = on_every_instruction_set(monkeypatch, fold_energies, batch, parameters)
    assert (found == vienna_energies(batch, parameters)).all()
    assert zuker.TOO_LARGE not in zuker.fold(energy_tables(parameters), batch[:, None], "baseline")


@pytest.mark.parametrize("rows", [1, 2, 3, 5, 8, 9])
def test_consensus_energies_are_viennas(monkeypatch, rows):
    rng = np.random.default_rng(rows)
    for columns in 1, 6, 20, 55:
        batch = np.concatenate([random_alignments(rng, 9, rows, columns) for _ in range(5)])
        batch = rng.permutation(batch)
        found = on_every_instruction_set(monkeypatch, consensus_energies, batch)
        assert (found == vienna_energies(batch) / rows).all()


@pytest.mark.parametrize("parameters", ["turner2004", "turner1999"])
def test_energies_around_the_limit_of_int16(monkeypatch, parameters):
    stems = 80, 90, 95, 100, 110
    batch = np.array([codes((b"G" * n + b"AAAA" + b"C" * n).ljust(224, b"A")) for n in stems])
    expected = vienna_energies(batch, parameters)
    assert expected.min() < -(2**15) < expected.max()
    assert (
        on_every_instruction_set(monkeypatch, fold_energies, batch, parameters) == expected
    ).all()
    pairs = np.stack([batch, batch], axis=1)
    assert (consensus_energies(pairs) == vienna_energies(pairs) / 2).all()


def test_turner_1999_leaves_viennas_parameters_alone():
    text = "G" * 110 + "CUUCGG" + "C" * 110
    before = RNA.fold(text)[1]
    assert fold_energies(codes(text.encode())[None], "turner1999") != round(100 * before)
    assert RNA.fold(text)[1] == before


def test_empty_batches():
    assert fold_energies(np.zeros((0, 9), np.uint8)).tolist() == []
    assert fold_energies(np.zeros((2, 0), np.uint8)).tolist() == [0, 0]
    assert consensus_energies(np.zeros((2, 3, 0), np.uint8)).tolist() == [0, 0]


def test_gaps_and_unknown_instruction_sets_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="gaps"):
        fold_energies(codes(b"AC-GU")[None])
    monkeypatch.setenv("MARLOW_INSTRUCTION_SET", "mmx")
    with pytest.raises(MarlowError, match="this machine has: baseline"):
        fold_energies(codes(b"ACGU")[None])
