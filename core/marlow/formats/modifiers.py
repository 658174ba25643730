"""NCBI's `[key=value]` in a FASTA header."""

import re
from typing import NamedTuple

from marlow.data.genetic_code import genetic_code
from marlow.errors import MarlowError, shortened

#: As INSDC names them.
ORGANELLE = re.compile(r"mitochondrion|plastid|\w+plast|cyanelle")
_MODIFIER = re.compile(r'\[\s*([\w-]+)\s*=\s*+"?([^]["]*+)"?\s*\]')
_SYNONYMS = {"org": "organism", "country": "geo_loc_name"}
_PLASTID_CODE = 11


class Modifiers(NamedTuple):
    #: By their keys, in lower case.
    values: dict[str, str]
    circular: bool
    organelle: str
    #: The genetic code of this sequence's genes, if that is stated or follows.
    code: int | None

    @classmethod
    def of(cls, name: str, title: str) -> "Modifiers":
        """`title` follows the sequence's name in its header."""
        values = {key.lower(): value.rstrip() for key, value in _MODIFIER.findall(title)}
        place = (values.get("location") or values.get("organelle", "")).lower().split(":")[-1]
        place = place if ORGANELLE.fullmatch(place) else ""
        key = {"": "gcode", "mitochondrion": "mgcode", "kinetoplast": "mgcode"}.get(place, "pgcode")
        code = stated_code(name, key, values[key]) if key in values else None
        code = code or (_PLASTID_CODE if key == "pgcode" else None)
        return cls(values, values.get("topology", "").lower() == "circular", place, code)


def usual_name(key: str) -> str:
    """One name for all the spellings of a modifier."""
    return _SYNONYMS.get(key := key.lower().replace("-", "_"), key)


def stated_code(name: str, key: str, value: str) -> int:
    """The value of a modifier such as `gcode`."""
    try:
        genetic_code(int(value))
    except (ValueError, MarlowError) as error:
        cause = error if isinstance(error, MarlowError) else "a genetic code is a number"
        said = shortened(f"[{key}={value}]")
        raise MarlowError(f"the header of '{name}' says {said}: {cause}") from None
    return int(value)
