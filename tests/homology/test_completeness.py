import shutil
from pathlib import Path

import pytest

from made_profiles import random_protein, write_lineage
from marlow.errors import MarlowError
from marlow.homology.completeness import find_markers
from marlow.homology.lineages import read_lineage

A, B, C, D = (random_protein(seed, 100) for seed in range(4))


def packed(folder):
    return Path(shutil.make_archive(folder, "gztar", folder.parent, folder.name))


@pytest.mark.parametrize("form", [Path, packed])
def test_each_status(tmp_path, form):
    lineage = form(write_lineage(tmp_path / "x_odb12", {"a": A, "b": B, "c": C, "d": D}))
    weaker = "".join("A" if at % 4 == 2 else each for at, each in enumerate(A))
    proteins = {"a1": A, "a2": weaker, "a3": A[:60], "b1": B, "b2": B[3:], "c": C[:70], "d": D[:15]}
    assert [each[:3] for each in find_markers(read_lineage(lineage), proteins)] == [
        ("a", "Complete", ["a1"]),
        ("b", "Duplicated", ["b1", "b2"]),
        ("c", "Fragmented", ["c"]),
        ("d", "Missing", []),
    ]


def test_a_protein_serves_one_marker(tmp_path):
    lineage = read_lineage(write_lineage(tmp_path / "x", {"a": A[:70], "b": B}))
    assert [each.status for each in find_markers(lineage, {"p": A + B})] == ["Missing", "Complete"]


@pytest.mark.parametrize(
    ("lengths", "status"),
    [
        ("0\t20\t100", "Complete"),
        ("0\t5\t100", "Fragmented"),
        ("0\t0\t50", "Complete"),
        ("75\t2", "Complete"),
        ("100\t2", "Fragmented"),
    ],
)
def test_stated_lengths_decide(tmp_path, lengths, status):
    lineage = read_lineage(write_lineage(tmp_path / "x", {"a": A}, lengths=lengths))
    assert find_markers(lineage, {"p": A[:70]})[0].status == status


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("scores_cutoff", None, "no BUSCO lineage"),
        ("scores_cutoff", "a\t50\n", "lacks some markers"),
        ("scores_cutoff", "a\t50\nb\tnan\n", "line 2: damaged"),
        ("lengths_cutoff", None, "lengths_cutoff lacks a"),
        ("hmms/b.hmm", None, "lacks hmms/b.hmm"),
        ("hmms/b.hmm", "HMMER3/f\n", "b.hmm, line 1: this profile is cut short"),
    ],
)
def test_a_damaged_lineage_is_refused(tmp_path, name, text, cause):
    folder = write_lineage(tmp_path / "x_odb10", {"a": A, "b": B}, lengths="0\t5\t100")
    (folder / name).write_text(text) if text else (folder / name).unlink()
    with pytest.raises(MarlowError, match=cause):
        read_lineage(folder)


@pytest.mark.parametrize("kept", [0, 100, -2000, -4])
def test_an_archive_that_is_cut_short_is_refused(tmp_path, kept):
    archive = packed(write_lineage(tmp_path / "x", {"a": A}))
    archive.write_bytes(archive.read_bytes()[:kept])
    with pytest.raises(MarlowError, match="cut short"):
        read_lineage(archive)
