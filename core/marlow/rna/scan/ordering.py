"""The blocks of some alignments to one reference, in its order and with a column for each base."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from marlow.data.sequences import other_strand
from marlow.errors import file_error
from marlow.formats.alignment.axt import TARGET
from marlow.formats.files import FilePath
from marlow.rna.alignment.blocks import Source
from marlow.rna.alignment.encoding import GAP_CODE, Codes, encode
from marlow.rna.scan.results import ScanCounts
from marlow.rna.scan.scratch import scratch_database
from marlow.rna.scan.selection import Selection

# Through an index, so that the letters are not copied again to be sorted.
_ORDER = "sequence, start, stop DESC, depth DESC"


class Piece(NamedTuple):
    """A block on the reference's forward strand, less the columns where that has a gap."""

    sequence: str
    start: int
    end: int
    path: FilePath
    line: int
    #: A name for each row but the first. No two files share one.
    informants: list[str]
    codes: Codes


class _Reference(NamedTuple):
    """The names that a file's reference is seen to have."""

    source: Source
    species: set[str]
    sequences: set[str]


def ordered_pieces(
    sources: Sequence[Source], counts: ScanCounts, known: Collection[str], within: Selection
) -> Iterator[Piece]:
    """Of blocks that start together, the longest comes first, and then the one with most rows."""
    with scratch_database() as database:
        database.execute(
            "CREATE TABLE blocks (sequence, start, stop, depth, file, line, informants, codes)"
        )
        references = [_Reference(source, set(), set()) for source in sources]
        for number, reference in enumerate(references):
            records = _records(number, reference, counts, known, within)
            database.executemany("INSERT INTO blocks VALUES (?,?,?,?,?,?,?,?)", records)
        if not of_one_genome(sources):
            _require_one_reference(references)
            _require_one_naming(references)
        database.execute(f"CREATE INDEX places ON blocks ({_ORDER})")
        for sequence, start, end, depth, file, line, informants, letters in database.execute(
            f"SELECT * FROM blocks ORDER BY {_ORDER}, rowid"
        ):
            codes = np.frombuffer(letters, np.uint8).reshape(depth, -1)
            yield Piece(
                sequence, start, end, sources[file].path, line, json.loads(informants), codes
            )


def of_one_genome(sources: Sequence[Source]) -> bool:
    """Files whose blocks are compared with the genome need not be compared with each other."""
    return all(source.fits for source in sources)


def _records(
    file: int, reference: _Reference, counts: ScanCounts, known: Collection[str], within: Selection
) -> Iterator[tuple[object, ...]]:
    for block, sequence, start, end in reference.source.placed(known):
        if not sequence:
            counts.blocks_without_reference += 1
            continue
        reference.species.add(block.rows[0].name.removesuffix(sequence).removesuffix("."))
        reference.sequences.add(sequence)
        if not within.holds(sequence, start, end):
            continue
        codes, (own, *others) = encode(block), block.rows
        codes = codes[:, codes[0] != GAP_CODE]
        if own.strand == "-":
            codes = other_strand(codes)
        # A pairwise file whose names hold no species has one informant, whatever it is called.
        bare = len(others) == 1 and own.name == sequence
        names, copies = [], Counter[str]()
        for row in others:
            species = "" if bare else row.species
            names.append(f"{file} {copies[species]} {species}")
            copies[species] += 1
        yield sequence, start, end, len(codes), file, block.line, json.dumps(names), codes.tobytes()


def _require_one_reference(references: Sequence[_Reference]) -> None:
    """A file that starts with another species would be scanned as further chromosomes.

    One assembly may go by two names, but then its sequences' names show it.
    """
    guessed = [
        each for each in references if not each.source.reference and each.species - {"", TARGET}
    ]
    sequences: dict[str, set[str]] = defaultdict(set)
    for each in guessed:
        sequences[min(each.species)] |= each.sequences
    for each in guessed:
        first, own = min(guessed[0].species), min(each.species)
        if sequences[own].isdisjoint(sequences[first]):
            cause = (
                f"its first row is of {own}, and that of {guessed[0].source.path} is of {first}; "
                "all files must align one assembly, which --reference names"
            )
            raise file_error(each.source.path, None, cause)


def _require_one_naming(references: Sequence[_Reference]) -> None:
    """`chr1` in one file and `1` in another would be scanned apart, and each locus found twice."""
    earlier: dict[str, tuple[str, FilePath]] = {}
    for source, _, sequences in references:
        own = {name.lower().removeprefix("chr"): (name, source.path) for name in sorted(sequences)}
        for key in sorted(own.keys() & earlier.keys()):
            if (other := earlier[key])[0] not in sequences:
                cause = f"'{own[key][0]}' is called '{other[0]}' in {other[1]}; give it one name"
                raise file_error(source.path, None, cause)
        earlier |= own
