"""Where a sequence has an organelle's genes: exact words of them, extended without gaps.

A profile search would cost as much as gene finding does, and would lose more at each frameshift.
"""

import gzip
import re
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import other_strand
from marlow.evidence.aligning.protein_search import residues
from marlow_kernels.genes import scanning

#: The genes that nuclei do not have. Any other must be nearly the same as a bundled one.
_OWN = re.compile(r"cox[123]|cob|nad[1-6]L?|atp6|ccm[BCF]+|mat.|(ps[ab]|pet|ndh).*|rbcL|ycf[12]")
#: What those need, and the others, in BLOSUM62's half bits.
_ALIKE, _NEARLY_SAME = 90, 200
#: In residues: a word, and how far it is extended each way.
_WORD, _REACH = 6, 32
#: Of the hash table of words: a prime, ten times their number.
_SLOTS = 1_048_573
#: A match crosses a stop codon only if three good residues or more follow.
_STOP = -15
#: Unrelated residues of usual composition score this on average, if none scores under the second.
_BY_CHANCE, _WORST = -0.7, -4


class Markers(NamedTuple):
    #: The windows that have any, and whether the best in each is a plastid's.
    windows: NDArray[np.intp]
    is_plastids: NDArray[np.bool_]
    #: The codons in those of genes that only organelles have, and the stops among them.
    codons: int
    stops: int


def find_markers(bases: NDArray[np.uint8], windows: int) -> Markers:
    """In so many equal windows, on both strands."""
    known, kinds, slots, scores, meanings = _index()
    both = np.pad(np.append(bases, other_strand(bases)), 3 * _REACH, constant_values=4)
    ours = meanings.take(scanning.kmers(both, 3))
    words = _words(ours, 3)
    at = np.flatnonzero(slots[0].take(words % _SLOTS) == words)
    theirs = slots[1].take(words[at] % _SLOTS)
    around = np.arange(-_REACH, _REACH)
    codons = at[:, None] + 3 * around
    left, right = ours[codons], known[theirs[:, None] + around]
    # What they score out of order is owed to their composition alone.
    jumbled = scores[left, right[:, ::-1]].clip(_WORST).mean(axis=1, keepdims=True)
    bias = np.maximum(jumbled - _BY_CHANCE, 0)
    sums = np.cumsum(scores[left, right] - bias, axis=1)
    first, last = sums[:, :_REACH].argmin(axis=1), _REACH + sums[:, _REACH:].argmax(axis=1)
    total = sums[:, _REACH:].max(axis=1) - sums[:, :_REACH].min(axis=1)
    is_plastids, is_own = kinds[theirs].T
    good = np.flatnonzero(total >= np.where(is_own, _ALIKE, _NEARLY_SAME))
    good = good[np.argsort(-total[good], kind="stable")]
    inside = (first[good, None] < around + _REACH) & (around + _REACH <= last[good, None])
    matched = np.unique(codons[good][inside & is_own[good, None]])
    places = np.minimum(at, len(both) - 1 - at)[good] - 3 * _REACH
    stops = int(np.count_nonzero(ours[matched] == residues.STOP))
    marked, best = np.unique(places * windows // len(bases), return_index=True)
    return Markers(marked, is_plastids[good[best]], len(matched), stops)


def _words(codes: NDArray[np.uint8], step: int) -> NDArray[np.int32]:
    """The word that begins at each place, or -2 if it has an unknown residue."""
    words = np.zeros(len(codes) - step * _WORD, np.int32)
    for n in range(_WORD):
        words = 32 * words + codes[n * step :][: len(words)]
    return np.where(codes[: len(words)] == residues.UNKNOWN, -2, words)


def bundled_genes() -> list[tuple[str, str, str, str]]:
    """The organelle, the name, the source and the letters of each protein and rRNA."""
    folder = files("marlow") / "configs" / "organelles"
    packed = (folder / "proteins.faa.gz").read_bytes() + (folder / "rrnas.fa.gz").read_bytes()
    return re.findall(r">(\w+)/(\w+)/(\w+).*\n(.*)", gzip.decompress(packed).decode())


@cache
def _index() -> tuple[Any, ...]:
    code = genetic_code(4)  # It has only the stops that all organelles have.
    proteins, kinds = [], []
    for kind, gene, _, letters in bundled_genes():
        # An rRNA is read as if it were a protein, so that one search finds both.
        protein = code.translate(letters.encode()) if gene == "rRNA" else letters
        proteins.append("X" * _REACH + protein + "X" * _REACH)
        kinds.append((kind == "plastid", bool(_OWN.fullmatch(gene))))
    known = residues.coded_residues("".join(proteins).encode())
    words = _words(known, 1)
    places = np.flatnonzero(words >= 0)
    slots = np.full((2, _SLOTS), -1, np.int32)
    slots[:, words[places] % _SLOTS] = words[places], places
    scores = residues.substitution_scores().copy()
    scores[residues.STOP] = scores[:, residues.STOP] = _STOP
    scores[residues.STOP, residues.STOP] = 0
    meanings = residues.coded_residues(f"{code.amino_acids}X".encode())
    return known, np.repeat(kinds, list(map(len, proteins)), axis=0), slots, scores, meanings
