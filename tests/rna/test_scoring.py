import csv

import pytest

from marlow.errors import MarlowError
from marlow.rna import scoring
from marlow.rna.scoring import score
from marlow_plugins.rna_tools.zrnafold import ZRnaFold, ZRnaFoldDual


def table(source, **options):
    output = source.with_suffix(".tsv")
    score(source, output, **options)
    return list(csv.DictReader(output.read_text().splitlines(), delimiter="\t"))


def test_every_block_has_a_row_and_a_reason_for_no_score(write_maf, sequence, caplog):
    source = write_maf(
        {"a": sequence, "b": sequence},
        {"a": sequence},
        {"a": sequence * 2, "b": sequence * 2},
        {"a": "ACG", "b": "ACG"},
        {"a": "N" * 30, "b": "-" * 30},
        {"a": sequence + "N", "b": sequence + "R", "c": sequence + "-"},
    )
    rows = table(source, tool=ZRnaFoldDual(shuffles=8, max_columns=100))
    notes = ["", "too few rows", "too long", "undefined", "undefined", ""]
    assert [row["note"] for row in rows] == notes
    assert [row["score"] == "NaN" for row in rows] == list(map(bool, notes))
    assert list(rows[5].values())[:7] == ["6", "a.c", "5", "65", "+", "3", "61"]
    assert "2 of 6 blocks have no score: undefined" in caplog.text


def test_the_seed_matters_and_threads_and_batches_do_not(write_maf, sequence, monkeypatch):
    blocks = [{"a": sequence[start : start + 50 + start % 2]} for start in range(6)]
    source, tool = write_maf(*blocks), ZRnaFold(shuffles=5)
    rows = table(source, tool=tool, threads=1)
    monkeypatch.setattr(scoring, "_JOB_LETTERS", 1)
    assert rows == table(source, tool=tool, threads=3) != table(source, tool=tool, seed=1)


def test_row_order_case_and_u_change_nothing(write_maf, sequence):
    other, tool = sequence[:40] + sequence[:20], ZRnaFold(shuffles=5)
    clean = table(write_maf(*[{"a": sequence, "b": other}] * 2), tool=tool)
    swapped = {"b": other.lower(), "a": sequence.replace("T", "U")}
    assert table(write_maf({"a": sequence, "b": other}, swapped), tool=tool) == clean
    assert table(write_maf(swapped, swapped), tool=tool, reference="a") == clean


def test_a_name_cannot_become_a_formula(write_maf):
    assert table(write_maf({"=1+1": "ACGT"}), tool="zrnafold")[0]["name"] == "'=1+1.c"


def test_a_file_of_only_long_blocks_is_refused(tmp_path, write_maf, sequence):
    source = write_maf({"a": sequence * 100})
    with pytest.raises(MarlowError, match="500 columns"):
        table(source)
    assert list(tmp_path.iterdir()) == [source]


def test_the_input_is_never_overwritten(write_maf):
    source = write_maf({"a": "ACGT"})
    with pytest.raises(MarlowError, match="input"):
        score(source, source)
    assert source.read_text().startswith("a ")
