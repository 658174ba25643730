"""Where a circular sequence's reading frames match a profile."""

import re
import threading
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyhmmer import easel, plan7

from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import SHORTEST_GAP, base_sets, reverse_complement
from marlow.genes.organelles.families import AMINO, digital

#: In codons, from stop to stop. A shorter frame gives no match, and a longer one is a repeat.
_SHORTEST_FRAME, _LONGEST_FRAME = 20, 50_000
#: So many bases are not the same by chance.
_WORD = 30
#: The bits that a stop codon scores in any column.
STOP_SCORE = -6.0
_GAP = re.compile("X{3,}")
_BACKGROUND = np.array(plan7.Background(AMINO).residue_frequencies)


@dataclass(frozen=True)
class Match:
    """An alignment. Its positions are those of `Circle.strands`."""

    strand: str
    #: Its reading frame's number, and where that begins and ends, without the stop codons.
    frame: int
    opens: int
    closes: int
    bits: float
    #: The profile's columns that have a codon, from zero, and where those codons begin.
    columns: NDArray[np.intp]
    places: NDArray[np.intp]


class _Pipelines(threading.local):
    """Each thread reuses its own. They are part of cycles, so used ones would pile up."""

    def __init__(self) -> None:
        # Membrane proteins are all of biased composition, so that filter would lose them.
        self.quick: Any = plan7.Pipeline(AMINO, bias_filter=False)
        self.thorough: Any = plan7.Pipeline(AMINO, bias_filter=False, F1=1.0, F2=1.0, F3=0.01)


class Circle:
    """A sequence under a genetic code. Each strand is written three times, from 5' to 3'.

    Reading frames begin in the middle copy, so all near one can be read across the origin.
    If it is known not to be `closed`, the outer copies are gaps.
    """

    def __init__(self, letters: bytes, table: int, closed: bool | None = None) -> None:
        self.length, self.table, self.code = len(letters), table, genetic_code(table)
        letters = np.frombuffer(b"NACMGRSVTWYHKDBN", np.uint8)[base_sets(letters)].tobytes()
        bases = letters * 3 if closed is not False else letters.center(3 * self.length, b"N")
        self.strands = {"+": bases, "-": reverse_complement(bases)}
        #: Where a gene may be cut, on each strand: gaps, and the origin unless it is closed.
        self.breaks = {
            strand: [each.span() for each in re.finditer(b"N{%d,}" % SHORTEST_GAP, bases)]
            + [(n * self.length,) * 2 for n in range(4) if not closed or n in (0, 3)]
            for strand, bases in self.strands.items()
        }
        self._pipelines = _Pipelines()
        self._frames: list[tuple[str, int, int]] = []
        self._proteins: list[Any] = []
        for strand, bases in self.strands.items():
            for shift in range(3):
                residues = _GAP.sub(
                    lambda gap: "*" * len(gap[0]), self.code.translate(bases[shift:])
                )
                for found in re.finditer(f"[^*]{{{_SHORTEST_FRAME},}}", residues):
                    opens, closes = shift + 3 * found.start(), shift + 3 * found.end()
                    if self.length <= opens < 2 * self.length and len(found[0]) < _LONGEST_FRAME:
                        self._proteins.append(digital(str(len(self._frames)), found[0]))
                        self._frames.append((strand, opens, closes))
        self._all = easel.DigitalSequenceBlock(AMINO, self._proteins)

    def matches(self, profile: Any, bits: float, frames: Collection[int] = ()) -> list[Match]:
        """Those that score so many bits: quickly in all frames, or thoroughly in some."""
        targets = self._all
        if frames:
            targets = easel.DigitalSequenceBlock(AMINO, [self._proteins[n] for n in sorted(frames)])
        pipeline = self._pipelines.thorough if frames else self._pipelines.quick
        pipeline.clear()
        pipeline.T = pipeline.domT = bits
        hits = pipeline.search_hmm(profile, targets)
        return [
            self._match(int(hit.name), domain)
            for hit in hits
            for domain in hit.domains
            if domain.score >= bits
        ]

    def frames_within(self, strand: str, start: int, end: int) -> list[int]:
        """Those that reach into this stretch, in any copy."""
        return [
            number
            for number, (side, opens, closes) in enumerate(self._frames)
            if side == strand and (closes - start) % self.length < end - start + closes - opens
        ]

    def _match(self, frame: int, domain: Any) -> Match:
        strand, opens, closes = self._frames[frame]
        rows = domain.alignment
        has_column = np.frombuffer(rows.hmm_sequence.encode(), np.uint8) != ord(".")
        has_codon = np.frombuffer(rows.target_sequence.encode(), np.uint8) != ord("-")
        both = has_column & has_codon
        columns = rows.hmm_from - 2 + np.cumsum(has_column)[both]
        places = opens + 3 * (rows.target_from - 2 + np.cumsum(has_codon)[both])
        return Match(strand, frame, opens, closes, domain.score, columns, places)


def repeated_end(letters: bytes) -> int:
    """How many of its last bases are its first again, as assemblers leave a circle; or 0."""
    letters = letters.upper()
    at, first = len(letters) // 3, letters[:_WORD]
    while len(set(first)) > 2 and (at := letters.find(first, at + 1)) > 0:
        # Its words, and not its letters, so that an error in either copy does no harm.
        tail, head = letters[at:], letters[: len(letters) - at + _WORD]
        words = [tail[n : n + _WORD] for n in range(0, len(tail) - _WORD + 1, _WORD)][-50:]
        if 2 * sum(word in head for word in words) > len(words):
            return len(tail)
    return 0


def column_scores(profile: Any, columns: NDArray[np.intp], residues: str) -> NDArray[np.float64]:
    """The bits of each residue in its column. An unknown one, or one past the ends, has none."""
    table = np.zeros((profile.M, 128))
    odds = np.array(profile.match_emissions)[1:] / _BACKGROUND
    table[:, list(AMINO.symbols[:20].encode())] = np.log2(odds)
    table[:, ord("*")] = STOP_SCORE
    scores = table[columns.clip(0, profile.M - 1), np.frombuffer(residues.encode(), np.uint8)]
    return np.where((columns >= 0) & (columns < profile.M), scores, 0.0)
