"""Reading genomes from FASTA, and writing FASTA entries.

Biopython's parser is slow to import and holds a chromosome four times over, so this one reads
in blocks and holds it once.
"""

import io
import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from marlow.data.sequences import Record
from marlow.errors import file_error
from marlow.formats.files import LONGEST_LINE, FilePath, read_text
from marlow_kernels.letters import is_plain, unwrapped, wrapped

_BLOCK = 1 << 18
_LINE_WIDTH = 60
_HEADER = re.compile(">(.*)")
_ANNOTATION = re.compile(r"##gff|#!|#gtf|LOCUS |ID   |([^\t\n]*\t){8}")
NUCLEOTIDES = b"ACGTURYSWKMBDHVNX-acgturyswkmbdhvnx"
_WHITESPACE = b" \t\n"
#: Spaces stay, and what is no nucleotide becomes zero.
_AS_DNA = bytes(each * (each in NUCLEOTIDES + _WHITESPACE) for each in range(256)).translate(
    bytes.maketrans(b"Uu\t", b"Tt ")
)


def read_genome(path: FilePath) -> Iterator[Record]:
    """Stream the sequences of a nucleotide FASTA file. An ID is its header's first word."""
    return (record for record, _ in read_entries(path))


def read_entries(path: FilePath, what: str = "the genome") -> Iterator[tuple[Record, str]]:
    """As `read_genome`, with the rest of each header. Messages call the file `what`."""
    with read_text(path) as stream:
        yield from parse_entries(_pieces(stream), path, what)


def parse_entries(
    pieces: Iterable[tuple[str | None, str]], path: FilePath, what: str = "the genome"
) -> Iterator[tuple[Record, str]]:
    """Check and join stretches of sequence, each with the header before it, if any."""
    seen: set[str] = set()
    seqid, description = None, ""
    letters = io.BytesIO()
    line = 1
    for header, text in pieces:
        if header is not None:
            if len(header) >= LONGEST_LINE:
                raise file_error(path, line, f"is longer than {LONGEST_LINE:,} characters")
            if seqid is not None:
                yield Record(seqid, letters.getvalue()), description
                letters = io.BytesIO()
            if not (words := header.split(maxsplit=1)):
                raise file_error(path, line, "this header has no sequence ID")
            if (seqid := words[0]) in seen:
                raise file_error(path, line, f"duplicate sequence ID '{seqid}'")
            seen.add(seqid)
            description = "".join(words[1:])
        joined = unwrapped(lines := text.encode())
        bases = joined if is_plain(joined) else joined.translate(_AS_DNA).replace(b" ", b"")
        if bases and (seqid is None or 0 in bases):
            offset, cause = _diagnose(text, seqid, what)
            raise file_error(path, line + text.count("\n", 0, offset), cause)
        letters.write(bases)
        line += len(lines) - len(joined)
    if seqid is None:
        raise file_error(path, None, "holds no sequences")
    yield Record(seqid, letters.getvalue()), description


def _pieces(stream: TextIO) -> Iterator[tuple[str | None, str]]:
    """Stretches of sequence text, each with the header that comes right before it, if any."""
    while block := stream.read(_BLOCK):
        if block.rfind(">") > block.rfind("\n"):
            block += stream.readline(LONGEST_LINE)
        block = block.replace("\ufeff", "")  # Joined files have such a mark each.
        parts = _HEADER.split(block) if ">" in block else [block]
        yield None, parts[0]
        yield from zip(parts[1::2], parts[2::2], strict=True)


def _diagnose(text: str, seqid: str | None, what: str) -> tuple[int, str]:
    """Where `text` stops being a genome, and why."""
    allowed = _WHITESPACE if seqid is None else _WHITESPACE + NUCLEOTIDES
    offset = len(text) - len(text.lstrip(allowed.decode()))
    letter = text[offset]
    if seqid is None:
        if letter == "@":
            return offset, f"this looks like FASTQ; {what} must be FASTA"
        if _ANNOTATION.match(text, offset):
            return offset, f"this looks like an annotation; {what} must be FASTA"
        return offset, "this is not FASTA: expected a header that starts with '>'"
    cause = f"{letter!r} in sequence '{seqid}' is not a nucleotide"
    if letter in "EFILPQefilpq*":
        cause += f"; this looks like protein FASTA, and {what} must be DNA"
    return offset, cause


def fasta_entry(id: str, letters: str) -> str:
    """A header and its wrapped sequence."""
    return f">{id}\n{wrapped(letters, _LINE_WIDTH)}"


def fasta_blocks(id: str, letters: bytes) -> Iterator[str]:
    """The same a block at a time, as a chromosome's lines would take five times its size."""
    yield fasta_entry(id, "")
    for start in range(0, len(letters), step := _BLOCK - _BLOCK % _LINE_WIDTH):
        yield wrapped(letters[start : start + step].decode(), _LINE_WIDTH)
