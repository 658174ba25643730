"""Several alignments scanned as one, and what the scan makes of conservation."""

import csv
import gzip

import numpy as np
import pytest

import marlow
from marlow.api import GAP_CODE
from marlow.errors import MarlowError
from marlow.rna.alignment.blocks import Source
from marlow.rna.alignment.cutting import turned
from marlow.rna.scan.conservation import conservation
from marlow.rna.scan.results import ScanCounts
from marlow.rna.scan.tiling import Stretch, Tiling, count_windows, stretches
from marlow.rna.scan.versions import Versions
from planted_rna import Stability, hairpin, random_pair, rows_of, write_maf


def relatives(random, reference, count, rate=0.2):
    rows = np.tile(reference, (1 + count, 1))
    changed = random.random(rows.shape) < rate
    changed[0] = False
    rows[changed] = (rows[changed] + random.integers(1, 4, size=changed.sum())) % 4
    return rows


def pairwise(folder, codes):
    return [
        write_maf(folder / f"{row}.maf", [rows_of(codes[[0, row]])]) for row in range(1, len(codes))
    ]


@pytest.mark.parametrize("seed", range(10))
def test_every_base_of_every_file_is_laid_under_its_own_reference_base(tmp_path, seed):
    random, tiling = np.random.default_rng(seed), Tiling(40, 1)
    whole = relatives(random, random.integers(4, size=2000, dtype=np.uint8), 3)
    expected, paths = np.full_like(whole, GAP_CODE), []
    for row in range(1, 4):
        blocks = []
        for left in random.integers(1900, size=6):
            right = min(left + random.integers(40, 900), 2000)
            expected[[0, row], left:right] = pair = whole[[0, row], left:right]
            inserted = np.insert(pair, [5, 5, 20], [[GAP_CODE], [1]], axis=1)
            rows = rows_of(inserted, start=int(left))
            blocks.append(turned(rows) if random.random() < 0.5 else rows)
        paths.append(write_maf(tmp_path / f"{row}.maf", blocks))
    seen = np.zeros(2000, bool)
    for _, start, codes in stretches([Source(path) for path in paths], tiling, ScanCounts()):
        part = expected[:, start : start + codes.shape[1]]
        assert codes[0].tolist() == np.minimum(part[0], 4).tolist()
        assert sorted(codes[1:].tolist()) == sorted(r.tolist() for r in part[1:] if r.min() < 4)
        seen[start : start + codes.shape[1]] = True
    assert seen[expected[0] < 4].all()


@pytest.mark.parametrize("seed", range(5))
def test_windows_are_counted_without_joining(tmp_path, seed):
    random, tiling = np.random.default_rng(seed), Tiling(50, 2)
    whole = relatives(random, random.integers(4, size=9000, dtype=np.uint8), 1)
    blocks, left = [], 0
    for size in random.choice([20, 39, 40, 51, 1100], 8).tolist():
        blocks.append(rows_of(whole[:, left : left + size], start=left))
        left += size + int(random.choice([-10, 30, 31]))
    sources = [Source(write_maf(tmp_path / f"{n}.maf", blocks[n::2])) for n in range(2)]
    joined = sum(map(tiling.windows_in, stretches(sources, tiling, ScanCounts())))
    assert count_windows(sources, tiling) == {"chr1": joined}


def test_files_in_any_order_a_concatenation_and_one_deep_file_scan_alike(tmp_path):
    random = np.random.default_rng(0)
    codes = relatives(random, random.integers(4, size=1500, dtype=np.uint8), 3)
    files, (own, *others) = pairwise(tmp_path, codes), rows_of(codes)
    (copy := tmp_path / "copy.maf.gz").write_bytes(gzip.compress(files[1].read_bytes()))
    inputs = [
        files,
        [*files, copy],
        [*files[::-1], files[0]],
        write_maf(tmp_path / "deep.maf", [rows_of(codes)]),
        write_maf(tmp_path / "cat.maf", [(own, other) for other in others]),
    ]
    found = [
        marlow.scan_rna(each, tmp_path / f"out{number}", tool=Stability(), threads=1)
        for number, each in enumerate(inputs)
    ]
    assert len(found[0].best[0].rows) == 4
    assert all(each.candidates == found[0].candidates for each in found)


def test_alignments_of_different_references_are_refused(tmp_path):
    random = np.random.default_rng(1)
    files = [write_maf(tmp_path / f"{n}.maf", [rows_of(random_pair(random, 200))]) for n in "ab"]
    with pytest.raises(MarlowError, match=r"b\.maf, line \d+: the bases of chr1 .*a\.maf"):
        marlow.scan_rna(files, tmp_path / "out", tool="mfe")
    assert not (tmp_path / "out").exists()


def named(codes, *names):
    return [row._replace(name=name) for row, name in zip(rows_of(codes), names, strict=True)]


def test_a_file_that_starts_with_another_species_is_not_taken_for_more_chromosomes(tmp_path):
    random = np.random.default_rng(1)
    codes = relatives(random, random.integers(4, size=200, dtype=np.uint8), 2)
    first = write_maf(tmp_path / "a.maf", [named(codes[:2], "Scer.chrI", "Spar.c1")])
    other = write_maf(tmp_path / "b.maf", [named(codes[[2, 0]], "Smik.c7", "Scer.chrI")])
    with pytest.raises(MarlowError, match=r"b\.maf: its first row is of Smik, .*--reference"):
        marlow.scan_rna([first, other], tmp_path / "out", tool="mfe")
    found = marlow.scan_rna([first, other], tmp_path / "out", tool="mfe", reference="Scer")
    assert found.sequences == ("chrI",)


def test_files_may_be_split_by_chromosome_and_call_the_reference_by_other_names(tmp_path):
    random, files = np.random.default_rng(1), []
    for sequence in ("chrI", "chrII"):
        codes = relatives(random, random.integers(4, size=200, dtype=np.uint8), 2)
        for row, species in enumerate(("Scer", "sacCer3"), start=1):
            rows = named(codes[[0, row]], f"{species}.{sequence}", "other.c1")
            files.append(write_maf(tmp_path / f"{species}.{sequence}.maf", [rows]))
    found = marlow.scan_rna(files, tmp_path / "out", tool="mfe")
    assert found.sequences == ("chrI", "chrII")
    assert {len(locus.rows) for locus in found.candidates} == {3}


def test_two_names_for_one_chromosome_are_refused(tmp_path):
    pair = random_pair(np.random.default_rng(1), 200)
    files = [write_maf(tmp_path / f"{name}.maf", [rows_of(pair, name)]) for name in ("chr1", "1")]
    with pytest.raises(MarlowError, match="'1' is called 'chr1'"):
        marlow.scan_rna(files, tmp_path / "out", tool="mfe")


def test_any_part_of_a_control_can_be_made_again():
    random = np.random.default_rng(2)
    codes = relatives(random, random.integers(4, size=700, dtype=np.uint8), 2)
    codes[2, 100:500] = GAP_CODE
    versions = Versions(Stretch("chr1", 5, codes), 75, 0)
    whole = versions.cut(range(4), 0, 700)
    assert (whole[0] == codes).all()
    assert len({each.tobytes() for each in whole}) == 4
    for version, left in zip([0, 1, 2, 3, 3], [0, 139, 140, 330, 600], strict=True):
        [part] = versions.cut(range(version, version + 1), left, left + 100)
        assert (part == whole[version, :, left : left + 100]).all()


def test_conservation_tells_slow_sequence_from_fast_and_from_coding():
    random = np.random.default_rng(3)
    codes = relatives(random, random.integers(4, size=3000, dtype=np.uint8), 2)
    codes[1:, 300:400] = codes[0, 300:400]
    codes[1:, 900:1200:3], codes[1:, 901:1200:3] = codes[0, 900:1200:3], codes[0, 901:1200:3]
    codes[:, 1800:2700] = np.resize([2, 1, 1], 900)  # A long frame, without one change.
    fast, slow, periodic, frame = conservation(codes, np.array([0, 310, 1000, 2200]), 75, 0.2)
    assert -np.inf < fast < 0 < slow
    assert periodic == frame == -np.inf


def test_each_rna_is_one_locus_and_the_rest_are_ranked_candidates(tmp_path):
    random, parts = np.random.default_rng(4), []
    for _ in range(15):
        parts += [relatives(random, random.integers(4, size=300, dtype=np.uint8), 2)]
        parts += [hairpin(random)[[0, 1, 0]]]
    files = pairwise(tmp_path, np.hstack(parts))
    found = marlow.scan_rna(files, tmp_path / "out", threads=1)
    middles = [324 + 349 * number for number in range(15)]
    assert [sum(one.start < at < one.end for one in found.loci) for at in middles] == [1] * 15
    with (tmp_path / "out/candidates.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    assert [bool(row["id"]) for row in rows] == [one in found.loci for one in found.candidates]
    assert [float(row["qvalue"]) for row in rows] == sorted(float(row["qvalue"]) for row in rows)
    assert all(len(row["bases"]) == len(row["structure"]) for row in rows)
    assert "tRNAs that reach it" in (tmp_path / "out/report.html").read_text()
