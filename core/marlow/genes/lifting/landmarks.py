"""A short cut between close genomes: words that each has once say where most genes are."""

from collections.abc import Mapping

import numpy as np

from marlow.data.annotation import length_of
from marlow.data.searched import Stretches
from marlow.data.stretches import Footprint
from marlow.genes.lifting.alignment import Alignment
from marlow.genes.lifting.locus import Locus
from marlow.genes.lifting.seeds import Anchors, Query
from marlow.genes.matching.genome_words import NO_WORD, WIDTH, single_words

#: A gene needs a landmark for so many bases. With fewer, it is repeated or much changed.
_SPARSEST = 64


class Landmarks:
    """They are not trusted in `novel` stretches, where a gene may have further copies."""

    def __init__(
        self, source: Mapping[str, bytes], genome: Mapping[str, bytes], novel: Stretches
    ) -> None:
        self._genome, self._names = genome, list(genome)
        self._novel = Footprint.of(novel)
        self._numbers = {name: n for n, name in enumerate(source)}
        (words, ours), (others, theirs) = single_words(source), single_words(genome)
        rows = others.searchsorted(words)
        [both] = np.nonzero(np.append(others, NO_WORD)[rows] == words)
        both = both[ours[both].argsort()]
        ours, theirs = ours[both], theirs[rows[both]]
        self._source, self._target = ours >> 1, theirs >> 1
        self._is_turned = (ours ^ theirs) % 2 == 1

    def alignment(self, query: Query, letters: bytes) -> Alignment | None:
        """If the landmarks of its locus, and the next on each side, are in line."""
        locus, offset = query.locus, self._numbers[query.locus.seqid] << 32
        first, last = self._source.searchsorted([offset + locus.start, offset + locus.end])
        if (last - first) * _SPARSEST < length_of(query.parts):
            return None
        own = slice(max(first - 1, 0), last + 1)
        at, target, is_turned = self._source[own] - offset, self._target[own], self._is_turned[own]
        step, number = -1 if is_turned[0] else 1, int(target[0] >> 32)
        moves = step * (target[1:] - target[:-1])
        if (
            moves.min(initial=1) <= 0
            or target[-1] >> 32 != number
            or (is_turned != is_turned[0]).any()
        ):
            return None
        seqid, target = self._names[number], target - (number << 32)
        length, is_reverse = len(self._genome[seqid]), (locus.strand == "-") != (step < 0)
        # From here on, places count along the gene's own strand in each genome.
        if locus.strand == "-":
            at, target = (locus.end - WIDTH - at)[::-1], target[::-1]
        else:
            at = at - locus.start
        target = length - WIDTH - target if is_reverse else target
        anchors, diagonals = Anchors(seqid, "-" if is_reverse else "+", at, target), target - at
        if at[0] <= 0 and at[-1] >= len(letters) and (diagonals == diagonals[0]).all():
            start = int(length - diagonals[0] - len(letters) if is_reverse else diagonals[0])
            there = Locus(seqid, anchors.strand, start, start + len(letters))
            theirs = there.letters(self._genome)
            if b"N" in theirs:
                return None
            found = Alignment(locus, there, letters, theirs, np.arange(len(letters)))
        elif len(inside := np.flatnonzero((at >= 0) & (at < len(letters)))):
            anchors = anchors._replace(query=at[inside], target=target[inside])
            found = Alignment.of(query, letters, anchors, self._genome)
        else:
            return None
        return None if self._novel.touch(seqid, found.target[2:]) else found
