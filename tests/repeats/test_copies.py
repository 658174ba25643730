import random
from collections import Counter

import numpy as np
import pytest

from marlow.data.sequences import coded, reverse_complement
from marlow.genes.assembly import copies
from marlow.genes.assembly.copies import Copies
from marlow_kernels.genes import counting


def bases(seed, length, letters=b"ACGT"):
    return bytes(random.Random(seed).choices(letters, k=length))


def scattered(unit, times, spacing=11_000):
    """Each copy starts at a multiple of `spacing`, and every other one is reversed."""
    units = unit, reverse_complement(unit)
    return b"".join(units[n % 2] + bases(100 + n, spacing - len(unit)) for n in range(times))


@pytest.mark.parametrize("width", [1, 5, 20, 31])
def test_words_and_counts_are_as_a_plain_loop_gives_them(width):
    letters = bases(0, 600, b"ACGT" * 20 + b"N") * 3
    digits = bytes.maketrans(b"ACGT", b"0123")
    plain = {
        at: int(min(word, reverse_complement(word)).translate(digits), 4)
        for at in range(len(letters) - width + 1)
        if b"N" not in (word := letters[at : at + width])
    }
    starts, words = counting.sampled_words(coded(letters), width, 1)
    assert dict(zip(starts.tolist(), words.tolist(), strict=True)) == plain
    table, expected = np.zeros(1 << 20, np.uint8), Counter(plain.values())
    counting.add(table, words)
    assert counting.counts(table, words).tolist() == [min(expected[w], 255) for w in plain.values()]
    starts, words = counting.sampled_words(coded(letters), width, 4)
    chosen = set(words.tolist())
    assert starts.tolist() == [at for at, word in plain.items() if word in chosen]


def test_dispersed_copies_are_a_repeat_and_tandem_ones_are_not():
    dispersed, tandem = scattered(bases(1, 500), 12), bases(2, 500) * 30
    counted = Copies([dispersed.lower(), tandem, b"", b"N" * 500])
    expected = np.arange(12)[:, None] * 11_000 + [0, 500]
    assert np.abs(counted.repeats(dispersed, 10) - expected).max() < 30
    assert not len(counted.repeats(dispersed, 20))
    assert not len(counted.repeats(tandem, 10))


def diverged(letters, seed, share=0.02):
    rng, changed = np.random.default_rng(seed), np.frombuffer(letters, np.uint8).copy()
    at = rng.random(len(changed)) < share
    changed[at] = rng.choice(list(b"ACGT"), at.sum())
    return changed.tobytes()


@pytest.mark.parametrize("ploidy", [1, 2, 6, 12])
def test_each_haplotype_has_the_repeats_that_it_would_alone(ploidy):
    letters = scattered(bases(1, 2000), 4, 13_000)
    haplotypes = [diverged(letters, n, 0.01) for n in range(ploidy)]
    counted = Copies(haplotypes)
    assert counted.ploidy(haplotypes[0]) == pytest.approx(ploidy, abs=ploidy // 6)
    assert np.diff(counted.repeats(haplotypes[0], 3)).sum() == pytest.approx(8000, rel=0.1)


def test_a_region_with_haplotigs_has_a_ploidy_of_its_own():
    region, rest = bases(3, 150_000), bases(4, 1_000_000)
    counted = Copies([rest, *(diverged(region, n, 0.002) for n in range(4))])
    assert (counted.ploidy(rest), counted.ploidy(region)) == (1, 4)
    assert counted.share(region, 3) < 0.02


def test_a_genome_or_a_contig_that_is_mostly_repeats_is_haploid():
    unit = bases(1, 10_000)
    letters = scattered(unit, 20, 12_000)
    counted = Copies([letters, unit])
    assert counted.ploidy(letters) == counted.ploidy(unit) == 1


def test_blocks_change_nothing(monkeypatch):
    letters = scattered(bases(1, 500), 12) + bases(2, 500) * 30
    whole = Copies([letters])
    expected, spans = whole.repeated(letters, 3), whole.repeats(letters, 3)
    monkeypatch.setattr(copies, "_BLOCK", 777)
    assert np.array_equal(Copies([letters]).repeated(letters, 3), expected)
    assert np.array_equal(whole.repeats(letters, 3), spans)


def test_a_large_genome_is_sampled_more_thinly_into_the_same_table(monkeypatch):
    monkeypatch.setattr(copies, "MOST_CELLS", 1 << 20)
    letters = scattered(bases(1, 2000), 12, 13_000)
    counted = Copies([letters, b"N" * 4_000_000])
    assert counted._table.nbytes <= 1 << 20
    assert np.diff(counted.repeats(letters, 10)).sum() > 0.9 * 12 * 2000
