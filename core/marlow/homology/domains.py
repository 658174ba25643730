"""The domains of proteins."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from marlow.homology.profiles import Profile, ProfileHit, search_profiles

#: Databases that INSDC allows in a cross-reference, by the form of their accessions.
_DATABASES = {"PFAM": r"PF\d{5}", "TIGRFAM": r"TIGR\d{5}", "InterPro": r"IPR\d{6}"}


def find_domains(
    profiles: Iterable[Profile], proteins: Mapping[str, str], threads: int | None = 1
) -> dict[str, list[ProfileHit]]:
    """The domains along each protein that has any.

    Related families hit the same stretch, so a hit goes if it shares over half of the shorter
    with a better one.
    """
    found: dict[str, list[ProfileHit]] = defaultdict(list)
    hits = search_profiles(profiles, proteins, threads=threads)
    for hit in sorted(hits, key=lambda hit: (-hit.domain_score, hit.profile)):
        if hit.domain_score > 0 and not any(_clash(hit, each) for each in found[hit.protein]):
            found[hit.protein].append(hit)
    return {
        name: sorted(found[name], key=lambda hit: hit.start) for name in proteins if found[name]
    }


def cross_references(hits: Iterable[ProfileHit]) -> list[str]:
    """Such as `PFAM:PF00069`, each once. A profile from no known database has none."""
    return references_to(hit.accession for hit in hits)


def references_to(accessions: Iterable[str]) -> list[str]:
    return [
        f"{database}:{accession}"
        for accession in dict.fromkeys(each.partition(".")[0] for each in accessions)
        for database, form in _DATABASES.items()
        if re.fullmatch(form, accession)
    ]


def _clash(one: ProfileHit, other: ProfileHit) -> bool:
    shared = min(one.end, other.end) - max(one.start, other.start)
    return 2 * shared > min(one.end - one.start, other.end - other.start)
