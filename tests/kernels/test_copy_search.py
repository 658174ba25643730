"""The search for a library's matches, against a plain reference."""

from collections import defaultdict

import numpy as np
import pytest

from marlow.repeats.search import scores_for
from marlow_kernels.align.copies import Index, vote

SCORES = scores_for(0.4)
SEED = "1T10T1T1T01T1T01T1T1"


def seed_of(word):
    masks = {"1": 3, "T": 1, "0": 0}
    return tuple(base & masks[kind] for base, kind in zip(word[6:26], SEED, strict=True))


def extended(pairs):
    """The length and the score of the best start of these pairs."""
    score = best = length = 0
    for n, (ours, theirs) in enumerate(pairs, 1):
        score += int(SCORES[ours, theirs])
        if score > best:
            best, length = score, n
        if score < best - 60:
            break
    return length, best


def plain_matches(library, bases, step, weakest):
    places, found, reached = defaultdict(list), [], {}
    for at in range(len(library) - 31):
        if max(word := library[at : at + 32]) < 4:
            places[seed_of(word)].append(at)
    for at in range(-31 % step, len(bases) - 31, step):
        for other in places[seed_of(word)] if max(word := bases[at : at + 32]) < 4 else ():
            flanks = [*range(6), *range(26, 32)]
            if sum(word[n] != library[other + n] for n in flanks) > 5:
                continue
            if reached.get(other - at, 0) >= at + 16:
                continue
            right, ahead = extended(zip(bases[at + 16 :], library[other + 16 :], strict=False))
            left, behind = extended(
                zip(bases[at + 15 :: -1], library[other + 15 :: -1], strict=False)
            )
            start, there = at + 16 - left, other + 16 - left
            reached[other - at] = at + 16 + right
            differing = sum(bases[start + n] != library[there + n] for n in range(left + right))
            if ahead + behind >= weakest:
                found.append([start, there, left + right, ahead + behind, differing])
    return found


@pytest.mark.parametrize(("seed", "step"), [(0, 1), (1, 2), (2, 3), (3, 2)])
def test_matches_are_those_of_the_reference(seed, step):
    rng = np.random.default_rng(seed)
    library = rng.integers(0, 4, 1500, np.uint8)
    library[[400, 1100]] = 5
    starts = [0, *rng.integers(0, 1300, 12), 1350]
    bases = np.concatenate([library[at : at + rng.integers(40, 300)] for at in starts]).clip(0, 4)
    changed = rng.random(len(bases)) < 0.12
    bases[changed] = rng.choice(5, changed.sum(), p=[0.24] * 4 + [0.04])
    found = Index(library, SCORES).matches(bases, step, 70)
    expected = plain_matches(library.tolist(), bases.tolist(), step, 70)
    assert len(expected) > 5
    # A bucket holds other seeds too, and one of those may by chance begin a further match.
    assert {*map(tuple, expected)} <= {*map(tuple, found.tolist())}
    assert len(found) <= len(expected) + 1

    votes, counts = np.zeros((2, len(library), 4), np.int32)
    vote(votes, bases, found)
    for start, there, length, *_ in found.tolist():
        for n in (n for n in range(length) if bases[start + n] < 4):
            counts[there + n, bases[start + n]] += 1
    assert np.array_equal(votes, counts)


def test_more_matches_than_there_was_room_for():
    unit = np.random.default_rng(0).integers(0, 4, 40, np.uint8)
    index = Index(np.tile(np.append(unit, np.uint8(5)), 50), SCORES)
    assert len(index.matches(np.tile(np.append(unit, np.uint8(4)), 900), 1, 70)) == 50 * 900


def test_what_would_lead_out_of_bounds_is_refused():
    bases = np.zeros(50, np.uint8)
    for library, scores in (bases + 6, SCORES), (bases[:0], SCORES), (bases, SCORES[:4].copy()):
        with pytest.raises(ValueError, match=r"library|scores"):
            Index(library, scores)
    with pytest.raises(ValueError, match="stretch"):
        Index(bases, SCORES).matches(bases + 6, 1, 70)
    for match in [45, 0, 10], [0, 5, 10], [-1, 0, 5]:
        with pytest.raises(ValueError, match="match"):
            vote(np.zeros((10, 4), np.int32), bases, np.array([match], np.int32))
