"""An assembly as gene finding sees it. What that is can be told only from all of its sequences."""

import logging
import tempfile
import weakref
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from marlow.data.annotation import Attributes, Gene
from marlow.data.sequences import Record
from marlow.errors import MarlowError
from marlow.formats.annotation.gff3_output import CONTAMINANT
from marlow.formats.sequence_names import some_names
from marlow.genes.assembly.foreign import Origin, foreign_sequences
from marlow.genes.assembly.headers import Header, read_headers
from marlow.genes.assembly.satellites import without_satellites

#: No genome has this share of repeats, so such a file is just written in lower case.
NEARLY_ALL = 0.95
#: Lower case that comes in shorter runs on average is a polisher's, not a masker's.
SHORTEST_MASK = 10
_IN_MEMORY = 1 << 24
_BLOCK = 1 << 22

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    """What an assembly's sequences are."""

    foreign: dict[str, Origin]
    #: Those that state anything.
    headers: dict[str, Header]

    @staticmethod
    def _of(
        entries: Callable[[], Iterable[tuple[Record, str]]],
    ) -> tuple[dict[str, Origin], dict[str, Header]]:
        headers = read_headers({record.id: description for record, description in entries()})
        foreign = foreign_sequences(lambda: (record for record, _ in entries()), headers)
        for origin in sorted(set(foreign.values())):
            names = some_names([name for name in foreign if foreign[name] == origin])
            log.warning("No nuclear genes are sought or learned on %s: %s", names, origin)
        return foreign, headers

    @property
    def organelles(self) -> dict[str, Origin]:
        """The mitochondria and plastids."""
        return {name: origin for name, origin in self.foreign.items() if origin != "bacterium"}

    @property
    def circles(self) -> list[str]:
        """The sequences that are stated to be circular."""
        return [name for name, header in self.headers.items() if header.circular]

    @property
    def genetic_code(self) -> int | None:
        """That of the nucleus, if headers state it."""
        stated = {x.gcode: name for name, x in self.headers.items() if name not in self.foreign}
        stated.pop(None, None)
        if len(stated) > 1:
            names = some_names(stated.values())
            raise MarlowError(f"the headers of {names} differ in [gcode=]: give --genetic-code")
        return next(iter(stated), None)

    def regions(self) -> dict[str, Attributes]:
        """What GFF3's `region` rows say of whole sequences."""
        tags: dict[str, Attributes] = {
            name: {CONTAMINANT if origin == "bacterium" else "genome": [origin]}
            for name, origin in self.foreign.items()
        }
        return tags | {
            name: {**tags.get(name, {}), "Is_circular": ["true"]} for name in self.circles
        }


@dataclass(frozen=True)
class Assembly(Survey):
    """A genome in memory."""

    #: As in the file.
    sequences: dict[str, bytes]
    #: The same, as `for_gene_finding` gives them.
    searched: dict[str, bytes]

    @classmethod
    def of(cls, entries: Iterable[tuple[Record, str]]) -> "Assembly":
        """From the records and their descriptions."""
        entries = list(entries)
        sequences = dict(record for record, _ in entries)
        foreign, headers = cls._of(lambda: entries)
        masked = _is_soft_masked(sequences.values())
        searched = dict(_searched(record, masked, foreign) for record, _ in entries)
        return cls(foreign, headers, sequences, searched)

    def __iter__(self) -> Iterator[Record]:
        return map(Record._make, self.searched.items())

    def with_sequences(self, sequences: Mapping[str, bytes]) -> "Assembly":
        """With other letters for some of its sequences, such as masked ones."""
        whole = {**self.sequences, **sequences}
        masked = _is_soft_masked(whole.values())
        searched = dict(_searched(Record(*each), masked, self.foreign) for each in whole.items())
        return replace(self, sequences=whole, searched=searched)

    def only_searched(self) -> AbstractContextManager[dict[str, bytes]]:
        """Gives `searched`. Meanwhile `sequences` is the same, so that one genome is held."""
        return _only(self.searched, self.sequences)

    def only_sequences(self) -> AbstractContextManager[dict[str, bytes]]:
        """The reverse of `only_searched`."""
        return _only(self.sequences, self.searched)

    @property
    def nuclear(self) -> dict[str, bytes]:
        """What there is to learn from."""
        return {name: each for name, each in self.searched.items() if name not in self.foreign}

    def flagged(self, genes: Iterable[Gene]) -> list[Gene]:
        """The genes, with those on foreign sequences marked as unfit for training."""
        return [
            replace(gene, flaw="not nuclear") if gene.seqid in self.foreign else gene
            for gene in genes
        ]


@dataclass(frozen=True)
class Streamed(Survey):
    """A genome whose records can be read once."""

    records: Iterator[Record]

    def __iter__(self) -> Iterator[Record]:
        return self.records


def for_gene_finding(entries: Iterable[tuple[Record, str]]) -> Streamed:
    """The records with only repeats in lower case, and satellites and foreign sequences as gaps.

    The entries may come from a pipe, so they wait in a temporary file until all have been seen.
    """
    spool = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115

    def again() -> Iterator[tuple[Record, str]]:
        spool.seek(0)
        while line := spool.readline():
            length, name, description = line[:-1].decode().split(" ", 2)
            yield Record(name, spool.read(int(length))), description

    weakref.finalize(again, spool.close)
    for (name, letters), description in entries:
        spool.write(f"{len(letters)} {name} {description}\n".encode())
        spool.write(letters)
    letters = b""  # Or the last chromosome would be held meanwhile.
    foreign, headers = Survey._of(again)
    masked = _is_soft_masked(record.letters for record, _ in again())
    return Streamed(foreign, headers, _streamed(again, masked, foreign))


def _streamed(
    entries: Callable[[], Iterable[tuple[Record, str]]], masked: bool, foreign: Mapping[str, Origin]
) -> Iterator[Record]:
    yield from (_searched(record, masked, foreign) for record, _ in entries())


def _searched(record: Record, masked: bool, foreign: Mapping[str, Origin]) -> Record:
    name, letters = record
    if name in foreign:
        return Record(name, b"N" * len(letters))
    if not masked and not letters.isupper():
        letters = letters.upper()
    return Record(name, without_satellites(letters))


@contextmanager
def _only(kept: dict[str, bytes], other: dict[str, bytes]) -> Iterator[dict[str, bytes]]:
    """The two differ only in long runs, so their difference packs into next to nothing."""
    differences = {}
    try:
        for name, letters in kept.items():
            if letters is not other[name]:
                differences[name] = zlib.compress(_xor(letters, other[name]), 1)
                other[name] = letters
        yield kept
    finally:
        for name, packed in differences.items():
            other[name] = bytes(_xor(kept[name], zlib.decompress(packed)))


def _xor(one: bytes, other: bytes) -> memoryview:
    return (np.frombuffer(one, np.uint8) ^ np.frombuffer(other, np.uint8)).data


def _is_soft_masked(sequences: Iterable[bytes]) -> bool:
    """Whether lower case marks repeats."""
    lower = known = 0
    mixed = False
    for letters in sequences:
        own = Counter[str]()
        for start in range(0, len(letters), _BLOCK):
            codes = np.frombuffer(letters[start : start + _BLOCK].translate(None, b"Nn"), np.uint8)
            own["known"] += len(codes)
            own["lower"] += int(np.count_nonzero(small := codes >= ord("a")))
            own["runs"] += int(np.count_nonzero(small[1:] > small[:-1]) + small[:1].sum())
        own["lower"] *= own["lower"] >= SHORTEST_MASK * own["runs"]
        lower, known = lower + own["lower"], known + own["known"]
        mixed |= 0 < own["lower"] < NEARLY_ALL * own["known"]
    # With each sequence in one case, much lower case is the trace of files that were joined.
    return 0 < lower < (NEARLY_ALL if mixed else 0.25) * known
