"""What a submission says of its sample, project and authors. Files of genes keep it as comments."""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from marlow.errors import MarlowError, unknown_name
from marlow.formats.annotation.insdc_words import as_ascii

#: Each key's values, as the databases take them.
Details: TypeAlias = Mapping[str, Sequence[str]]

#: Qualifiers of INSDC's `source` feature. NCBI's modifiers have the same names.
OF_SOURCE = (
    "strain",
    "isolate",
    "cultivar",
    "ecotype",
    "variety",
    "sub_species",
    "breed",
    "sex",
    "mating_type",
    "haplotype",
    "dev_stage",
    "tissue_type",
    "host",
    "isolation_source",
    "geo_loc_name",
    "lat_lon",
    "collection_date",
    "collected_by",
    "specimen_voucher",
    "culture_collection",
    "bio_material",
)
#: What GenBank's DBLINK calls each accession's database.
LINKS = {"bioproject": "BioProject", "biosample": "BioSample", "sra": "Sequence Read Archive"}
#: Those that a FASTA header can state.
OF_HEADER = ("organism", *OF_SOURCE, *LINKS)
_KEYS = (*OF_HEADER, "authors", "consortium", "title")
_SEVERAL = ("sra", "authors")
_LONGEST = 1000
_DAY, _MONTH = r"(0[1-9]|[12]\d|3[01])", "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = rf"(({_DAY}-)?{_MONTH}-\d{{4}}|\d{{4}}(-(0[1-9]|1[0-2])(-{_DAY}(T[\d:]+Z)?)?)?)"
#: The form of a value, and an example of it.
_FORMS = {
    "bioproject": (r"PRJ[DEN][A-Z]\d+", "PRJNA12345"),
    "biosample": (r"SAM[DEN][A-Z]?\d+", "SAMN01234567"),
    "sra": (r"[DES]R[APRSXZ]\d+", "SRR1234567"),
    "lat_lon": (r"\d+(\.\d+)? [NS] \d+(\.\d+)? [EW]", "40.41 N 3.7 W"),
    "collection_date": (rf"{_DATE}(/{_DATE})?|(missing|not |restricted).*", "2020-01-31"),
    "authors": (r"[^,;]+, ?[A-Za-z][^,;]*", "Family, Given"),
}
_COMMENT = "#!marlow-submission "


def checked_details(given: Mapping[str, object]) -> dict[str, list[str]]:
    """From a value, or a list of them, for each key."""
    details = {}
    for key, values in given.items():
        if key not in _KEYS:
            raise MarlowError(unknown_name("submission detail", str(key), _KEYS))
        several = values if isinstance(values, list | tuple) else [values]
        if texts := list(dict.fromkeys(filter(None, (_checked(key, each) for each in several)))):
            details[key] = texts
        if len(texts) > 1 and key not in _SEVERAL:
            raise MarlowError(f"a submission has one {key}, not '{texts[0]}' and '{texts[1]}'")
    return details


def _checked(key: str, value: object) -> str:
    is_date = key == "collection_date" and isinstance(value, datetime.date | int)
    if not (value is None or is_date or isinstance(value, str)):
        # YAML reads the strain 007 as 7.
        raise MarlowError(f"the submission's {key} is text: put it in quotes")
    if len(typed := " ".join(str(value or "").split())) > _LONGEST:
        raise MarlowError(f"the submission's {key} has over {_LONGEST:,} characters")
    if not (text := as_ascii(typed)).isprintable() or text.count("?") > typed.count("?"):
        raise MarlowError(f"the submission's {key} must be in plain Latin letters, not {typed!r}")
    # A bracket would end a header's modifier, and a double quote a qualifier.
    text = text.translate(str.maketrans('[]"', "'''"))
    if text and key in _FORMS and not re.fullmatch(_FORMS[key][0], text):
        raise MarlowError(f"the submission's {key} has the form '{_FORMS[key][1]}', not '{text}'")
    return text


def details_of(entries: Iterable[str]) -> dict[str, list[str]]:
    """From texts of the form KEY=VALUE."""
    given: dict[str, list[str]] = {}
    for entry in entries:
        key, sign, value = entry.partition("=")
        if not sign:
            raise MarlowError(f"a submission detail has the form KEY=VALUE, not '{entry.strip()}'")
        given.setdefault(key.strip(), []).append(value)
    return checked_details(given)


def detail_comments(details: Details) -> list[str]:
    """The lines of GFF3 or GTF that state them."""
    return [f"{_COMMENT}{key}={value}\n" for key in details for value in details[key]]


def stated_details(comments: Iterable[str]) -> dict[str, list[str]]:
    """Those that a file's comments state."""
    return details_of(line.removeprefix(_COMMENT) for line in comments if is_detail(line))


def is_detail(comment: str) -> bool:
    return comment.startswith(_COMMENT)
