import numpy as np
import pytest

from marlow_kernels import scanning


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


def test_prefix_sums(rng):
    tracks, opposite = rng.random((5, 20), np.float32), rng.random(20, np.float32)
    relative = tracks - (tracks[4] + opposite[::-1]) / 2
    for end, sums in enumerate(scanning.prefix_sums(tracks, opposite)):
        x = np.arange(end)
        exons = [relative[(phase + x - end) % 3, x].sum() for phase in range(3)]
        assert sums == pytest.approx([*exons, relative[3, x].sum()], abs=1e-5)
