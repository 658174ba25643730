import shutil
import subprocess
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pytest

import marlow
from marlow.api import GAP_CODE, RnaTool
from marlow.errors import MarlowError
from marlow.rna.alignment.blocks import Source
from marlow.rna.alignment.cutting import turned
from marlow.rna.scan.candidates import Candidate
from marlow.rna.scan.loci import call_loci
from marlow.rna.scan.results import ScanCounts
from marlow.rna.scan.scratch import scratch_database
from marlow.rna.scan.tiling import Tiling, stretches
from marlow.rna.shuffle.controls import pair_shuffles
from planted_rna import (
    Stability,
    hairpin,
    is_planted,
    random_pair,
    rows_of,
    write_maf,
    write_planted,
)


class Checksum(RnaTool):
    """Takes gaps, and tells apart any two windows."""

    name: ClassVar[str] = "checksum"

    def score(self, alignments, seeds):
        _, rows, columns = alignments.shape
        return alignments @ np.arange(1, columns + 1) @ np.arange(1, rows + 1)


def backgrounds(random, count):
    return [pair_shuffles(random_pair(random, 300), seed, 1)[0] for seed in range(count)]


def scan(path, **options):
    defaults = {"tool": Stability(), "threads": 1}
    shutil.rmtree(path.parent / "out", ignore_errors=True)  # It may be another input's.
    return marlow.scan_rna(path, path.parent / "out", **defaults | options)


def places(found):
    return found.windows[["start", "end"]][::2].tolist()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [(40, [(0, 40)]), (75, [(0, 75)]), (140, [(0, 75), (30, 105), (60, 135), (65, 140)])],
)
def test_windows_cover_a_block_on_both_strands(tmp_path, columns, expected):
    pair = random_pair(np.random.default_rng(0), columns)
    found = scan(write_maf(tmp_path / "a.maf", [rows_of(pair), rows_of(pair[:, :39], "chr2")]))
    assert places(found) == expected
    assert found.windows["strand"].tolist() == [1, -1] * len(expected)
    both = np.array([pair[:, :75], 3 - pair[:, :75][:, ::-1]])
    assert found.windows["screen"][:2, 0, 0] == pytest.approx(Stability().screen(both, []))
    assert found.counts.short_blocks == 1


def test_adjacent_blocks_scan_as_one(tmp_path):
    pair = random_pair(np.random.default_rng(1), 16_500)
    whole = scan(write_maf(tmp_path / "a.maf", [rows_of(pair)]))
    parts = [rows_of(pair[:, left : left + 25], start=left) for left in range(0, 16_500, 25)]
    assert scan(write_maf(tmp_path / "b.maf", parts)).windows.tobytes() == whole.windows.tobytes()
    assert places(whole) == [(left, left + 75) for left in Tiling().starts(16_500)]


def test_a_species_that_jumps_keeps_its_row(tmp_path):
    rows = np.random.default_rng(2).integers(4, size=(3, 50), dtype=np.uint8)
    *kept, jumping = rows_of(rows, start=50)
    path = write_maf(tmp_path / "a.maf", [rows_of(rows), (*kept, jumping._replace(start=900))])
    [found] = stretches([Source(path)], Tiling(), ScanCounts())
    assert sorted(found.codes.tolist()) == sorted(np.hstack([rows, rows]).tolist())


def test_ten_column_blocks_are_scanned_while_rows_come_go_and_jump(tmp_path):
    random = np.random.default_rng(8)
    codes = np.vstack([random_pair(random, 4000) for _ in range(6)])
    blocks, shifts = [], np.zeros(12, int)
    for left in range(0, 4000, 10):
        shifts[1:] += 1000 * (random.random(11) < 0.04)
        rows = rows_of(codes[:, left : left + 10])
        rows = [row._replace(start=left + int(by)) for row, by in zip(rows, shifts, strict=True)]
        present = 0 if left % 500 == 250 else 0.95  # Some blocks have only the reference.
        blocks.append([rows[0], *(row for row in rows[1:] if random.random() < present)])
    found = scan(write_maf(tmp_path / "a.maf", blocks), tool=Checksum())
    assert found.counts.bases > 0.99 * 4000
    assert not found.counts.short_blocks


def test_blocks_far_apart_are_not_joined(tmp_path):
    pair = random_pair(np.random.default_rng(9), 50)
    path = write_maf(tmp_path / "a.maf", [rows_of(pair), rows_of(pair, start=81)])
    assert places(scan(path)) == [(0, 50), (81, 131)]


def test_unsorted_repeated_and_overlapping_blocks_count_once(tmp_path):
    random = np.random.default_rng(10)
    pair = random_pair(random, 12_000)
    clean = scan(write_maf(tmp_path / "a.maf", [rows_of(pair), rows_of(pair, "chr2")]))
    files = [tmp_path / "out/rna.gff3", tmp_path / "out/windows.bedgraph"]
    expected = [file.read_text() for file in files]
    spans = [(left, left + 500) for left in range(0, 11_600, 100)] * 2 + [(700, 760)]
    blocks = [rows_of(pair[:, a:b], name, a) for a, b in spans for name in ("chr1", "chr2")]
    blocks = [turned(rows) if random.random() < 0.3 else rows for rows in blocks]
    messy = scan(
        write_maf(tmp_path / "b.maf", [blocks[i] for i in random.permutation(len(blocks))])
    )
    assert messy.windows.tobytes() == clean.windows.tobytes()
    assert [file.read_text() for file in files] == expected
    assert messy.counts.bases == 24_000
    assert messy.counts.repeated_bases == sum(rows[0].size for rows in blocks) - 24_000


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["chrI chrV", "chrII chrI"], ("chrI", "chrII")),
        (["NC_001133.9 NC_047487.1", "NC_001134.8 NC_047487.1"], ("NC_001133.9", "NC_001134.8")),
        (["tig00000001 tig00000002", "tig00000002 tig00000001"], ("tig00000001", "tig00000002")),
        (["NODE_1_length_80_cov_12.31 chrI"], ("NODE_1_length_80_cov_12.31",)),
        (["Sac.cer.chrI Sac.par.chrI", "Sac.par.chrV Sac.cer.chrII"], ("chrI", "chrII")),
        (["chrPic2.chr1 hg38.chr1", "hg38.chr3 chrPic2.chr2"], ("chr1", "chr2")),
        (["human mouse", "mouse human"], ("human",)),
    ],
)
def test_sequences_are_told_from_species(tmp_path, names, expected):
    rows = rows_of(random_pair(np.random.default_rng(11), 80))
    blocks = [
        [row._replace(name=name) for row, name in zip(rows, pair.split(), strict=True)]
        for pair in names
    ]
    assert scan(write_maf(tmp_path / "a.maf", blocks)).sequences == expected


def test_a_pairwise_file_is_never_scanned_on_its_first_sequence_alone(tmp_path):
    upper, lower = rows_of(random_pair(np.random.default_rng(11), 80))
    blocks = [[upper._replace(name=name), lower] for name in ("ctgA.v2", "ctgB.v2")]
    path = write_maf(tmp_path / "a.maf", blocks)
    with pytest.raises(MarlowError, match=r"line \d+: 'ctgB\.v2' does not seem"):
        scan(path)
    assert scan(path, reference="ctgA").counts.blocks_without_reference == 1


def test_windows_too_deep_for_a_tool_get_no_score(tmp_path):
    class Shallow(Checksum):
        deepest: ClassVar[int | None] = 2

    pair = random_pair(np.random.default_rng(11), 80)
    path = write_maf(tmp_path / "a.maf", [rows_of(pair), rows_of(pair[[0, 1, 1]], "chr2")])
    windows = scan(path, tool=Shallow()).windows
    assert (np.isnan(windows["screen"]).all(axis=(1, 2)) == (windows["sequence"] == 1)).all()


def test_each_window_holds_its_own_rows_and_columns(tmp_path):
    codes = np.random.default_rng(12).integers(4, size=(4, 600), dtype=np.uint8)
    codes[1, 300:], codes[2, :150] = codes[0, 300:], codes[0, :150]  # The nearest row comes first.
    codes[1, 100:300] = codes[2, 200:450] = codes[3, :130] = GAP_CODE
    found = scan(write_maf(tmp_path / "a.maf", [rows_of(codes)]), tool=Checksum(), controls=2)
    expected = []
    for left in Tiling().starts(600):
        plus = np.array([row for row in codes[:, left : left + 75] if (row < 4).sum() >= 38])
        minus = np.where(plus < 4, 3 - plus, plus)[:, ::-1]
        expected += Checksum().score(np.array([plus, minus]), []).tolist()
    assert found.windows["screen"][:, 0, 0].tolist() == expected


def test_a_full_temporary_folder_is_a_clear_error():
    def overfill():
        with scratch_database() as database:
            database.execute("PRAGMA max_page_count = 2")
            database.execute("CREATE TABLE blocks AS SELECT zeroblob(100000)")

    with pytest.raises(MarlowError, match=r"full.*TMPDIR"):
        overfill()


def test_the_report_says_when_nothing_was_called(tmp_path):
    random = np.random.default_rng(13)
    pair = np.hstack([random_pair(random, 1151), hairpin(random)])
    scan(write_maf(tmp_path / "a.maf", [rows_of(pair)]), max_qvalue=0)
    page = (tmp_path / "out/report.html").read_text()
    assert "in 1,200 bases" in page
    assert "none of them called" in page


def test_the_report_says_that_one_locus_needs_more_than_the_stated_score(tmp_path):
    write_planted(tmp_path / "a.maf", backgrounds(np.random.default_rng(0), 10), [])
    assert not scan(tmp_path / "a.maf").loci
    assert "10 loci must reach the score" in (tmp_path / "out/report.html").read_text()


def test_a_minus_strand_reference_is_placed_on_the_forward_strand(tmp_path):
    rows = rows_of(random_pair(np.random.default_rng(3), 200), start=1000)
    forward = scan(write_maf(tmp_path / "a.maf", [rows]))
    backward = scan(write_maf(tmp_path / "b.maf", [turned(rows)]))
    assert backward.windows.tobytes() == forward.windows.tobytes()


def test_shuffled_alignments_give_no_hits(tmp_path):
    for seed in range(3):
        write_planted(tmp_path / "a.maf", backgrounds(np.random.default_rng(seed), 100), [])
        found = scan(tmp_path / "a.maf", seed=seed)
        assert found.best
        assert not found.loci


def test_the_stated_false_discovery_rate_is_the_observed_one(tmp_path):
    loci = []
    for seed in (4, 5):  # One scan has about ten false loci at 0.1, too few to judge a rate by.
        random = np.random.default_rng(seed)
        rnas = [hairpin(random) for _ in range(200)]
        planted = write_planted(tmp_path / "a.maf", backgrounds(random, 600), rnas)
        found = scan(tmp_path / "a.maf", max_qvalue=0.2)
        loci += [(locus.qvalue, is_planted(locus, planted)) for locus in found.loci]
    for level in (0.1, 0.2):
        true = [is_true for qvalue, is_true in loci if qvalue <= level]
        assert sum(true) > 300
        assert level / 2 < 1 - np.mean(true) < level * 1.5


def test_qvalues_count_winning_loci_and_one_more_control():
    codes = np.uint8([[2, 2, 2, 0, 0, 0, 1, 1, 1]])
    candidates = [
        Candidate(version, "chr1", start, start + 75, strand, score, 0.5, 1, codes)
        for version, start, strand, score in [
            (0, 0, "+", 8),  # Beaten by its other strand.
            (0, 900, "+", 5),
            (0, 30, "-", 9),
            (0, 105, "+", 7),  # It touches the first locus but does not overlap it.
            (1, 300, "+", 5),
            (1, 330, "-", 4),
            (2, 500, "+", 6),
            (0, 574, "+", 5.5),  # Beaten by the control that it overlaps.
            (1, 20, "+", 8.5),  # Beaten by the real locus.
            (0, 2000, "+", 1),  # A control wins a tie.
            (1, 2000, "+", 1),
        ]
    ]
    assert [locus[1:6] for locus in call_loci(candidates, 2, 1)[0]] == [
        (30, 105, "-", 9, 1 / 2 / 2),
        (105, 180, "+", 7, 1 / 2 / 2),
        (900, 975, "+", 5, 3 / 2 / 3),
    ]


def test_windows_that_cannot_be_shuffled_are_counted_and_never_called(tmp_path):
    repeat = np.tile(np.array([1, 2], np.uint8), (2, 100))
    found = scan(write_maf(tmp_path / "a.maf", [rows_of(repeat)]), max_qvalue=1)
    assert found.counts.unshuffled == found.counts.windows == 12
    assert not found.loci


def test_outputs_are_valid_and_the_same_on_any_threads(tmp_path):
    random = np.random.default_rng(5)
    pairs = [np.hstack([each, hairpin(random)]) for each in backgrounds(random, 120)]
    starts = random.integers(20_000, size=len(pairs)).tolist()  # Unsorted, and overlapping.
    path = write_maf(tmp_path / "a.maf", map(rows_of, pairs, ["c%1"] * len(pairs), starts))
    files, texts = [tmp_path / "out/rna.gff3", tmp_path / "out/windows.bedgraph"], []
    for threads in (1, 2):
        scan(path, threads=threads)
        texts.append([file.read_text() for file in files])
    assert texts[0] == texts[1]
    loci, track = ([line.split("\t") for line in text.splitlines()] for text in texts[0])
    assert len(loci) > 20
    for row in loci[1:]:
        tags = dict(tag.split("=") for tag in row[8].split(";"))
        assert row[0] == "c%251"
        assert float(tags["qvalue"]) <= 0.1
        assert len(tags["structure"]) == int(row[4]) - int(row[3]) + 1
    assert all(int(a[1]) < int(a[2]) <= int(b[1]) for a, b in pairwise(track))
    if shutil.which("gt"):
        subprocess.run(["gt", "gff3validator", files[0]], check=True)


def test_the_default_tool_finds_hairpins(tmp_path):
    random = np.random.default_rng(6)
    rnas = [hairpin(random) for _ in range(20)]
    planted = write_planted(tmp_path / "a.maf", backgrounds(random, 20), rnas)
    found = marlow.scan_rna(tmp_path / "a.maf", tmp_path, threads=1)
    assert sum(is_planted(locus, planted) for locus in found.loci) >= 18


def test_a_stem_whose_sides_no_window_holds_is_found(tmp_path):
    random = np.random.default_rng(6)
    rnas = [random_pair(random, 124)[[0, 0]] for _ in range(20)]
    for rna in rnas:
        rna[:, -26:] = 3 - rna[:, 25::-1]
    planted = write_planted(tmp_path / "a.maf", backgrounds(random, 100), rnas)
    found = marlow.scan_rna(tmp_path / "a.maf", tmp_path, threads=1)
    assert sum(is_planted(locus, planted) for locus in found.loci) >= 13


def test_a_lone_rna_that_is_far_ahead_of_one_control_is_called(tmp_path):
    random = np.random.default_rng(7)
    around, arm = backgrounds(random, 200), random_pair(random, 32)
    rna = np.hstack([arm, random_pair(random, 5), 3 - arm[:, ::-1]])
    planted = write_planted(tmp_path / "a.maf", around, [rna])
    [locus] = scan(tmp_path / "a.maf", tool="learned").loci
    assert is_planted(locus, planted)


def test_a_second_tool_does_not_change_the_loci(tmp_path):
    path = write_maf(tmp_path / "a.maf", [rows_of(random_pair(np.random.default_rng(7), 300))])
    both = scan(path, tool=[Stability(), "evofold"], controls=2)
    assert both.best == scan(path, controls=2).best
    assert np.isfinite(both.windows["screen"][:, 1]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to scan"),
        ({"window": 39}, "window must be"),
        ({"step": 0}, "step must be"),
        ({"controls": 0}, "controls must be"),
        ({"max_qvalue": 5}, "q-value must be"),
        ({"tool": ["rnaz"] * 3}, "one or two tools"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, options, message):
    path = write_maf(tmp_path / "a.maf", [rows_of(np.full((2, 100), 4))])
    with pytest.raises(MarlowError, match=message):
        scan(path, **options)
    assert not (tmp_path / "out").exists()
