import gzip
import re

import pytest

from made_profiles import profile_text, random_protein
from marlow.errors import MarlowError
from marlow.homology.profiles import read_profiles, search_profiles

A, B = random_protein(1, 80), random_protein(2, 80)
TEXT = profile_text("a", A, "PF00001.2", "First", cutoff=100) + profile_text("b", B)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_profile_s_own_cutoff_decides_where_it_has_one(tmp_path, threads):
    path = tmp_path / "two.hmm.gz"
    path.write_bytes(gzip.compress(TEXT.replace("\n", "\r\n").encode("utf-8-sig")))
    proteins = {"whole a": "M" * 10 + A + "*", "part of a": A[:30], "part of b": B[:30], "no": ""}
    first, second = search_profiles(read_profiles(path), proteins, threads=threads)
    assert (first.protein, first.accession, first.description) == ("whole a", "PF00001.2", "First")
    assert (first.start, first.end, first.profile_start, first.profile_end) == (10, 90, 0, 80)
    assert (second.profile, second.protein) == ("b", "part of b")
    assert len(search_profiles(read_profiles(path), proteins, own_cutoffs=False)) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no profile"),
        (">a\nMKV\n", "line 1: expected a profile"),
        (TEXT[:-900], "cut short"),
        (TEXT[:3000] + TEXT[4000:], "line 1: this profile is damaged"),
        (re.sub(r"(\n +5 +)\S+", r"\1oops", TEXT), "damaged"),
        (re.sub("STATS.*\n", "", TEXT), "damaged"),
        (re.sub("ALPH.*\n", "", TEXT), "lacks a sound ALPH line"),
        (re.sub("LENG.*", "LENG 90000000", TEXT), "lacks a sound LENG line"),
        (re.sub(r"(\n +5 +)\S+", r"\1nan", TEXT), "not a number"),
        (re.sub(r"(?m) \w( - - -)$", r" é\1", TEXT), "damaged"),
        (TEXT.replace("DESC  First", "GA    20 20"), "cutoffs come before"),
    ],
    ids=[
        "empty",
        "fasta",
        "cut",
        "hole",
        "word",
        "uncalibrated",
        "alphabet",
        "huge",
        "nan",
        "é",
        "order",
    ],
)
def test_a_damaged_file_is_refused(tmp_path, text, cause):
    (tmp_path / "bad.hmm").write_text(text)
    with pytest.raises(MarlowError, match=cause):
        list(read_profiles(tmp_path / "bad.hmm"))
