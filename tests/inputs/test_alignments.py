"""Alignments as aligners write them, through everything that reads one."""

import logging

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import marlow
from marlow.errors import MarlowError
from marlow.evidence.projection import project
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.alignment.extraction import extract
from marlow.rna.scoring import score
from marlow.rna.shuffle import shuffling

RNG = np.random.default_rng(0)
GENOME = "".join(RNG.choice(list("ACGT"), 200))
OURS = GENOME[20:140]
THEIRS = "".join("T" if at % 9 == 4 else base for at, base in enumerate(OURS))
WORSE = "".join("G" if at % 3 else base for at, base in enumerate(THEIRS))
REFERENCE, INFORMANT = "Scer.NC_001133.9", "S-par_2.scaffold-1.2"


def row(name, letters, start=20, strand="+"):
    return f"s {name} {start} {len(letters.replace('-', ''))} {strand} 200 {letters}\n"


def block(*rows):
    return "a score=1\n" + "".join(rows) + "\n"


def part(left, right):
    rows = (REFERENCE, OURS), (INFORMANT, THEIRS)
    return block(*(row(name, letters[left:right], 20 + left) for name, letters in rows))


OWN, OTHER, PLAIN = row(REFERENCE, OURS), row(INFORMANT, THEIRS), part(0, 120)
NOTES = f"i {INFORMANT} N 0 C 0\nq {INFORMANT} {'9' * 120}\ne Sarb.I 0 5 + 99 I\n"
SPELLINGS = {
    "header": "##maf version=1\n# lastz\n\n" + PLAIN,
    "tabs and CRLF": PLAIN.replace(" ", "\t").replace("\n", "\r\n"),
    "i, e and q lines": block(OWN, OTHER, NOTES),
    "reference second": block(OTHER, OWN),
    "minus strand": block(
        row(REFERENCE, reverse_complement(OURS), 60, "-"),
        row(INFORMANT, reverse_complement(THEIRS), 60, "-"),
    ),
    "species twice": block(OWN, OTHER, row("S-par_2.other", WORSE)),
    "nearly all gaps": block(OWN, row("S-par_2.other", "-" * 118 + "AC"), OTHER),
    "overlaps": part(40, 120) + part(0, 80) + part(40, 120),
    "ten columns": "".join(part(left, left + 10) for left in range(0, 120, 10)),
}


@pytest.fixture(params=SPELLINGS)
def maf(request, tmp_path):
    (tmp_path / "in.maf").write_bytes(SPELLINGS[request.param].encode())
    return tmp_path / "in.maf"


def written(folder, text):
    (folder / "own.maf").write_text(text)
    return folder / "own.maf"


def test_evidence(maf):
    projection = project({"NC_001133.9": GENOME.encode()}, [maf])
    assert (projection.reference, projection.species) == ("Scer", ("S-par_2",))
    [bases] = projection.informants("NC_001133.9", 0, 200).bases
    assert "".join("ACGTN-."[code] for code in bases) == "." * 20 + THEIRS + "." * 60


def test_extract(maf, tmp_path):
    (tmp_path / "in.bed").write_text("NC_001133.9\t25\t135\n")
    assert extract(maf, tmp_path / "in.bed", tmp_path / "out.maf", reference="Scer") == (1, 0, 0)
    [found] = read_alignment(tmp_path / "out.maf")
    assert found.rows[:2] == (
        (REFERENCE, 25, 110, "+", 200, OURS[5:115].encode()),
        (INFORMANT, 25, 110, "+", 200, THEIRS[5:115].encode()),
    )


def test_shuffle_keeps_every_row_and_its_place(maf, tmp_path):
    shuffling.shuffle(maf, tmp_path / "out.maf", n=1, reference="Scer", threads=1)
    controls = list(read_alignment(tmp_path / "out.maf"))
    assert {control.rows[0].name for control in controls} == {REFERENCE}
    lines = [line.split()[1:6] for line in maf.read_text().splitlines() if line[:1] == "s"]
    kept = [list(map(str, each[:5])) for control in controls for each in control.rows]
    assert sorted(kept) == sorted(lines)


def test_score_places_each_block_on_the_forward_strand(maf, tmp_path):
    score(maf, tmp_path / "out.tsv", tool="mfe", reference="Scer", threads=1)
    rows = [line.split("\t") for line in (tmp_path / "out.tsv").read_text().splitlines()[1:]]
    assert len(rows) == maf.read_text().count("score=1")
    assert {cells[1] for cells in rows} == {REFERENCE}
    covered = {at for cells in rows for at in range(int(cells[2]), int(cells[3]) + 1)}
    assert covered == set(range(21, 141))
    assert all(np.isfinite(float(cells[7])) for cells in rows)


def test_scan_takes_each_base_once(maf, tmp_path):
    found = marlow.scan_rna(maf, tmp_path / "out", tool="mfe", reference="Scer", threads=1)
    assert found.sequences == ("NC_001133.9",)
    spans = [(20, 95), (50, 125), (65, 140)]
    assert found.windows[["start", "end"]].tolist() == sorted(spans * 2)
    assert found.counts.repeated_bases == (120 if maf.read_text() == SPELLINGS["overlaps"] else 0)


def test_what_is_skipped_is_counted(tmp_path, caplog):
    short = block(row(REFERENCE, GENOME[190:], 190), row(INFORMANT, "A" * 10, 190))
    copy = row("Scer.elsewhere", OURS)
    path = written(tmp_path, block(OWN, OTHER, copy) + short + block(OTHER))
    with caplog.at_level(logging.INFO, "marlow"):
        counts = marlow.scan_rna(path, tmp_path / "out", tool="mfe", threads=1).counts
        project({"NC_001133.9": GENOME.encode()}, [path])
    assert (counts.short_blocks, counts.blocks_without_reference) == (1, 1)
    for words in "The reference is Scer", "1 not on this genome", "1 rows of Scer on other":
        assert words in caplog.text


def test_a_block_too_deep_is_refused(tmp_path):
    path = written(tmp_path, PLAIN + block(row("a.1", "ACGT") * 5001))
    with pytest.raises(MarlowError, match=r"own\.maf, line 5: .*5,001 rows"):
        score(path, tmp_path / "out.tsv", tool="mfe", threads=1)
    assert not (tmp_path / "out.tsv").exists()


def test_a_block_too_deep_for_its_tool_gets_no_score(tmp_path):
    path = written(tmp_path, block(OWN, OTHER * 200))
    found = score(path, tmp_path / "out.tsv", tool="msari", threads=1)
    assert found.unscored == {"too many rows": 1}


def test_a_block_too_large_to_shuffle_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffling, "MAX_LETTERS", 239)
    with pytest.raises(MarlowError, match=r"own\.maf, line 1: .*240 letters"):
        shuffling.shuffle(written(tmp_path, PLAIN), tmp_path / "out.maf", n=1, threads=1)


def test_scaffolds_without_a_species_do_not_become_species_without_end(tmp_path):
    text = "".join(block(OWN, row(f"scaffold{number}", THEIRS)) for number in range(1001))
    with pytest.raises(MarlowError, match="over 1,000 species; rows must be named"):
        project({"NC_001133.9": GENOME.encode()}, [written(tmp_path, text)])


def test_coordinates_past_any_chromosome_are_refused(tmp_path):
    with pytest.raises(MarlowError, match=r"line 2: the coordinates of Scer.* must be under"):
        list(read_alignment(written(tmp_path, PLAIN.replace(" 200 ", f" {10**30} "))))
