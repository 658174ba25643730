"""Tandem repeats: simple ones, named by their unit, and satellites, in families."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.intervals import linked, runs_of
from marlow.data.repeats import COPY, SATELLITE, SIMPLE, Family, Repeats, new_names
from marlow.data.sequences import UNKNOWN, coded, other_strand, reverse_complement
from marlow.genes.assembly.satellites import SHORTEST_ARRAY as LONGER_THAN_EXONS
from marlow.repeats.windows import Window, in_windows
from marlow_kernels.align import bands, recurring
from marlow_kernels.genes import scanning

#: A simple repeat needs the score of 20 perfect bases after its first unit.
SIMPLE_SCORE = 40
SHORTEST_UNIT, LONGEST_UNIT = 8, 5000
#: Few arrays of genes have so many copies.
FEWEST_UNITS, SHORTEST_ARRAY = 10, 500
#: The share of a unit that must match a family. Kinds of alpha satellite are about 75% alike.
FAMILY_IDENTITY = 0.7

#: What is left of a repeat beside a better one must be so long.
_SHORTEST_REST = 20
#: Distances that differ by up to about this ratio are the same unit's.
_TOLERANCE = 1.1
#: So many units make the consensus of an array.
_SAMPLE = 12
_WORD = 10
_SCORES = np.where(np.diag([1, 1, 1, 1, 0]), 3, -3).astype(np.int8)
_STOPS = [int(codon, 4) for codon in ("300", "302", "320")]  # TAA, TAG and TGA.

Codes = NDArray[np.uint8]
Table = NDArray[np.int64]


class _Run(NamedTuple):
    seqid: str
    start: int
    end: int
    unit: bytes
    score: int
    divergence: float


def tandem_repeats(
    genome: Mapping[str, bytes], threads: int | None = None, taken: Container[str] = ()
) -> Repeats:
    """Copies do not overlap. Satellites come first among the families, by their longest array.

    They get no name that is `taken`.
    """
    runs = list(in_windows(_tandems_in, genome, FEWEST_UNITS * LONGEST_UNIT, threads))
    arrays = sorted(
        (r for r in runs if len(r.unit) >= SHORTEST_UNIT), key=lambda r: r.start - r.end
    )
    units, placed = _satellite_families([run.unit for run in arrays])
    names = new_names("sat-", taken)
    families = [Family(next(names), SATELLITE, unit) for unit in units]
    numbers: dict[bytes, int] = {}
    rows: defaultdict[str, list[tuple[float, ...]]] = defaultdict(list)
    for seqid, start, end, unit, score, divergence in runs:
        if unit not in placed:
            name, strand = _usual_unit(unit)
            placed[unit] = numbers.setdefault(name, len(units) + len(numbers)), strand
        family, strand = placed[unit]
        own = rows[seqid]
        if own and own[-1][1:4] == (start, strand, family):  # Cut in two, as by a window's edge.
            first = own.pop()
            own.append((first[0], end, *first[2:6], first[6] + score, first[7]))
        else:
            own.append((start, end, strand, family, 0, 0, score, divergence))
    families += [Family(f"({unit.decode()})n", SIMPLE, unit) for unit in numbers]
    return Repeats(families, {seqid: np.array(own, COPY) for seqid, own in rows.items()})


def tandem_arrays(codes: Codes) -> list[tuple[int, int]]:
    """Where the arrays of a window are, be they satellites or exons. They may overlap."""
    return _arrays(_unit_matches(codes))


def _unit_matches(codes: Codes) -> Table:
    matches = recurring.self_matches(codes, SHORTEST_UNIT, LONGEST_UNIT, mismatch=1, least_score=20)
    return matches[np.argsort(matches[:, 0], kind="stable")]


def _tandems_in(window: Window) -> list[_Run]:
    codes = window.codes
    simple = recurring.unit_runs(codes, SIMPLE_SCORE)
    is_simple = np.zeros(len(codes), bool)
    for start, end in simple[:, :2].tolist():
        is_simple[start:end] = True
    matches = _unit_matches(codes)
    free = np.zeros(len(codes), bool)
    free[window.start : window.end] = True
    runs = []

    def claim(start: int, end: int, unit: bytes, score: int, divergence: float) -> None:
        for low, high in _free_parts(free, start, end):
            at, share = (low + window.offset, high + window.offset), (high - low) / (end - start)
            runs.append(_Run(window.seqid, *at, unit, round(score * share), divergence))
        free[start:end] = False

    for start, end in _arrays(matches):
        if 2 * np.count_nonzero(is_simple[start:end]) > end - start:
            continue
        if not _free_parts(free, start, end):
            continue
        inside = matches[slice(*np.searchsorted(matches[:, 0], [start, end]))]
        typical, divergence = _consensus(codes[:end], inside)
        if len(typical) % 3 or not _may_be_exon(codes[start:end]):
            score = round((end - start) * (1 - divergence))
            claim(start, end, _spelled(typical), score, divergence)
    for start, end, number, score in simple[np.argsort(-simple[:, 3], kind="stable")].tolist():
        unit = _numbered_unit(number)
        # A changed base differs from the unit before it, and from the one after.
        differ = codes[start : end - len(unit)] != codes[start + len(unit) : end]
        claim(start, end, unit, score, np.count_nonzero(differ) / (2 * (end - start)))
    return sorted(runs)


def _free_parts(free: NDArray[np.bool_], start: int, end: int) -> list[list[int]]:
    """The stretches of an interval that no better repeat has, without the slivers."""
    count = np.count_nonzero(free[start:end])
    if count in (0, end - start):
        return [[start, end]] if count else []
    parts: list[list[int]] = (start + runs_of(free[start:end], _SHORTEST_REST)).tolist()
    return parts


def _arrays(matches: Table) -> list[tuple[int, int]]:
    """Stretches of which half recurs at about one distance. They overlap; the longest is first."""
    start, end, distance, _ = matches.T
    found = set()
    for stagger in (0, 0.5):  # So that no distance lies at the edge of its bin both times.
        bins = (np.log(distance) / np.log(_TOLERANCE) + stagger).astype(np.int64)
        number = linked(bins, start, end + distance + 50)
        order = np.argsort(number, kind="stable")
        firsts = np.flatnonzero(np.diff(number[order], prepend=-1))
        low, high = start[order[firsts]], np.maximum.reduceat((end + distance)[order], firsts)
        matched = np.add.reduceat((end - start)[order], firsts)
        enough = np.maximum(FEWEST_UNITS * distance[order[firsts]], SHORTEST_ARRAY)
        keep = (high - low >= enough) & (2 * matched >= high - low)
        found |= set(zip(low[keep].tolist(), high[keep].tolist(), strict=True))
    return sorted(found, key=lambda span: (span[0] - span[1], span[0]))


def _consensus(codes: Codes, matches: Table) -> tuple[Codes, float]:
    """The unit of the array that ends the codes, and how much a sample of its copies differs."""
    start, end, distance, score = matches.T
    support = np.bincount(distance, score)
    # Multiples of the unit match too, and in an array of higher order they match better.
    shortest = int(np.argmax(support >= support.max() / 4))
    period = shortest + int(support[shortest : int(shortest * _TOLERANCE) + 1].argmax())
    best = np.argmax(score * (distance == period))
    at = max(min((start[best] + end[best]) // 2, len(codes) - period), 0)
    unit = codes[at : at + period]
    first = max(at - _SAMPLE // 2 * period, at - (at - start[0]) // period * period)
    sample = codes[first : first + _SAMPLE * period]
    place = _around(sample, unit, 0)
    column, bases = place[place >= 0], sample[place >= 0]
    votes = np.bincount(column * 5 + bases, minlength=5 * period).reshape(-1, 5)
    unit = votes[:, :UNKNOWN].argmax(axis=1).astype(np.uint8)
    return unit, float(np.mean(unit[column] != bases)) if len(column) else 0.0


def _around(codes: Codes, unit: Codes, phase: int) -> Table:
    """Where in the unit each base aligns, or -1, if the first lies at about `phase`."""
    band = min(10 + len(unit) // 4, 60)
    columns = (np.arange(len(codes) + 2 * band) + phase - band) % len(unit)
    low = np.arange(len(codes))
    _, place = bands.aligned(codes, unit[columns], low, low + 2 * band + 1, _SCORES)
    return np.where(place >= 0, columns[place], -1)


def _may_be_exon(codes: Codes) -> bool:
    """Whether one open frame holds half of an array, as it does with zinc fingers or mucins."""
    if len(codes) >= LONGER_THAN_EXONS:
        return False
    for strand in (codes, other_strand(codes)):
        is_stop = np.isin(scanning.kmers(strand, 3), _STOPS)
        for frame in range(3):
            stops = np.flatnonzero(is_stop[frame::3])
            if 6 * np.diff(stops, prepend=0, append=len(codes) // 3).max() >= len(codes):
                return True
    return False


def _satellite_families(units: list[bytes]) -> tuple[list[bytes], dict[bytes, tuple[int, int]]]:
    """Each unit joins an earlier one or founds a family. Gives those, and each one's place."""
    founders: list[bytes] = []
    placed = {}
    # The family in which a word first came, and where.
    index: dict[int, tuple[int, int]] = {}
    for unit in dict.fromkeys(units):
        likeness, family, strand = max(_likenesses(unit, founders, index), default=(0, 0, 0))
        if likeness < FAMILY_IDENTITY:
            family, strand = len(founders), 1
            founders.append(unit)
            for at, word in enumerate(_circular_words(coded(unit))):
                index.setdefault(word, (family, at))
        placed[unit] = family, strand
    return founders, placed


def _likenesses(
    unit: bytes, founders: list[bytes], index: Mapping[int, tuple[int, int]]
) -> Iterator[tuple[float, int, int]]:
    """The share of a unit that matches, with family and strand, for those that share most words."""
    for strand, codes in ((1, coded(unit)), (-1, coded(reverse_complement(unit)))):
        hits = ((index[w], at) for at, w in enumerate(_circular_words(codes)) if w in index)
        phases = Counter((family, (to - at) % len(founders[family])) for (family, to), at in hits)
        for (family, phase), _ in phases.most_common(3):
            founder = coded(founders[family])
            # Round the longer of the two, and far enough that a short unit's ends matter little.
            copies = np.resize(codes, max(len(codes), len(founder), 100))
            place = _around(copies, founder, phase)
            paired = place[place >= 0]
            same = np.count_nonzero(founder[paired] == copies[place >= 0])
            skipped = int(((np.diff(paired) - 1) % len(founder)).sum())
            yield same / (len(copies) + skipped), family, strand


def _circular_words(unit: Codes) -> list[int]:
    return list(scanning.kmers(np.resize(unit, len(unit) + _WORD), _WORD)[_WORD:].tolist())


def _spelled(unit: Codes) -> bytes:
    """Its letters, or those of the simple unit of which it is worn copies, as in telomeres."""
    copies = np.resize(unit, max(3 * len(unit), 100))
    runs = recurring.unit_runs(copies, len(copies))
    if len(runs):
        return _numbered_unit(int(runs[runs[:, 3].argmax(), 2]))
    return np.frombuffer(b"ACGT", np.uint8)[unit].tobytes()


@cache
def _numbered_unit(number: int) -> bytes:
    return bytes(b"ACGT"[int(digit)] for digit in np.base_repr(number, 4)[1:])


def _usual_unit(unit: bytes) -> tuple[bytes, int]:
    """The spelling that stands for all rotations and both strands, and the strand of this one."""
    forward, backward = (
        min(letters[n:] + letters[:n] for n in range(len(unit)))
        for letters in (unit, reverse_complement(unit))
    )
    lowest = min(forward, backward)
    # With the leading As last, these are the familiar CA, GAA, TAAA and CCCTAA.
    return lowest.lstrip(b"A").ljust(len(unit), b"A"), 1 if forward <= backward else -1
