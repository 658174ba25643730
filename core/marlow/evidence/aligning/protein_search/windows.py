"""The genome in windows: both strands of several stretches, end to end, and translated."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Interval
from marlow.data.genetic_code import GeneticCode
from marlow.data.sequences import coded, reverse_complement
from marlow.evidence.aligning.protein_search.residues import STOP, UNKNOWN, coded_residues
from marlow.parallel import bundled

#: A window has up to twice this many bases. Its index takes 16 bytes for each.
_BASES = 16_000_000
#: What a stretch of a long sequence sees of its neighbours, so that it has its genes whole.
_MARGIN = 500_000
_SPACER = b"N" * 6


class Stretch(NamedTuple):
    seqid: str
    span: Interval
    #: It answers for the chains that begin here.
    core: Interval


def stretches_by_window(genome: Mapping[str, bytes]) -> Iterator[list[Stretch]]:
    stretches = (
        Stretch(
            seqid,
            (max(start - _MARGIN, 0), min(start + _BASES + _MARGIN, len(letters))),
            (start, start + _BASES),
        )
        for seqid, letters in genome.items()
        for start in range(0, len(letters), _BASES)
    )
    return bundled(stretches, lambda each: each.span[1] - each.span[0], _BASES)


class Window:
    """Piece 2k is stretch k, and piece 2k + 1 its other strand."""

    def __init__(
        self, stretches: Sequence[Stretch], genome: Mapping[str, bytes], code: GeneticCode
    ) -> None:
        self.stretches = stretches
        pieces = []
        for seqid, (start, end), _ in stretches:
            pieces += [letters := genome[seqid][start:end], reverse_complement(letters)]
        self.bases = np.minimum(coded(_SPACER.join([b"", *pieces, b""])), 4)
        #: Where the spacer before each piece begins, and the one after the last.
        self.borders = np.cumsum([0, *(len(_SPACER) + len(p) for p in pieces)], dtype=np.int32)
        self.code = coded_residues(code.amino_acids.encode())
        residues = np.full((5, 5, 5), UNKNOWN, np.uint8)
        residues[:4, :4, :4] = self.code.reshape(4, 4, 4)
        codons = 25 * self.bases[:-2] + 5 * self.bases[1:-1] + self.bases[2:]
        table = residues.tobytes().ljust(256)
        #: The residue of the codon at each base.
        self.text = np.frombuffer(bytearray(codons).translate(table), np.uint8)
        # Stops keep hits within their pieces.
        self.text[self.borders[:, None] + np.arange(1, 4)] = STOP

    def piece_at(self, at: int) -> int:
        return int(self.borders.searchsorted(np.int32(at), "right")) - 1

    def bounds(self, piece: int) -> Interval:
        return int(self.borders[piece]) + len(_SPACER), int(self.borders[piece + 1])

    def on_genome(self, piece: int, span: Interval) -> Interval:
        left, right = self.stretches[piece // 2].span
        origin, _ = self.bounds(piece)
        start, end = span[0] - origin, span[1] - origin
        return (right - end, right - start) if piece % 2 else (left + start, left + end)
