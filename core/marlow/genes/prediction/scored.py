"""A genome as one network reads it. Each tile is read once, and kept among the checkpoints."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from importlib.metadata import version
from itertools import chain
from typing import NamedTuple

from marlow.checkpoints import Checkpoints
from marlow.data.searched import FLANK, Searched
from marlow.data.sequences import coded, one_reading
from marlow.genes.lattice.grammar import Grammar
from marlow.genes.lattice.request import Request
from marlow.genes.network import store
from marlow.genes.network.definition import Network
from marlow.genes.network.reading import TILE, Bases, Reading, Tile, Tiling
from marlow.parallel import bundled, ordered_map
from marlow.plugin.base import Learned
from marlow.progress import progress

#: Each update of the checkpoints waits for the disk, while no job is handed out.
_BYTES_AT_ONCE = 8 << 20


class _Whole(NamedTuple):
    """What the network takes for a sequence."""

    seqid: str
    start: int
    end: int


class ScoredGenome:
    """`network` is what a model keeps of one."""

    def __init__(
        self, genome: Searched, network: Learned, grammar: Grammar, kept: Checkpoints
    ) -> None:
        self._genome, self._kept = genome, kept
        self._read = partial(_read, network, grammar)
        self._network = Network(store.parameters_of(network))
        motifs = grammar.genetic_code, grammar.starts, grammar.introns
        self._reader = repr([version("marlow"), store.name_of(network), motifs])
        self._tiling, self._key = cache(self._tiling_of), cache(self._key_of)
        # Requests come in order, so a tile is mostly wanted by several in a row.
        self._unpacked = lru_cache(2)(lambda key: Reading.unpacked(kept[key]))

    def score(self, requests: Sequence[Request], threads: int | None) -> None:
        """Read the tiles that these need, if they have not been read."""
        places = {self._key(*place): place for place in self._places(requests)}
        if not (missing := {key: place for key, place in places.items() if key not in self._kept}):
            return
        tiles = ((key, self._tiling(whole).tile(n)) for key, (whole, n) in missing.items())
        jobs = bundled(tiles, lambda each: len(each[1].bases), TILE)
        with progress("Scoring the genome", len(missing)) as advance:
            read = chain.from_iterable(ordered_map(self._read, jobs, threads, fork=True))
            for done in bundled(read, lambda each: len(each[1]), _BYTES_AT_ONCE):
                self._kept.update(done)
                advance(len(done))

    def reading(self, request: Request) -> Reading:
        """That of a request that has been scored."""
        whole, start, end = self._within(request)
        return self._tiling(whole).reading(
            start, end, lambda n: self._unpacked(self._key(whole, n))
        )

    def drop(self, requests: Iterable[Request]) -> None:
        self._kept.drop(self._key(*place) for place in self._places(requests))

    def _places(self, requests: Iterable[Request]) -> Iterator[tuple[_Whole, int]]:
        for whole, start, end in map(self._within, requests):
            yield from ((whole, number) for number in self._tiling(whole).covering(start, end))

    def _within(self, request: Request) -> tuple[_Whole, int, int]:
        """What is read for it, and where it lies in that."""
        seqid, start, end = request[:3]
        first, last = 0, self._genome.length(seqid)
        if self._genome.piecemeal:
            first, last = max(start - FLANK, 0), min(end + FLANK, last)
        return _Whole(seqid, first, last), start - first, end - first

    def _tiling_of(self, whole: _Whole) -> Tiling:
        return Tiling(whole.end - whole.start, partial(self._bases, whole), self._network)

    def _bases(self, whole: _Whole, start: int, end: int) -> Bases:
        letters = self._genome.stretch(whole.seqid, whole.start + start, whole.start + end)
        return coded(one_reading(letters) if letters.translate(None, b"ACGTNacgtn") else letters)

    def _key_of(self, whole: _Whole, number: int) -> str:
        """By its bases, so that no change to the genome can meet a stale reading."""
        bases, start, end = self._tiling(whole).tile(number)
        return hashlib.sha256(f"{self._reader} {start} {end}".encode() + bases.data).hexdigest()


def _read(
    kept: Learned, grammar: Grammar, tiles: list[tuple[str, Tile]]
) -> list[tuple[str, bytes]]:
    network = Network(store.parameters_of(kept))
    return [(key, tile.read(network, grammar).packed()) for key, tile in tiles]
