"""A scan's stretches, kept on disk between its two passes."""

import pickle
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from marlow.parallel import bundled
from marlow.rna.scan.conservation import comparisons
from marlow.rna.scan.tiling import Stretch, Tiling

#: Windows scored together, each strand counted.
_BATCH_WINDOWS = 1000


class Batches:
    """Stretches in batches, which can be read again and again, and what they add up to."""

    def __init__(self, stretches: Iterable[Stretch], tiling: Tiling, spool: IO[bytes]) -> None:
        self._spool, self._count = spool, 0
        #: Each strand counted, and those with too few bases too.
        self.windows = 0
        #: A number for each sequence.
        self.sequences: dict[str, int] = {}
        totals = np.zeros(2, np.int64)
        for batch in bundled(stretches, tiling.windows_in, _BATCH_WINDOWS):
            pickle.dump(batch, spool)
            self._count += 1
            for stretch in batch:
                self.windows += tiling.windows_in(stretch)
                self.sequences.setdefault(stretch.sequence, len(self.sequences))
                totals += comparisons(stretch.codes).sum(axis=1)
        #: The share of the informants' bases that differ from the reference's.
        self.divergence = float(totals[1] / (totals[0] + 1))

    def __iter__(self) -> Iterator[list[Stretch]]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._count))
