"""A sample of a genome that may be a stream: stretches of its first sequences."""

from collections.abc import Iterable, Iterator
from itertools import chain

from marlow.data.sequences import Record

_STRETCH, _STEP, _SAMPLE = 150_000, 300_000, 3_600_000


def sampled(records: Iterable[Record]) -> tuple[list[Record], Iterator[Record]]:
    """The sample, and all the records again."""
    records = iter(records)
    sample: list[Record] = []
    seen, room = [], _SAMPLE
    for record in records:
        seen.append(record)
        for stretch in _stretches(record.letters):
            if room > 0 and (known := len(stretch) - stretch.count(b"N")):
                sample.append(Record(str(len(sample)), stretch))
                room -= known
        if room <= 0:
            break
    return sample, chain(seen, records)


def _stretches(letters: bytes) -> Iterator[bytes]:
    """Spread along a long sequence, away from its ends, where genes are few."""
    if len(letters) <= _STEP:
        yield letters
        return
    count = min(len(letters) // _STEP, _SAMPLE // _STRETCH)
    for i in range(count):
        start = (2 * i + 1) * (len(letters) - _STRETCH) // (2 * count)
        yield letters[start : start + _STRETCH]
