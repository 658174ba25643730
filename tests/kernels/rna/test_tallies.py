from itertools import product

import numpy as np
import pytest

from marlow_kernels.rna.tallies import tallies


def plain(pair):
    rows = ["".join("ACGUN-"[code] for code in row) for row in pair]

    def words(row, size):
        bases = row.replace("-", "")
        found = (bases[at : at + size] for at in range(len(bases) - size + 1))
        return [word for word in found if "N" not in word]

    twos, fives = words(rows[0], 2) + words(rows[1], 2), words(rows[0], 5)
    columns = [set(column) for column in zip(*rows, strict=True)]
    aligned = [column for column in columns if column <= set("ACGU")]
    return [
        *(twos.count(a + b) for a, b in product("ACGU", repeat=2)),
        sum(column != {"-"} for column in columns),
        len(aligned),
        sum(len(column) == 1 for column in aligned),
        len(fives),
        len(fives) - len(set(fives)),
    ]


@pytest.mark.parametrize("columns", [0, 1, 5, 200])
def test_the_counts_are_those_of_the_letters(columns):
    shares = [0.45, 0.05, 0.3, 0.05, 0.05, 0.1]
    pairs = np.random.default_rng(columns).choice(6, (8, 2, columns), p=shares).astype(np.uint8)
    assert tallies(pairs).tolist() == [plain(pair) for pair in pairs]
