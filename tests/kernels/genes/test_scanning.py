import numpy as np
import pytest

from marlow_kernels.genes import scanning


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("k", [1, 2, 4, 9])
@pytest.mark.parametrize("length", [0, 3, 300])
def test_kmers(rng, k, length):
    bases = rng.choice(5, length, p=[0.24] * 4 + [0.04]).astype(np.uint8)
    padded = np.append(np.full(k, 4), bases)
    words = np.lib.stride_tricks.sliding_window_view(padded, k)[1:]
    expected = np.where((words == 4).any(axis=1), 4**k, words @ 4 ** np.arange(k)[::-1])
    assert scanning.kmers(bases, k).tolist() == expected.tolist()


@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_find_words(rng, share):
    words, wanted = rng.integers(17, size=200, dtype=np.int32), rng.random(17) < share
    found = scanning.find_words(words, wanted.view(np.uint8))
    assert found.tolist() == np.flatnonzero(wanted[words]).tolist()


@pytest.mark.parametrize("width", [0, 1, 7, 60])
def test_matrix_scores_clip_at_both_ends(rng, width):
    words, first = rng.integers(5, size=50, dtype=np.int32), np.arange(-10, 60)
    matrix, rows = rng.random((width, 5), np.float32), np.arange(width)
    expected = matrix[rows, words.take(first[:, None] + rows, mode="clip")].sum(axis=1)
    assert scanning.matrix_scores(words, first, matrix) == pytest.approx(expected, rel=1e-5)


def test_add_track(rng):
    total, values = rng.random((2, 37), np.float32)
    expected = total + 1.5 * values
    scanning.add_track(total, values, 1.5)
    assert total == pytest.approx(expected)


def test_add_lookup_takes_the_last_entry_past_the_table(rng):
    total, table = rng.random(37, np.float32), rng.random(5, np.float32)
    index = rng.integers(8, size=37, dtype=np.int32)
    expected = total + table.take(index, mode="clip")
    scanning.add_lookup(total, table, index)
    assert total == pytest.approx(expected)


def plain_sums(tracks, start, end, phase_at, anchor):
    """An exon in each phase at `anchor`, then an intron, summed from `start` to `end`."""
    x = np.arange(start, end)
    return [*(tracks[(p + x - anchor) % 3, x].sum() for p in phase_at), tracks[3, x].sum()]


def test_add_prefix_sums(rng):
    tracks, opposite = rng.random((5, 20), np.float32), rng.random(20, np.float32)
    relative = tracks - (tracks[4] + opposite[::-1]) / 2
    position, role = rng.integers(21, size=30), rng.integers(3, size=30, dtype=np.uint8)
    signs, total = rng.normal(size=(3, 2)), np.ones((30, 3))
    scanning.add_prefix_sums(tracks, opposite, position.argsort(), position, role, signs, total)
    for end, (exon_sign, intron_sign), row in zip(position, signs[role], total, strict=True):
        *exons, intron = plain_sums(relative, 0, end, range(3), end)
        expected = 1 + exon_sign * np.array(exons) + intron_sign * intron
        assert row == pytest.approx(expected, abs=1e-5)


def test_flank_sums_of_word_sums(rng):
    words, table = rng.integers(9, size=60, dtype=np.int32), rng.random((9, 4), np.float32)
    position, reaches = np.arange(5, 51), np.array([-16, -4, 7, 25])
    bounds = np.full(46, 5), np.full(46, 50)
    flanks = scanning.flank_sums(scanning.word_sums(words, table), position, *bounds, reaches)
    for reach, flank in zip(reaches, flanks, strict=True):
        for x, found in zip(position, flank.T, strict=True):
            start, end = sorted([x, np.clip(x + reach, 5, 50)])
            expected = plain_sums(table[words].T, start, end, range(3), x)
            assert found * abs(reach) ** 0.5 == pytest.approx(expected, abs=1e-4)
