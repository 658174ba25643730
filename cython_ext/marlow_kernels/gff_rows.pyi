import re
from collections.abc import Callable, Container, Iterable

#: GTF has no escapes. These are the ones that Marlow writes, and any other `%` is only text.
GTF_ESCAPE: re.Pattern[str]

class GffRow:
    """A line. Names and values are decoded, and GFF2's bare ninth column is the tag `group`."""

    line: int
    #: With its line end.
    text: str
    seqid: str
    source: str
    type: str
    #: Zero-based and half-open.
    start: int
    end: int
    span: tuple[int, int]
    score: str
    strand: str
    phase: int
    is_gff3: bool
    #: The last text of each tag, and its every value.
    tags: dict[str, str]
    attributes: dict[str, list[str]]
    id: str
    #: Those of `Parent`; or the `transcript_id` of a row that has no `ID` either.
    parents: tuple[str, ...]
    #: The `gene_id` of a row without a `Parent`. NCBI's GTF gives many genes one `transcript_id`.
    scope: str

class Parser:
    def __init__(self, type_name: Callable[[str], str]) -> None: ...
    def row(self, text: bytes, line: int) -> GffRow:
        """Of nine columns between tabs, whose positions are digits."""

    def rows(self, text: bytes, line: int) -> list[GffRow] | None:
        """After so many lines, and before any FASTA.

        None unless all have nine bare columns and a proper span.
        """

def attributes_in(line: str) -> tuple[dict[str, list[str]], bool]:
    """The `attributes` and `is_gff3` of a line, whose other columns are not read."""

def cuts(text: bytes) -> list[tuple[int, int]]:
    """The bytes and the lines before each sequence but the first, if each has its rows together."""

def orphans_in(rows: list[GffRow]) -> list[GffRow]: ...
def by_type(rows: list[GffRow]) -> dict[str, list[GffRow]]: ...
def by_parent(rows: list[GffRow]) -> dict[tuple[str, str, str], dict[str, list[GffRow]]]:
    """By sequence, parent and scope, and then by type."""

class Tags:
    def __init__(self, *names: str) -> None: ...
    def of(self, rows: list[GffRow]) -> dict[str, list[str]]:
        """The different texts that these rows have for each of the tags, if any."""

def strands_of(*groups: list[GffRow]) -> set[str]: ...
def in_order(rows: list[GffRow]) -> tuple[list[GffRow], list[tuple[int, int]], list[int]]:
    """One for each span, in ascending order; their spans; and their phases."""

def spans_on(
    rows: list[GffRow], strand: str, types: Container[str] | None = None
) -> list[tuple[int, int]]:
    """The different spans, in ascending order, on this strand or on any if it is empty."""

def spans_by_type(
    kinds: dict[str, list[GffRow]], types: Iterable[str], strand: str
) -> list[list[tuple[int, int]]]:
    """`spans_on`, for each of the types."""

def texts_of(rows: list[GffRow]) -> tuple[str, ...]: ...
def dealt(
    rows: list[GffRow],
    parts: set[str],
    owners: dict[tuple[str, str], list[int]],
    count: int,
    choose: Callable[[GffRow, list[int] | None], int],
) -> list[list[GffRow]]:
    """The rows of each of so many genes, and last those of none.

    `owners` has the genes of each sequence and name. A row goes by its ID, unless its type is
    among `parts`, or else by its first parent or its scope. If that gives no gene or several,
    `choose` says which.
    """
