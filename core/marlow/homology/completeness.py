"""Which of a lineage's markers some proteins have, by the rules of BUSCO's protein mode."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import IntEnum
from itertools import groupby
from typing import Literal, NamedTuple

from marlow.data.annotation import joined, length_of
from marlow.homology.lineages import Lineage, Marker
from marlow.homology.profiles import ProfileHit, search_profiles

#: hmmsearch's default, which BUSCO leaves as it is.
_EVALUE = 10
#: A further copy must score this share of the best one.
_SHARE_OF_BEST = 0.85
_SHARE_OF_PROFILE = 0.8


class MarkerResult(NamedTuple):
    marker: str
    status: Literal["Complete", "Duplicated", "Fragmented", "Missing"]
    proteins: list[str]
    description: str


class _Fit(IntEnum):
    """From the best to the worst."""

    WHOLE = 0
    LONG = 1
    FRAGMENT = 2


class _Match(NamedTuple):
    marker: str
    protein: str
    score: float
    fit: _Fit


def find_markers(
    lineage: Lineage, proteins: Mapping[str, str], threads: int | None = 1
) -> list[MarkerResult]:
    """A result for every marker. Give one protein for each gene, or isoforms count as copies."""
    hits = search_profiles(
        lineage.profiles(), proteins, threads=threads, evalue=_EVALUE, own_cutoffs=False
    )
    copies = _assigned(_matches(hits, lineage.markers, proteins))
    results = []
    for name, marker in lineage.markers.items():
        found = copies.get(name, [])
        names = [each.protein for each in found if each.score >= _SHARE_OF_BEST * found[0].score]
        if not found:
            results.append(MarkerResult(name, "Missing", [], marker.description))
        elif found[0].fit == _Fit.FRAGMENT:
            results.append(MarkerResult(name, "Fragmented", names[:1], marker.description))
        elif len(names) > 1:
            results.append(MarkerResult(name, "Duplicated", names, marker.description))
        else:
            results.append(MarkerResult(name, "Complete", names, marker.description))
    return results


def _matches(
    hits: Iterable[ProfileHit], markers: Mapping[str, Marker], proteins: Mapping[str, str]
) -> list[_Match]:
    matches = []
    for (name, protein), group in groupby(hits, lambda hit: (hit.profile, hit.protein)):
        parts = list(group)
        # BUSCO reads scores from HMMER's table, which has one decimal.
        if (score := round(parts[0].score, 1)) >= markers[name].cutoff:
            spans = joined((each.profile_start, each.profile_end) for each in parts)
            matched = length_of(spans)
            fit = _fit(markers[name], matched, parts[0].profile_length, len(proteins[protein]))
            matches.append(_Match(name, protein, score, fit))
    return matches


def _fit(marker: Marker, matched: int, profile_length: int, protein_length: int) -> _Fit:
    size, least, most = matched, _SHARE_OF_PROFILE * profile_length, float("inf")
    match marker.lengths:
        case (_, deviation, mean):
            least, most = mean - 2 * (deviation or 1), mean + 2 * (deviation or 1)
        case (median, deviation):
            size, most = protein_length, 1.5 * median
            least = min(least, 0.9 * median, median - min(25, 2 * deviation))
    return _Fit.FRAGMENT if size < least else _Fit.LONG if size > most else _Fit.WHOLE


def _assigned(matches: list[_Match]) -> dict[str, list[_Match]]:
    """Each marker's proteins, best first. A protein serves one marker, and a better fit wins."""
    copies: dict[str, list[_Match]] = defaultdict(list)
    settled: set[str] = set()
    taken: set[str] = set()
    for fit in _Fit:
        rivals = [
            each
            for each in matches
            if each.fit == fit and each.marker not in settled and each.protein not in taken
        ]
        settled.update(each.marker for each in rivals)
        for each in sorted(rivals, key=lambda each: (-each.score, each.marker)):
            if each.protein not in taken:
                taken.add(each.protein)
                copies[each.marker].append(each)
    return copies
