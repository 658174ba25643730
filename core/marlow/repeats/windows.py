"""A genome in overlapping windows, for searches that look only nearby."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from marlow.data.sequences import coded
from marlow.parallel import bundled, ordered_map

WINDOW = 2_000_000
Found = TypeVar("Found")


class Window(NamedTuple):
    seqid: str
    codes: NDArray[np.uint8]
    #: Where the codes begin in the sequence.
    offset: int
    #: The part of the codes that belongs to no other window.
    start: int
    end: int


def in_windows(
    search: Callable[[Window], list[Found]],
    genome: Mapping[str, bytes],
    margin: int,
    threads: int | None,
) -> Iterator[Found]:
    """All that `search` finds, in the genome's order. It sees `margin` bases more on each side."""

    def windows() -> Iterator[Window]:
        for seqid, letters in genome.items():
            for start in range(0, len(letters), WINDOW):
                offset, end = max(start - margin, 0), min(start + WINDOW, len(letters))
                codes = coded(letters[offset : end + margin])
                yield Window(seqid, codes, offset, start - offset, end - offset)

    def work(bundle: list[Window]) -> list[Found]:
        return [found for window in bundle for found in search(window)]

    bundles = bundled(windows(), lambda window: len(window.codes), WINDOW)
    for found in ordered_map(work, bundles, threads):
        yield from found
