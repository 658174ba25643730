"""An assembly as gene finding sees it. What that is can be told only from all of its sequences."""

import logging
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np

from marlow.data.annotation import Attributes, Gene
from marlow.data.searched import Letters, Searched, Stretches
from marlow.data.sequences import Record
from marlow.errors import MarlowError
from marlow.formats.annotation.gff3_output import CONTAMINANT
from marlow.formats.sequence_names import some_names
from marlow.genes.assembly.foreign import Origin, foreign_sequences
from marlow.genes.assembly.headers import Header, read_headers
from marlow.genes.assembly.satellites import satellites

#: No genome has this share of repeats, so such a file is just written in lower case.
NEARLY_ALL = 0.95
#: Lower case that comes in shorter runs on average is a polisher's, not a masker's.
SHORTEST_MASK = 10
#: With each sequence in one case, more lower case than this is the trace of files that were joined.
JOINED = 0.25
#: For speed and memory only.
_IN_MEMORY, _BLOCK = 1 << 24, 1 << 22

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    """What an assembly's sequences are."""

    foreign: dict[str, Origin]
    #: Those that state anything.
    headers: dict[str, Header]
    #: With only repeats in lower case, and satellites and foreign sequences as gaps.
    searched: Searched

    @property
    def nuclear(self) -> Searched:
        """What there is to learn from."""
        return self.searched.only(name for name in self.searched if name not in self.foreign)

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
    #: If it follows a close genome, the only stretches in which genes are sought.
    novel: Stretches | None = None
    #: What follows each name in its header.
    descriptions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, entries: Iterable[tuple[Record, str]]) -> "Assembly":
        """From the records and their descriptions."""
        entries = list(entries)
        sequences = dict(record for record, _ in entries)
        descriptions = {record.id: text for record, text in entries}
        return cls(*_surveyed(sequences, descriptions), sequences, descriptions=descriptions)

    @property
    def lengths(self) -> dict[str, int]:
        return {name: len(letters) for name, letters in self.sequences.items()}

    def with_sequences(self, sequences: Mapping[str, bytes]) -> "Assembly":
        """With other letters for some of its sequences, such as masked ones."""
        whole = {**self.sequences, **sequences}
        return replace(self, sequences=whole, searched=_searched(whole, self.foreign))

    def flagged(self, genes: Iterable[Gene]) -> list[Gene]:
        """The genes, with those on foreign sequences marked as unfit for training."""
        return [
            replace(gene, flaw="not nuclear") if gene.seqid in self.foreign else gene
            for gene in genes
        ]


class _Spooled:
    """A sequence in a temporary file."""

    def __init__(self, spool: IO[bytes], letters: bytes) -> None:
        self._spool, self._offset, self._length = spool, spool.tell(), spool.write(letters)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, stretch: slice) -> bytes:
        start, end, _ = stretch.indices(self._length)
        self._spool.seek(self._offset + start)
        return self._spool.read(max(end - start, 0))


def spooled(entries: Iterable[tuple[Record, str]]) -> Survey:
    """A genome that waits in a temporary file, so that only the part in hand takes memory."""
    spool = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
    sources, descriptions = {}, {}
    for (name, letters), descriptions[name] in entries:
        sources[name] = _Spooled(spool, letters)
    letters = b""  # Or the last chromosome would be held meanwhile.
    weakref.finalize(survey := Survey(*_surveyed(sources, descriptions)), spool.close)
    return survey


def _surveyed(
    sources: Mapping[str, Letters], descriptions: dict[str, str]
) -> tuple[dict[str, Origin], dict[str, Header], Searched]:
    headers = read_headers(descriptions)
    foreign = foreign_sequences(lambda: (Record(n, x[:]) for n, x in sources.items()), headers)
    for origin in sorted(set(foreign.values())):
        names = some_names([name for name in foreign if foreign[name] == origin])
        log.warning("No nuclear genes are sought or learned on %s: %s", names, origin)
    return foreign, headers, _searched(sources, foreign)


def _searched(sources: Mapping[str, Letters], foreign: Mapping[str, Origin]) -> Searched:
    blanks = {
        name: spans
        for name, letters in sources.items()
        if len(spans := np.array([[0, len(letters)]]) if name in foreign else satellites(letters))
    }
    cased = _is_soft_masked(sources.values()) or all(x[:].isupper() for x in sources.values())
    return Searched(sources, cased, blanks=blanks)


def _is_soft_masked(sequences: Iterable[Letters]) -> bool:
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
    return 0 < lower < (NEARLY_ALL if mixed else JOINED) * known
