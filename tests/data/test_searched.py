import numpy as np

from marlow.data.searched import Searched


def test_any_stretch_is_that_of_the_sequence_with_its_masks_and_blanks():
    rng = np.random.default_rng(0)
    for _ in range(200):
        letters = bytes(rng.choice(list(b"ACGTacgt"), 60).tolist())
        cased, blank = bool(rng.integers(2)), np.sort(rng.integers(0, 61, (1, 2)))
        genome = Searched({"s": letters, "other": b"A"}, cased, blanks={"s": blank})
        expected = bytearray(letters if cased else letters.upper())
        for spans in np.sort(rng.integers(0, 61, (2, 3, 2))):
            genome = genome.masked({"s": spans})
            for start, end in spans:
                expected[start:end] = expected[start:end].lower()
        expected[slice(*blank[0])] = b"N" * np.diff(blank).item()
        start, end = sorted(rng.integers(0, 61, 2))
        assert genome.stretch("s", start, end) == expected[start:end]
        assert genome.only(["s"]) == {"s": expected}
