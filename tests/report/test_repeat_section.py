import numpy as np
import pytest

from marlow.data.repeats import COPY, Family, LtrElement, Repeats
from marlow.report.charts import draw
from marlow.report.repeats import repeat_section

KINDS = ["LTR/Gypsy", "LTR/unknown", "MITE/DTM", "Simple_repeat", "LINE/L1"]
FAMILIES = [Family(f"f{n}", kind) for n, kind in enumerate(KINDS)]


def table(*rows):
    return np.array([(a, b, 1, family, 0, 0, 0, far) for a, b, family, far in rows], COPY)


def test_shares_and_ages():
    copies = table((0, 500, 0, 0.02), (100, 200, 2, 0.29), (450, 600, 1, np.nan), (700, 710, 3, 0))
    elements = [LtrElement("c", (0, 9), (90, 99), 0, far, "+", n) for far, n in [(0, 0), (0.1, -1)]]
    section = repeat_section(Repeats(FAMILIES, {"c": copies}, elements), 1000, 1e-8)
    assert section.tables[0].rows == [
        ["LTR", "all", 500, 50, 2, 2, 1],
        ["", "Gypsy", 350, 35, 1, 1, 1],
        ["", "not known", 150, 15, 1, 1, 0],
        ["DNA", "MULE-MuDR", 100, 10, 1, 1, 0],
        ["Simple_repeat", "", 10, 1, 1, 1, 0],
        ["All", "", 610, 61, 4, 4, 2],
    ]
    assert section.metrics["repeat_share"] == 0.61
    divergence, ages = section.charts
    assert divergence.series.keys() == {"LTR", "DNA"}
    assert (divergence.series["LTR"][2], divergence.series["DNA"][29]) == (35, 10)
    assert ages.series["Gypsy"][0] == 1
    assert ages.x[ages.series["Other"].index(1)] == pytest.approx(5, abs=0.11)
    assert "Gypsy" in draw(ages)


def test_bases_go_to_the_innermost_copy_as_in_painting():
    random = np.random.default_rng(0)
    starts = np.sort(random.choice(3000, 200, replace=False))
    rows = [(a, a + random.integers(1, 60), random.choice([2, 4]), 0) for a in starts]
    painted = np.zeros(4000, int)
    for start, end, family, _ in rows:
        painted[start:end] = family
    section = repeat_section(Repeats(FAMILIES, {"c": table(*rows), "d": table()}), 4000)
    bases = {row[0]: row[2] for row in section.tables[0].rows}
    assert (bases["DNA"], bases["LINE"]) == ((painted == 2).sum(), (painted == 4).sum())


def test_a_genome_without_repeats():
    section = repeat_section(Repeats(), 0)
    assert section.metrics["repeat_bases"] == 0
    assert section.summary == "No repeats were found."
    assert not (section.tables or section.charts)
