"""The sample of a genome by which its genetic code, its expert and its errors are found."""

import zlib
from collections.abc import Iterator, Mapping

from marlow.data.searched import Searched
from marlow.genes.lattice.request import Request
from marlow.genes.network.definition import GRID
from marlow.genes.network.reading import TILE
from marlow.parallel import bundled

_SAMPLE = 3_600_000
#: Shorter stretches hold few whole genes, so they are taken last.
SHORT = 10_000


def laps(sequences: Mapping[str, bytes], room: int = _SAMPLE) -> Iterator[list[Request]]:
    """About a tile's bases at a time, from all over, up to `room`. A stretch costs one tile."""
    genome = Searched.of(sequences)
    stretches = [
        Request(seqid, start, min(start + TILE - GRID, genome.length(seqid)))
        for seqid in genome
        for start in range(0, genome.length(seqid), TILE)
    ]

    def rank(each: Request) -> tuple[bool, bool, int]:
        """Neither the names of the sequences nor their order has a say."""
        middle = (each.start + each.end) // 2
        letters = genome.stretch(each.seqid, middle, middle + 100).upper()
        return each.bases < SHORT, letters.count(b"N") > 50, zlib.crc32(letters)

    def known(each: Request) -> int:
        return each.bases - genome.stretch(*each[:3]).count(b"N")

    for lap in bundled(filter(known, sorted(stretches, key=rank)), known, TILE * 3 // 4):
        yield lap
        if (room := room - sum(map(known, lap))) <= 0:
            return
