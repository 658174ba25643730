"""What a FASTA header declares of its sequence, in words or as NCBI's `[modifier=value]`."""

import re
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple, TypeAlias

from marlow.formats.modifiers import Modifiers, stated_code

Organelle: TypeAlias = Literal["mitochondrion", "plastid"]

_NAMES: dict[Organelle, str] = {
    "mitochondrion": r"(chr_?)?(m|mt)|(.*[_.|-])?(chr_?)?(mit|mito|mtdna|mitogenome|mitochondri"
    r"(on|a|al))([_.|-].*)?",
    "plastid": r"chr_?c|(chr_?)?(pt|cp)|(.*[_.|-])?(chr_?)?(pltd|cpdna|plastid|plastome|chloroplast"
    r"|apicoplast)([_.|-].*)?|.*_api_v\d+",
}
_DESCRIPTIONS: dict[Organelle, str] = {
    "mitochondrion": r"\b(mitochondrion|mitogenome|mtdna|kinetoplast|location=mitochondrial"
    r"|mitochondrial[ _](genome|dna|chromosome|contig|scaffold|sequence))\b|^mitochondria?l?$",
    "plastid": r"\b(chloroplast|plastid|apicoplast|plastome|cpdna)"
    r"($|[,;\]]| (complete|genome|dna|chromosome|contig|scaffold|sequence)\b)",
}
_NUCLEUS = ("genomic", "chromosome", "nucleus", "nuclear", "macronuclear")
_DENIAL = re.compile(r"\b(nuclear|numts?|nupts?|insertions?|no|non|not|without|removed|filtered)\b")
#: Where chromosomes are lettered, these are nuclear if the letter before them is there too.
_LETTER_BEFORE = {"m": "l", "c": "b"}
#: NCBI's other codes are those of organelles and prokaryotes.
_NUCLEAR_CODES = (1, 6, 10, 12, 15, 26, 29, 30)


class Header(NamedTuple):
    """Whatever it does not state is None."""

    location: Organelle | Literal["nucleus"] | None = None
    circular: bool | None = None
    #: NCBI's genetic codes of the organism's nucleus, mitochondrion and plastid.
    gcode: int | None = None
    mgcode: int | None = None
    pgcode: int | None = None

    def code_of(self, organelle: str, is_own: bool) -> int | None:
        """If it is that organelle's own header, `gcode` may be meant for the sequence itself."""
        own = self.gcode if is_own and self.gcode not in _NUCLEAR_CODES else None
        return (self.mgcode if organelle == "mitochondrion" else self.pgcode) or own


def read_headers(descriptions: Mapping[str, str]) -> dict[str, Header]:
    """Those that state anything, from what follows each sequence's name."""
    names = {name.lower() for name in descriptions}
    headers = ((name, _header(name, text, names)) for name, text in descriptions.items())
    return {name: header for name, header in headers if header != Header()}


def _header(name: str, description: str, names: Collection[str]) -> Header:
    said = Modifiers.of(name, description)
    values, keys = said.values, Header._fields[2:]
    codes = (stated_code(name, key, values[key]) if key in values else None for key in keys)
    circular = said.circular if "topology" in values else None
    if said.organelle:
        is_plastid = said.organelle not in ("mitochondrion", "kinetoplast")
        return Header("plastid" if is_plastid else "mitochondrion", circular, *codes)
    if values.get("location", "").lower() in _NUCLEUS:
        return Header("nucleus", circular, *codes)
    return Header(_named(name.lower(), description.lower().strip(), names), circular, *codes)


def _named(name: str, description: str, names: Collection[str]) -> Organelle | None:
    is_lettered = name[-1] in _LETTER_BEFORE and name[:-1] + _LETTER_BEFORE[name[-1]] in names
    for organelle, pattern in _NAMES.items():
        if len(name) < 200 and not is_lettered and re.fullmatch(pattern, name):
            return organelle
        if re.search(_DESCRIPTIONS[organelle], description) and not _DENIAL.search(description):
            return organelle
    return None
