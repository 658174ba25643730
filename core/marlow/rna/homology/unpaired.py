"""Making Infernal score a model without base pairs as a covariance model.

Rfam's thresholds are for that score (`--nohmmonly`). pyinfernal cannot ask for it, and gives such
a model its profile's score, some 14 bits less. So the last two columns are rewritten as a pair of
independent bases, which leaves each sequence its probability.
"""

import re

import numpy as np
from numpy.typing import NDArray

_LAST_COLUMNS = re.compile(
    r"(?m)((?:^ +(?:ML|D|IL) .*\n){3})"
    + r" *\[ MATL +(\d+) \] +(\S+) +\S+ +(\S+) +\S+ +(\S+) +\S+ *\n((?:.*\n){3})" * 2
    + r" *\[ END .*\n.*\n(?=//)"
)


def with_one_pair(text: str) -> str:
    """The text of an equal model that has a pair. One that has any, or no calibration, stays."""
    if " MATP " in text or "\nECMLC" not in text or not (found := _LAST_COLUMNS.search(text)):
        return text
    before, left, right = ([row.split() for row in found[n].splitlines()] for n in (1, 6, 11))
    node, first, longest = int(found[2]), int(left[0][1]), left[2][8:10]
    # From the left column's match and deletion: to an insert, or to the right one's.
    *direct, loop = (_odds(row[10:13]) for row in left)
    inserted = np.outer(np.array(direct)[:, 0], loop[1:] / loop[1:].sum())
    both = np.array(direct)[:, 1:] + inserted
    bases = [_odds(rows[0][-4:]) for rows in (left, right)]
    emitted = {"MP": np.outer(*bases).ravel(), "ML": bases[0], "MR": bases[1], "D": np.zeros(0)}
    rows = []
    for row in before:
        moves = _odds(row[10:13])
        scores = _bits([moves[0], *(moves[1:, None] * both).ravel()])
        rows.append([*row[:5], 5, *row[6:10], *scores, *row[13:]])
    rows.append([f"[ MATP {node} ]", *found.group(3, 8, 4, 9, 5, 10)])
    for n, (kind, share) in enumerate(zip(emitted, (inserted / both).ravel(), strict=True)):
        least, scores = (2, 1, 1, 0)[n], _bits([share, 0, 1 - share, *emitted[kind]])
        rows.append([kind, first + n, first - 1, 3, first + 4, 3, least, least, *longest, *scores])
    stay, end = _bits([loop[0], 0, 1 - loop[0]]), first + 6
    rows += [
        ["IL", end - 2, end - 2, 5, end - 2, 3, 1, 1, *longest, *stay, *left[2][13:]],
        ["IR", end - 1, end - 1, 6, end - 1, 2, *right[2][6:]],  # As ever, no parse reaches it.
        [f"[ END {node + 1} ]", *"------"],
        ["E", end, end - 1, 6, -1, 0, 0, 0, 0, 0],
    ]
    lines = "".join(f" {' '.join(map(str, row))}\n" for row in rows)
    head = re.sub(r"(?m)^NODES .*", f"NODES {node + 2}", text[: found.start()], count=1)
    return head + lines + text[found.end() :]


def _odds(words: list[str]) -> NDArray[np.float64]:
    return np.exp2([-99.0 if word == "*" else float(word) for word in words])


def _bits(odds: list[float]) -> list[str]:
    return [f"{np.log2(each):.3f}" if each > 0 else "*" for each in odds]
