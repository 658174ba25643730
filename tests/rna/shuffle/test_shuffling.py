from collections import Counter
from itertools import pairwise

import pytest

from marlow.errors import MarlowError
from marlow.formats.alignment.reading import read_alignment
from marlow.rna.shuffle import shuffling
from marlow.rna.shuffle.shuffling import shuffle


def test_shuffles_follow_the_input_and_keep_its_letters(tmp_path, write_maf, sequence):
    rna = sequence.replace("T", "U")
    source = write_maf({"a": sequence.lower() + "RYA", "b": sequence + "N-A"}, {"a": rna})
    summary = shuffle(source, tmp_path / "out.maf.gz", n=3)
    real = [block for block in read_alignment(source) for _ in range(3)]
    for before, after in zip(real, read_alignment(tmp_path / "out.maf.gz"), strict=True):
        for old, new in zip(before.rows, after.rows, strict=True):
            assert old[:5] == new[:5]
            assert old.letters.upper() != new.letters
            assert Counter(pairwise(old.letters.upper())) == Counter(pairwise(new.letters))
    assert (summary.blocks, summary.reduced, summary.unchanged) == (2, 0, 0)
    assert 0.4 < summary.changed < 0.8


def test_threads_and_chunks_change_nothing(tmp_path, write_maf, sequence, monkeypatch):
    source = write_maf(*[{"a": sequence, "b": sequence}] * 5)
    outputs = [tmp_path / name for name in "123"]
    shuffle(source, outputs[0], n=7, threads=1)
    monkeypatch.setattr(shuffling, "_JOB_LETTERS", 300)
    assert shuffle(source, outputs[1], n=7, threads=3).blocks == 5
    shuffle(source, outputs[2], n=7, seed=1)
    assert outputs[0].read_text() == outputs[1].read_text() != outputs[2].read_text()
    assert len({block.rows for block in read_alignment(outputs[0])}) == 35


def test_reduced_and_unchanged_blocks_are_reported(tmp_path, write_maf, sequence, caplog):
    many = {"sparse": "A" + "-" * 59, "b": sequence, "a": sequence}
    summary = shuffle(
        write_maf({"a": "ACG", "b": "ACG"}, many), out := tmp_path / "out", n=1, method="pair"
    )
    assert (summary.reduced, summary.unchanged) == (1, 1)
    assert [row.species for row in list(read_alignment(out))[1].rows] == ["a", "b"]
    assert "block=1 replicate=1 drift=0 changed=0\n" in out.read_text()
    assert "more than two rows" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "at least 1"),
        ({"n": 1, "method": "pairs"}, "did you mean 'pair'"),
        ({"n": 1, "reference": "hg83"}, "did you mean 'hg38'"),
    ],
)
def test_bad_options_leave_no_output(tmp_path, write_maf, options, message):
    source = write_maf({"hg38": "ACGT"})
    with pytest.raises(MarlowError, match=message):
        shuffle(source, tmp_path / "out", **options)
    assert list(tmp_path.iterdir()) == [source]


def test_an_empty_file_is_refused(tmp_path, write_maf):
    with pytest.raises(MarlowError, match="no alignment blocks"):
        shuffle(write_maf(), tmp_path / "out", n=1)


def test_the_input_is_never_overwritten(write_maf, sequence):
    source = write_maf({"a": sequence})
    before = source.read_text()
    with pytest.raises(MarlowError, match="input"):
        shuffle(source, source, n=1)
    assert source.read_text() == before
