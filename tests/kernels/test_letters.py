"""The loops over a genome's text, against plain Python."""

import random

import pytest

from marlow_kernels.letters import is_plain, line_ends, numbered, unwrapped, wrapped


@pytest.mark.parametrize("seed", range(40))
def test_any_text(seed):
    rng = random.Random(seed)
    letters = rng.choice(["\n", "ACGT\n", "acgtn" * 20 + "\n", "A\0\n\u00e9", "A\u4e00\U0001f9ec"])
    text = "".join(rng.choices(letters, k=rng.choice([0, 1, 60, 240, 241, rng.randrange(2000)])))
    assert line_ends(text.encode()) == text.count("\n")
    assert unwrapped(text.encode()).decode() == text.replace("\n", "")
    for width in 1, 7, 60:
        lines = (text[at : at + width] + "\n" for at in range(0, len(text), width))
        assert wrapped(text, width) == "".join(lines)


@pytest.mark.parametrize("at", [0, 37, 100])
def test_one_other_letter_anywhere_is_not_plain(at):
    bases = b"ACGTNacgtn" * 10
    plain = [byte for byte in range(256) if is_plain(bases[:at] + bytes([byte]) + bases[at:])]
    assert bytes(plain) == b"ACGNTacgnt"


@pytest.mark.parametrize("before", [0, 999_999_960, 10**19])
def test_a_long_number_widens_its_line(before):
    words = " aaaaaaaaaa" * 6, " aaaaaaaaaa a"
    genbank = f"{before + 1:9}{words[0]}\n{before + 61:9}{words[1]}\n"
    embl = f"    {words[0]}{before + 60:10}\n    {words[1]:66}{before + 71:10}\n"
    assert [numbered(b"a" * 71, before, each) for each in (False, True)] == [genbank, embl]
