import numpy as np
import pytest

from marlow.evidence.marks import Marks


def random_marks(seed, length=60):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, length, 25)
    end = rng.integers(start + 1, length + 1)
    return Marks.of(start, end, rng.choice([-1, 1], 25), np.arange(1, 26), rng.integers(0, 3, 25))


def bases(marks):
    """Each base of each mark, with its place in a codon."""
    columns = marks.start, marks.end, marks.strand, marks.value, marks.phase
    return {
        (base, strand, value, (phase + offset) % 3)
        for start, end, strand, value, phase in zip(*(c.tolist() for c in columns), strict=True)
        for offset, base in enumerate(range(start, end)[::strand])
    }


@pytest.mark.parametrize("seed", range(5))
def test_depth_sums_values(seed):
    marks, expected = random_marks(seed), np.zeros(60)
    for base, _, value, _ in bases(marks):
        expected[base] += value
    assert marks.depth(60).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_a_window_keeps_bases_and_frames(seed):
    marks = random_marks(seed)
    window = marks.within(20, 35)
    inside = {base for base in bases(window.shifted(20)) if 20 <= base[0] < 35}
    assert inside == {base for base in bases(marks) if 20 <= base[0] < 35}
    assert (window.start.min(), window.end.max()) == (-1, 16)


def test_depth_of_a_window_leaves_out_the_overhang():
    assert Marks.of([0, 6], [9, 7], value=[2, 1]).within(4, 8).depth(4).tolist() == [2, 2, 3, 2]


def test_depth_may_be_negative():
    assert Marks.of([1], [2], value=-1.5).depth(3).tolist() == [0, -1.5, 0]


def test_mirroring_keeps_frames():
    marks = random_marks(0)
    mirrored = marks.mirrored(60)
    assert bases(mirrored) == {(59 - b, -s, v, p) for b, s, v, p in bases(marks)}
    assert (np.diff(mirrored.start) >= 0).all()


def test_no_marks():
    assert Marks.of().within(2, 5).mirrored(3).depth(3).tolist() == [0, 0, 0]
