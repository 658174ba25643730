"""The reference of a flat file, from a submission's authors."""

import re
from typing import Any

from marlow.formats.annotation.details import Details


def references(details: Details, layout: str) -> list[Any]:
    """Biopython's. It is unpublished, as the databases themselves add who submitted it and when."""
    from Bio.SeqFeature import Reference

    if not details.keys() & {"authors", "consortium"}:
        return []
    reference, is_embl = Reference(), layout == "embl"
    names = [_cited(name, " " if is_embl else ",") for name in details.get("authors", ())]
    if not is_embl and len(names) > 1:
        names[-2:] = [" and ".join(names[-2:])]
    reference.authors = ", ".join(names)
    reference.consrtm = "".join(details.get("consortium", ()))
    reference.title = "".join(details.get("title", ())) or f"Genome of {details['organism'][0]}"
    reference.journal = "Unpublished" + "." * is_embl
    return [reference]


def _cited(name: str, between: str) -> str:
    """The family name, and the initials: `J.-P.` for `Jean-Paul`, and `J.R.` for `JR`."""
    family, _, given = name.partition(",")
    given = re.sub(r"\b[A-Z]{2,3}\b", lambda initials: " ".join(initials[0]), given)
    initials = (f"{dash}{letter.upper()}." for dash, letter in re.findall(r"(-?)(\w)[\w']*", given))
    return f"{family.strip()}{between}{''.join(initials)}"
