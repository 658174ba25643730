"""Fitting other programs' tables to a run's proteins, and naming the proteins by them."""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from marlow.errors import file_error
from marlow.evidence.aligning.protein_search.residues import coded_residues, substitution_scores
from marlow.formats.files import FilePath
from marlow.formats.function_tables import Described, Signature
from marlow.homology.domains import references_to
from marlow.homology.products import as_symbol, cleaned, family_of, product_of_domain

#: Databases whose signatures are of whole proteins, and the share of one that a match must cover.
_OF_FAMILIES, _WHOLE = {"hamap", "ncbifam", "tigrfam", "pirsf", "panther", "sfld"}, 0.8
_OF_DOMAINS = {"smart", "prositeprofiles", "prosite profiles", "cdd"}
_PART = re.compile(r"(?i)\b(domains?|repeats?|motif|fold|site|termin(al|us))\b")
_BELONGS = re.compile(r"Belongs to the ([^.]*?) (super)?family")
#: eggNOG's descriptions are mostly sentences or processes. A name has no verb and ends as one.
_IS_NAME = re.compile(
    r"(?i)(?!.*\b(of|in|to|with|the|an?|that|is|and|by|for|binds)\b)(\S+ ){0,6}"
    r"(\S+ase|protein|factor|subunit|transporter|receptor|channel|family)"
)
_IS_DOMAIN = re.compile(r"(\S+ ){1,5}(domain|repeats?|motif)")
#: BLAST scores a protein against itself at 0.385 bits for each point of BLOSUM62, and 5 more.
#: These allow for other programs' statistics.
_BITS_PER_POINT, _SPARE_BITS = 0.45, 10
_LISTED = 5

log = logging.getLogger("marlow")


class Function(NamedTuple):
    """What the tables say of one protein, in the words of an annotation."""

    family: str
    #: The name that its best domain gives.
    by_domain: str
    symbol: str
    go_terms: list[str]
    ec_numbers: list[str]
    references: list[str]


def fitted(
    path: FilePath,
    table: Sequence[Described],
    proteins: Mapping[str, str],
    earlier: Mapping[str, str],
) -> tuple[dict[str, Described], list[str]]:
    """The rows by the IDs of the proteins that they are of, and the IDs of the other rows.

    Genes are numbered along the genome, so in another run an ID may be another gene's. An MD5
    settles it. Without one, a sign of that refuses the whole table: `earlier` has the proteins
    that the IDs last stood for.
    """
    by_md5 = defaultdict(list)
    for id, letters in proteins.items():
        by_md5[hashlib.md5(letters.encode(), usedforsecurity=False).hexdigest()].append(id)
    found: dict[str, Described] = {}
    left_out, changed = [], []
    for row in table:
        ids = by_md5.get(row.md5, []) if row.md5 else [row.id] * (row.id in proteins)
        found |= dict.fromkeys(ids, row)
        if not ids:
            left_out.append(row.id)
        elif not row.md5:
            letters = proteins[row.id]
            if earlier.get(row.id, letters) != letters or row.score > _best_score(letters):
                changed.append(row.id)
    advice = "make the table from the proteins.faa of this run without it"
    if changed:
        cause = f"is of other proteins than this run has as {_some(changed)}; {advice}"
        raise file_error(path, None, f"{cause}, or with eggNOG-mapper's --md5")
    if 2 * len(left_out) > len(table):
        cause = f"most of its proteins are not this run's: {_some(left_out)}; {advice}"
        raise file_error(path, None, cause)
    if left_out:
        log.warning("%s: left out, as they are not this run's proteins: %s", path, _some(left_out))
    return found, left_out


def function_of(rows: Sequence[Described], length: int) -> Function:
    """From the rows of all tables for a protein. Curated signatures name it before free text."""
    matches = sorted((x for row in rows for x in row.signatures), key=lambda x: (-x.residues, x))
    families = [_family_of_match(each, length) for each in matches]
    families += [_family_of_text(row.description) for row in rows]
    domains = [product_of_domain("", x.description) for x in matches if x.database == "pfam"]
    domains += [
        product_of_domain("", x.entry_description) for x in matches if x.database in _OF_DOMAINS
    ]
    texts = (row.description for row in rows)
    domains += [product_of_domain("", x) for x in texts if _IS_DOMAIN.fullmatch(x)]
    domains += [product_of_domain(name, "") for row in rows for name in row.pfam_names]
    symbols = [as_symbol(row.symbol) for row in rows]
    family, by_domain, symbol = (next(filter(None, x), "") for x in (families, domains, symbols))
    return Function(
        family,
        by_domain,
        symbol,
        sorted({term for row in rows for term in row.go_terms}),
        sorted({number for row in rows for number in row.ec_numbers}),
        sorted(references_to(name for x in matches for name in (x.accession, x.entry))),
    )


def _family_of_match(match: Signature, length: int) -> str:
    is_whole = match.database in _OF_FAMILIES and match.residues >= _WHOLE * length
    if not is_whole or _PART.search(match.entry_description):
        return ""
    return family_of(cleaned(match.entry_description.partition(", ")[0]))


def _family_of_text(description: str) -> str:
    description = description[:1000]
    if belongs := _BELONGS.search(description):
        return family_of(cleaned(belongs[1]))
    name = description.removesuffix(" activity")
    return family_of(cleaned(name)) if _IS_NAME.fullmatch(name) else ""


def _best_score(letters: str) -> float:
    """More than any alignment of this protein can score, in bits."""
    points = substitution_scores().diagonal().clip(0)[coded_residues(letters.encode())].sum()
    return _BITS_PER_POINT * int(points) + _SPARE_BITS


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else ""
    return ", ".join(id[:80] for id in ids[:_LISTED]) + more
