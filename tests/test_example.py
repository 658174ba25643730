"""The example package, from its source. scripts/check_example.sh tries it installed."""

import random
import re
from pathlib import Path

from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.graph import find_candidates
from marlow.genes.lattice.strand import SPACER, Chunk, Piece

CHECKOUT = Path(__file__).parents[1]
EXAMPLE = CHECKOUT / "plugins" / "example"


def is_island(window):
    c, g = window.count("C"), window.count("G")
    return c + g > 100 and window.count("CG") * 200 > 0.6 * c * g


def test_cpg_islands_match_a_plain_search(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    from marlow_example import CpgIsland

    rng = random.Random(0)
    stretches = [((3, 1, 1, 3), 900), ((1, 2, 2, 1), 250), ((3, 1, 1, 3), 3000)]
    letters = "".join("".join(rng.choices("ACGT", weights, k=k)) for weights, k in stretches)
    chunk = Chunk([Piece("chr", 0, letters.encode())], Grammar())
    _, _, starts = next(find_candidates(chunk).groups())
    islands = [is_island(letters[i : i + 200]) for i in range(len(letters) - 199)]
    expected = [
        any(islands[max(at - 2000, 0) : max(at - 199, 0)]) for at in starts.position - SPACER
    ]
    assert CpgIsland().sites(chunk.strands[0], starts, {})["upstream"].tolist() == expected
    assert any(expected) and not expected[0] and not expected[-1]


def test_a_feature_takes_under_40_lines():
    assert len((EXAMPLE / "marlow_example" / "cpg_island.py").read_text().splitlines()) < 40


def test_the_guide_shows_the_files_as_they_are():
    guide = (CHECKOUT / "docs/guide/plugin.md").read_text()
    shown = dict(re.findall(r"`([\w./]+)`:\n\n```\w+\n(.*?)```", guide, re.S))
    assert shown
    assert shown == {name: (EXAMPLE / name).read_text() for name in shown}
