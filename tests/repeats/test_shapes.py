"""Tandem repeats and LTR elements, planted in random sequence."""

import numpy as np
import pytest

from marlow.data.repeats import SATELLITE, SIMPLE
from marlow.data.sequences import reverse_complement
from marlow.formats.repeats.ages import age_of
from marlow.repeats import windows
from marlow.repeats.ltr_elements import ltr_elements
from marlow.repeats.tandems import tandem_repeats


class Maker:
    def __init__(self):
        self.rng = np.random.default_rng(1)

    def dna(self, length):
        return self.rng.choice(np.frombuffer(b"ACGT", np.uint8), length).tobytes()

    def worn(self, letters, rate):
        """With this share of bases drawn again, and a twentieth as many lost."""
        old, new = (np.frombuffer(text, np.uint8) for text in (letters, self.dna(len(letters))))
        chance = self.rng.random(len(old))
        return np.where(chance < rate, new, old)[chance > rate / 20].tobytes()

    def spaced(self, *pieces):
        """A genome with the pieces, and where each lies."""
        letters, places = self.dna(3000), []
        for piece in pieces:
            places.append((len(letters), len(letters) + len(piece)))
            letters += piece + self.dna(3000)
        return {"chr": letters}, places

    def element(self, ltr, inside, site=5, rate=0.0):
        middle, target = self.dna(ltr - 4), self.dna(site)
        left, right = (b"TG" + copy + b"CA" for copy in (middle, self.worn(middle, rate)))
        return target + left + inside + right + target


@pytest.fixture
def make():
    return Maker()


def listed(repeats):
    rows = repeats.copies["chr"]
    names = [repeats.families[number].name for number in rows["family"]]
    return names, rows["strand"].tolist(), np.column_stack([rows["start"], rows["end"]])


def test_simple_repeats_have_one_name_for_all_rotations_and_strands(make):
    worn = make.worn(b"TTTAGGG" * 300, 0.08)
    genome, places = make.spaced(b"AC" * 15, b"gt" * 15, b"T" * 25, b"AGA" * 12, worn)
    repeats = tandem_repeats(genome)
    names, strands, found = listed(repeats)
    assert names == ["(CA)n", "(CA)n", "(A)n", "(GAA)n", "(CCCTAAA)n"]
    assert strands == [1, -1, -1, 1, -1]
    assert np.abs(found - places).max() <= 12
    assert {family.kind for family in repeats.families} == {SIMPLE}
    assert repeats.copies["chr"]["divergence"] == pytest.approx([0, 0, 0, 0, 0.06], abs=0.04)


@pytest.mark.parametrize("length", [11, 178, 2000])
def test_arrays_of_one_unit_are_one_family(make, length):
    unit, copies = make.dna(length), max(14, 2000 // length)
    turned = reverse_complement(unit[5:] + unit[:5])
    arrays = [unit * (copies + 9), turned * copies, make.dna(50) * 20]
    genome, places = make.spaced(*(make.worn(array, 0.06) for array in arrays))
    repeats = tandem_repeats(genome)
    names, strands, found = listed(repeats)
    assert (names, strands) == (["sat-1", "sat-1", "sat-2"], [1, -1, 1])
    assert np.abs(found - places).max() <= 40
    _, kind, consensus = repeats.families[0]
    assert kind == SATELLITE
    assert abs(len(consensus) - length) <= length / 100
    assert np.mean([consensus[at : at + 10] in unit * 2 for at in range(length - 10)]) > 0.9
    assert repeats.copies["chr"]["divergence"][0] == pytest.approx(0.045, abs=0.03)


def test_a_few_genes_in_tandem_and_a_repeat_in_a_protein_are_no_satellites(make):
    finger = b"".join(make.dna(2) + b"C" for _ in range(28))
    genome, _ = make.spaced(make.dna(2000) * 6, finger * 25, reverse_complement(finger) * 25)
    assert not tandem_repeats(genome).families


@pytest.mark.parametrize(
    ("ltr", "inside", "site"), [(120, 1500, 4), (400, 5000, 5), (5000, 15_000, 6)]
)
def test_an_element_has_exact_ends_and_a_distance(make, ltr, inside, site):
    genome, [(start, end)] = make.spaced(make.element(ltr, make.dna(inside), site, 0.08))
    [element] = ltr_elements(genome)
    assert element.left == (start + site, start + site + ltr)
    assert element.right == (start + site + ltr + inside, end - site)
    assert element.target_site == site
    assert element.distance == pytest.approx(0.06, abs=0.7 / ltr**0.5)


def test_an_element_inside_another(make):
    inner = make.element(300, make.dna(4000))
    genome, _ = make.spaced(make.element(500, make.dna(2000) + inner + make.dna(2000)))
    assert [(e.left[1] - e.left[0], e.distance) for e in ltr_elements(genome)] == [
        (500, 0),
        (300, 0),
    ]


def test_other_direct_repeats_are_no_elements(make):
    solo, gene = b"TG" + make.dna(400) + b"CA", make.dna(3000)
    two_solos = b"AAAAA" + solo + make.dna(4000) + solo + b"CCCCC"
    too_old = make.element(800, make.dna(4000), rate=0.3)
    genome, _ = make.spaced(two_solos, gene * 2, make.worn(make.dna(1200) * 30, 0.05), too_old)
    assert not ltr_elements(genome)


def test_an_element_in_a_satellite_is_found_but_none_that_is_made_of_it(make):
    array = make.dna(900) * 24
    false = bytearray(array)
    for at, half in zip((9000, 12_000), make.element(150, b"|").split(b"|"), strict=True):
        false[at : at + 255] = make.dna(50) + half + make.dna(50)
    genome, places = make.spaced(bytes(false), array + make.element(400, make.dna(4000)) + array)
    assert [element.left[0] for element in ltr_elements(genome)] == [places[1][0] + len(array) + 5]


def test_age():
    assert age_of(0.026) == pytest.approx(1e6)
    assert age_of(0.014, rate=7e-9) == pytest.approx(1e6)


def test_windows_and_threads_change_nothing(make, monkeypatch):
    pieces = [make.element(300, make.dna(4000), rate=0.03) for _ in range(8)]
    genome, _ = make.spaced(*pieces, make.dna(170) * 400, b"CA" * 6000)
    elements, (names, _, places) = ltr_elements(genome, 1), listed(tandem_repeats(genome, 1))
    assert len(elements) >= 7  # Flanks that match by chance hide the ends of a few.
    assert names == ["sat-1", "(CA)n"]
    monkeypatch.setattr(windows, "WINDOW", 10_000)
    assert ltr_elements(genome, 3) == elements
    in_windows = listed(tandem_repeats(genome, 3))
    assert (in_windows[0], in_windows[2].tolist()) == (names, places.tolist())


def test_gaps_and_scraps_hold_nothing():
    genome = {"empty": b"", "short": b"ACG", "gap": b"N" * 100_000}
    assert not tandem_repeats(genome).copies
    assert not ltr_elements(genome)
