"""A genome as the Python functions take it: a FASTA file, or Biopython's records."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias

from marlow.data.sequences import Record
from marlow.errors import MarlowError
from marlow.formats.fasta import parse_entries, read_entries
from marlow.formats.files import FilePath

if TYPE_CHECKING:
    from Bio.SeqRecord import SeqRecord

GenomeSource: TypeAlias = (
    "FilePath | SeqRecord | Iterable[SeqRecord] | Mapping[str, SeqRecord | bytes]"
)
#: What messages and reports call a genome that is no file.
RECORDS = "the given records"


def path_of(source: object) -> FilePath | None:
    """The file that an argument names, or None for an object."""
    return source if isinstance(source, str | os.PathLike) else None


def genome_entries(genome: GenomeSource) -> Iterator[tuple[Record, str]]:
    """Each sequence and its description. Records are checked as a file is."""
    if (path := path_of(genome)) is not None:
        return read_entries(path)
    if isinstance(genome, Mapping) and all(isinstance(each, bytes) for each in genome.values()):
        return parse_entries(((name, str(each, "ascii")) for name, each in genome.items()), RECORDS)  # type: ignore[arg-type]
    return parse_entries(_as_pieces(genome), RECORDS)


def genome_sequences(genome: GenomeSource) -> dict[str, bytes]:
    return dict(record for record, _ in genome_entries(genome))


def _as_pieces(genome: object) -> Iterator[tuple[str, str]]:
    from Bio.SeqRecord import SeqRecord

    records = genome.values() if isinstance(genome, Mapping) else genome
    for each in (
        [records]
        if isinstance(records, SeqRecord) or not isinstance(records, Iterable)
        else records
    ):
        if not isinstance(each, SeqRecord):
            raise MarlowError(f"a genome is a path or SeqRecords, not {type(each).__name__}")
        if each.seq is None or not each.seq.defined:
            raise MarlowError(f"the record '{each.id}' has no sequence")
        if len((name := each.id or "").split()) != 1:
            raise MarlowError(f"a record's id must be one word, not '{name}'")
        yield f"{name} {' '.join(each.description.removeprefix(name).split())}", str(each.seq)
