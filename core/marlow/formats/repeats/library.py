"""Repeat libraries: FASTA whose headers are `name#Class/Superfamily`."""

import re
from collections.abc import Iterable, Iterator

from marlow.data.repeats import Family
from marlow.errors import file_error
from marlow.formats.annotation.gff3_output import escape
from marlow.formats.fasta import fasta_entry, read_entries
from marlow.formats.files import FilePath, write_text
from marlow.formats.repeats.kinds import kind_by_name, known_kind

#: In bases. The largest transposons have 700,000, so more is a genome given by mistake.
LONGEST_FAMILY = 1_000_000
#: Of all files together. The index takes 8 bytes a base, and has room for under 2^31.
LARGEST_LIBRARY = 500_000_000
_UNKNOWN_BASES = bytes.maketrans(b"X", b"N")
_RESERVED = re.compile(r"[#\s]")


def read_library(*paths: FilePath) -> list[Family]:
    """The families that have any bases. A kind after `#` is kept as it is spelt."""
    families, bases = [], 0
    for path in paths:
        before = bases
        for family in _families(path):
            families.append(family)
            if (bases := bases + len(family.consensus)) > LARGEST_LIBRARY:
                cause = f"takes the library past {LARGEST_LIBRARY:,} bases; give your clade's part"
                raise file_error(path, None, cause)
        if bases == before:
            raise file_error(path, None, "holds no bases")
    return families


def _families(path: FilePath) -> Iterator[Family]:
    for (header, letters), description in read_entries(path, "a repeat library"):
        name, _, kind = header.partition("#")
        if not name:
            raise file_error(path, None, f"the header '{header}' has no name before its '#'")
        if len(letters) > LONGEST_FAMILY:
            cause = f"'{name}' is longer than {LONGEST_FAMILY:,} bases; is this a genome?"
            raise file_error(path, None, cause)
        if consensus := letters.upper().translate(_UNKNOWN_BASES, b"-"):
            yield Family(name, kind or _described(name, description), consensus)


def _described(name: str, description: str) -> str:
    """Repbase has the superfamily between two tabs, and some files have a space before `#`."""
    if stated := re.match(r"#(\S+)", description):
        return stated[1]
    return known_kind(description.partition("\t")[0].strip()) or kind_by_name(name)


def write_library(families: Iterable[Family], path: FilePath) -> None:
    """Those that have a consensus, as RepeatMasker's `-lib` takes them."""
    with write_text(path) as stream:
        for name, kind, consensus in (each for each in families if each.consensus):
            header = f"{escape(name, _RESERVED)}#{escape(kind, _RESERVED)}"
            stream.write(fasta_entry(header, consensus.decode()))
