"""Reading what InterProScan and eggNOG-mapper say of proteins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from marlow.errors import file_error
from marlow.formats.files import FilePath, read_lines
from marlow.formats.rows import (
    cells_of,
    parsed,
    real_number,
    require_columns,
    rows_of,
    whole_number,
)

_MD5 = re.compile(r"[0-9a-fA-F]{32}")
_GO = re.compile(r"GO:\d{7}\b")
_EC = re.compile(r"(?<![\d.])[1-7](?:\.(?:\d+|-)){2}\.(?:n?\d+|-)")
_EGGNOG_HEADER = re.compile(r'(?i)(^|\t)[" ]*seed_(eggnog_)?ortholog[" ]*\t')
#: What versions before 2.1.2 called the columns.
_OLDER_NAMES = {
    "query_name": "query",
    "seed_ortholog_score": "score",
    "predicted_gene_name": "preferred_name",
    "go_terms": "gos",
    "eggnog annot": "description",
    "eggnog free text desc.": "description",
    "best_og_desc": "description",
}
#: Version 3 adds each domain's place to its name, as in `P53_75_260`. `Glyco_trans_1_4` is a name.
_PLACE = re.compile(r"_\d+_\d\d+$")
_NEITHER = "InterProScan's TSV, or eggNOG-mapper's annotations with their #query line"


class Signature(NamedTuple):
    """A match to a member database of InterPro."""

    #: In lower case, as versions spell them differently.
    database: str
    accession: str
    description: str
    residues: int
    #: The InterPro entry that it belongs to, if any.
    entry: str
    entry_description: str


@dataclass
class Described:
    """What one table says of one protein."""

    id: str
    md5: str = ""
    #: In bits, of its alignment to eggNOG's nearest protein.
    score: float = 0
    symbol: str = ""
    description: str = ""
    pfam_names: list[str] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    go_terms: set[str] = field(default_factory=set)
    ec_numbers: set[str] = field(default_factory=set)


def read_function_table(path: FilePath) -> list[Described]:
    """Either program's table, told by its content. InterProScan has a row for each match."""
    names: list[str] = []
    width = 0

    def lines() -> Iterator[str]:
        nonlocal width
        for line in read_lines(path):
            if header := _EGGNOG_HEADER.search(line):
                cells = (cell.lstrip("# ").lower() for cell in cells_of(line))
                names[:] = [_OLDER_NAMES.get(cell, cell) for cell in cells]
            width = line.count("\t") + 1
            yield "" if header else line

    def parse(_: int, columns: list[str]) -> Described:
        """A line's last cells may be empty, but one that lacks them was cut short."""
        return _row(names, columns + [""] * (min(width, len(names)) - len(columns)))

    found: dict[tuple[str, str], Described] = {}
    for row in parsed(rows_of(lines()), path, parse):
        if (known := found.setdefault((row.id, row.md5), row)) is not row:
            known.signatures += row.signatures
            known.go_terms |= row.go_terms
            known.ec_numbers |= row.ec_numbers
    if not found:
        raise file_error(path, None, f"describes no protein; expected {_NEITHER}")
    return list(found.values())


def _row(names: list[str], columns: list[str]) -> Described:
    cells = ["" if cell == "-" else " ".join(cell.split()) for cell in columns]
    if len(cells) > 1 and _MD5.fullmatch(cells[1]):
        return _interproscan_row(cells)
    if not names:
        raise ValueError(f"expected {_NEITHER}")
    if not {"query", "preferred_name"} <= set(names):
        raise ValueError(
            "expected the columns query and Preferred_name; give the file .emapper.annotations"
        )
    return _eggnog_row(names, cells)


def _interproscan_row(cells: list[str]) -> Described:
    """The columns of InterPro's entry, GO terms and pathways are optional."""
    require_columns(cells, 11, "InterProScan's TSV")
    id, md5, _, database, accession, description, start, end = cells[:8]
    entry, entry_description, go_terms, pathways = [*cells[11:], "", "", "", ""][:4]
    residues = whole_number(end) - whole_number(start) + 1
    match = Signature(database.lower(), accession, description, residues, entry, entry_description)
    # Only KEGG's pathways, which newer versions lack, name an enzyme: `KEGG: 00010+4.2.1.11`.
    enzymes = _EC.findall(" ".join(re.findall(r"KEGG: [^|]*", pathways)))
    terms = set(_GO.findall(go_terms))
    return Described(id, md5.lower(), signatures=[match], go_terms=terms, ec_numbers=set(enzymes))


def _eggnog_row(names: list[str], cells: list[str]) -> Described:
    # Older versions leave cells empty, and name too few columns. Newer ones write dashes.
    if "pfams" in names and len(cells) != len(names):
        raise ValueError(f"expected {len(names)} columns, as in the header, found {len(cells)}")
    require_columns(cells, max(names.index("query") + 1, 4), "eggNOG-mapper's annotations")
    row = dict(zip(names, cells, strict=False))
    return Described(
        row["query"],
        row.get("md5", "").lower(),
        real_number(row.get("score", "0")),
        row.get("preferred_name", ""),
        row.get("description", ""),
        [_PLACE.sub("", name) for name in row.get("pfams", "").split(",") if name],
        go_terms=set(_GO.findall(row.get("gos", ""))),
        ec_numbers=set(_EC.findall(row.get("ec", ""))),
    )
