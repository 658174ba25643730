"""The coding sequences that whole transcripts could have, with what speaks for each."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, islice
from math import log, log1p
from typing import Any

import numpy as np

from marlow.data.annotation import along, length_of, part_of, spans_of
from marlow.data.genetic_code import GeneticCode, bases_along
from marlow.evidence.marks import Chain, Marks

#: In codons. A frame is tried if it is the first, and also the second or half of the longest.
_SHORTEST, _LONG = 30, 100
#: The start codons that are tried in each frame.
_STARTS = 3
#: A stop codon further than this before the last junction makes the cell destroy the transcript.
DECAY = 50
_FRAME = re.compile(rf"M[^*]{{{_SHORTEST},}}(\*|$)")


def open_frames(chains: Iterable[Chain], letters: bytes, code: GeneticCode) -> Marks:
    """Each distinct CDS, with the alignments that hold it and the traits of its best chain."""
    found: dict[object, Chain] = {}
    for each in sorted(chains, key=lambda each: -each.value):
        for strand in [each.strand] if each.strand else [1, -1]:
            for frame in _frames_of(replace(each, strand=strand), letters, code):
                best = found.setdefault(key := (strand, frame.exons), replace(frame, value=0))
                found[key] = replace(best, value=best.value + frame.value)
    return Marks.of_chains(_among_rivals(list(found.values())))


def _frames_of(chain: Chain, letters: bytes, code: GeneticCode) -> Iterator[Chain]:
    path = along(chain.exons, "+" if chain.strand > 0 else "-")
    bases = bases_along(letters, path)
    junctions = list(accumulate(end - start for start, end, _ in path))[:-1]
    frames = [
        (offset, match)
        for offset in range(3)
        for match in _FRAME.finditer(code.translate(bases[offset:]))
    ]
    longest = max((len(match[0]) for _, match in frames), default=0)
    for offset, match in frames:
        if not match[1] or len(match[0]) < min(_LONG, longest / 2):
            continue
        end = offset + 3 * match.end()
        starts = islice(re.finditer("M", match[0][:-_SHORTEST]), _STARTS)
        for rank, skipped in enumerate(each.start() for each in starts):
            start = offset + 3 * (match.start() + skipped)
            cds = tuple(spans_of(part_of(path, start, end)))
            traits = {
                "frame": 1.0,
                "unspliced": float(not junctions),
                "length": log((end - start) / 900),
                "introns": log(len(cds)),
                "shorter": log(longest / len(match[0])),
                "later_start": float(rank > 0),
                "skipped_codons": log1p(skipped / 10),
                "earlier_starts": log1p(bases.count(b"ATG", 0, start)),
                # With no stop codon before it, the alignment may lack the real start.
                "open": float("*" not in match.string[: match.start()]),
                "leader_introns": log1p(bisect_left(junctions, start)),
                "decays": log1p(len(junctions) - bisect_left(junctions, end + DECAY)),
            }
            yield Chain(cds, chain.strand, chain.value, traits=traits)


def _among_rivals(frames: list[Chain]) -> Iterator[Chain]:
    """With traits that compare each to those that it overlaps on its strand."""
    for strand in 1, -1:
        own = sorted((each for each in frames if each.strand == strand), key=lambda each: each.span)
        starts, ends = np.reshape([each.span for each in own], (-1, 2)).T
        lengths = np.array([length_of(each.exons) for each in own])
        values = np.array([each.value for each in own])
        firsts: Any = np.maximum.accumulate(ends).searchsorted(starts, "right")
        for each, length, first, last in zip(
            own, lengths, firsts, starts.searchsorted(ends), strict=True
        ):
            rivals = first + np.flatnonzero(ends[first:last] > each.span[0])
            traits = {
                "once": float(each.value < 2),
                "depth": log1p(min(each.value, 20)),
                "rarer": log(values[rivals].max() / each.value),
                "shorter_than_rivals": log(lengths[rivals].max() / length),
            }
            yield replace(each, traits={**each.traits, **traits})
