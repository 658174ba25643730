"""The search of a genome for families: a sieve, then Infernal or, for long RNAs, nhmmer."""

import gc
import re
import threading
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.searched import Searched, Stretches
from marlow.data.sequences import UNKNOWN, coded
from marlow.parallel import bundled, ordered_map
from marlow.progress import counted
from marlow.rna.homology.copies import Words
from marlow.rna.homology.families import Family
from marlow.rna.homology.hits import LONGEST_INSERT, Hit, Positions, chained, spliced, with_ends
from marlow.rna.homology.sieve import Lanes, Sieve

#: Bases in one job. They are not set by the threads, so neither are the results.
_BATCH = 1_000_000
#: Infernal's filters are stricter for more bases. tRNAs need looser ones, organelles' the loosest.
_SPACE, _TRNA_SPACE, _ORGANELLE_SPACE = 3_000_000_000, 1_000_000_000, 10_000_000
#: The E-value in `_SPACE` that a model without a threshold must reach.
_EXPECTED = 0.01
#: Between stretches that are searched as one sequence.
_SPACER = 100
#: rRNAs are sought so many bases at a time, so that the copies of what is found need no search.
_STEP = 10_000
_COLUMN = re.compile(r"[*<]\[ *(\d+)\][*>]|.")


class _Stretch(NamedTuple):
    seqid: str
    start: int
    end: int


class _Joined:
    """Stretches end to end, as Infernal would seek truncated RNAs at the ends of each."""

    def __init__(self, stretches: list[_Stretch], genome: Mapping[str, bytes]) -> None:
        self.stretches = stretches
        letters = [genome[each.seqid][each.start : each.end] for each in stretches]
        self.offsets = list(accumulate((len(each) + _SPACER for each in letters), initial=0))
        self.codes = coded((b"N" * _SPACER).join(letters))

    def placed(self, hit: Hit) -> Iterator[Hit]:
        """With its share of the score in each stretch: a long RNA may go on in the next contig."""
        parts = list(self.parts(hit.start, hit.end))
        for part, shift in parts:
            score = hit.score * (_length(part) / sum(_length(each) for each, _ in parts))
            own = replace(hit.moved(partial(np.add, shift)), seqid=part.seqid, score=score)
            if len(parts) == 1 or score >= (hit.family.threshold or 0):
                yield from own.between(part.start, part.end)

    def parts(self, start: int, end: int) -> Iterator[tuple[_Stretch, int]]:
        """What lies between two of its positions, and the shift from those to the genome's."""
        for n in range(max(bisect(self.offsets, start) - 1, 0), len(self.stretches)):
            if self.offsets[n] >= end:
                break
            each = self.stretches[n]
            shift = each.start - self.offsets[n]
            left, right = max(each.start, start + shift), min(each.end, end + shift)
            if left < right:
                yield _Stretch(each.seqid, left, right), shift


def _pipeline(of_profiles: bool, space: int, _thread: int) -> Any:
    """Each thread reuses its own: one holds up to 300 MB, which only a collection frees."""
    from pyhmmer.easel import Alphabet
    from pyhmmer.plan7 import LongTargetsPipeline
    from pyinfernal.cm import Pipeline

    if not of_profiles:
        return Pipeline(Alphabet.rna(), space)
    # With the usual filters, a long RNA would spend seconds on weak hits in AT-rich sequence.
    filters: dict[str, Any] = {"F2": 1e-5, "F3": 1e-10} if space == _SPACE else {}
    return LongTargetsPipeline(Alphabet.rna(), **filters)


def search(
    genome: Mapping[str, bytes],
    families: Sequence[Family],
    threads: int | None,
    organelles: bool = False,
    within: Stretches | None = None,
) -> list[Hit]:
    """The hits that reach their family's threshold, and that no better one overlaps."""
    whole = {name: [(0, len(letters))] for name, letters in genome.items() if letters}
    if not (regions := Searched(genome).around(whole if within is None else within)):
        return []
    overlap = max(family.reach for family in families) + LONGEST_INSERT
    stretches = [
        _Stretch(name, start, min(start + _BATCH + overlap, last))
        for name, first, last in regions
        for start in range(first, last, _BATCH)
    ]
    batches = list(bundled(stretches, _length, _BATCH))
    # By the whole genome's share, a region that is richer or poorer in G and C would pass often.
    shares = [_gc_share(batch, genome) for batch in batches]
    usual = median_low(shares)
    # Too little of a tRNA is in its sequence alone for the sieve.
    by_share = {
        share: [
            Sieve(family, usual, share)
            if family.type != "tRNA" or family.name == "tRNA-Sec"
            else None
            for family in families
        ]
        for share in set(shares)
    }
    sieves = by_share[usual]

    def sift(number: int) -> list[list[_Stretch]]:
        whole = _Joined(batch := batches[number], genome)
        lanes = Lanes(whole.codes)
        return [
            [part for span in sieve.windows(lanes) for part, _ in whole.parts(*span)]
            if sieve
            else batch
            for sieve in by_share[shares[number]]
        ]

    passed = ordered_map(sift, range(len(batches)), threads)
    sifted = list(counted("Sifting for RNA genes", passed, len(batches)))
    trna_space = _ORGANELLE_SPACE if organelles else _TRNA_SPACE
    jobs = [
        (family, sieves[n], batch, _SPACE if sieves[n] else trna_space)
        for n, family in enumerate(families)
        for size in [4 * _BATCH if family.type == "rRNA" else _BATCH // 2]
        for batch in bundled((part for each in sifted for part in each[n]), _length, size)
    ]
    jobs.sort(key=lambda job: -job[0].columns)  # The slowest first, so that none ends alone.
    pipelines = cache(_pipeline)
    found = ordered_map(partial(_hits, genome, pipelines), jobs, threads)
    found = counted("Finding RNA genes", found, len(jobs))
    hits = [with_ends(hit, genome[hit.seqid]) for some in found for hit in some]
    del found, pipelines
    gc.collect()  # Or the next search's pipelines would come on top of this one's.
    return _best(hits)


def _gc_share(stretches: list[_Stretch], genome: Mapping[str, bytes]) -> float:
    """To the nearest 2%, so that few sieves serve all."""
    letters = b"".join(genome[each.seqid][each.start : each.end : 7] for each in stretches)
    counts = 100 + np.bincount(coded(letters), minlength=UNKNOWN + 1)
    return round(50 * float(counts[1:3].sum() / counts[:UNKNOWN].sum())) / 50


def _length(stretch: _Stretch) -> int:
    return stretch.end - stretch.start


def _hits(
    genome: Mapping[str, bytes],
    pipelines: Callable[[bool, int, int], Any],
    job: tuple[Family, Sieve | None, list[_Stretch], int],
) -> list[Hit]:
    from pyhmmer.easel import Alphabet, DigitalSequenceBlock, TextSequence

    family, sieve, stretches, space = job
    whole, rna = _Joined(stretches, genome), Alphabet.rna()
    query = family.profile() if family.by_profile else family.model()
    pipeline = pipelines(family.by_profile, space, threading.get_ident())
    if not family.by_profile:
        pipeline.T = family.threshold
    margin = b"" if family.by_profile else b"N" * 2 * family.reach

    def find(codes: NDArray[np.uint8], start: int) -> list[Hit]:
        text = margin + np.frombuffer(b"ACGUN", np.uint8)[codes].tobytes() + margin
        target = TextSequence(name="joined", sequence=text.decode()).digitize(rna)
        pipeline.clear()
        hits = list(_found(family, query, DigitalSequenceBlock(rna, [target]), pipeline))
        if family.by_profile and family.type != "tRNA":
            odds = np.array(query.match_emissions)[1:].clip(1e-6) * 4
            bits = np.pad(np.log2(odds), ((0, 0), (0, 1)))
            hits = [replace(x, seqid=str(bisect(whole.offsets, start + x.start))) for x in hits]
            hits = [spliced(each, codes, bits) for each in chained(hits)]
        return [hit.moved(lambda x: x + start - len(margin)) for hit in hits]

    if sieve and family.type == "rRNA":
        hits = _with_copies(whole.codes, find, sieve)
    else:
        hits = find(whole.codes, 0)
    return [each for hit in hits for each in whole.placed(hit)]


def _with_copies(
    codes: NDArray[np.uint8], find: Callable[[NDArray[np.uint8], int], list[Hit]], sieve: Sieve
) -> list[Hit]:
    """Each hit and its copies are blanked out, and the search goes on in what the sieve leaves."""
    left, words = codes.copy(), cache(lambda: Words(codes))
    hits: list[Hit] = []
    windows = [(0, len(codes))]
    while windows:
        start = windows[0][0]
        done, end = start + _STEP, start + _STEP + sieve.reach + LONGEST_INSERT
        done = done if end < len(codes) else end
        found = [hit for hit in find(left[start:end], start) if hit.start < done]
        count = len(hits) + len(found)
        for hit in sorted(found, key=lambda hit: -hit.score):
            if left[max(hit.start, 0) : hit.end].min() < UNKNOWN:  # Or it is a better one's copy.
                left[max(hit.start, 0) : hit.end] = UNKNOWN
                hits.append(hit)
                for each in words().copies(hit, left) if done < len(codes) else ():
                    left[each.start : each.end] = UNKNOWN
                    hits.append(each)
        windows = sieve.windows(Lanes(left)) if len(hits) > count else windows
        windows = [(max(start, done), end) for start, end in windows if end > done]
    return hits


def _found(family: Family, query: Any, target: Any, pipeline: Any) -> Iterator[Hit]:
    for hit in (pipeline.search_hmm if family.by_profile else pipeline.search_cm)(query, target):
        bar = family.threshold
        if hit.duplicate or (hit.evalue > _EXPECTED if bar is None else hit.score < bar):
            continue
        if family.by_profile:
            rows = hit.best_domain.alignment
            model, columns = rows.hmm_sequence, (rows.hmm_from - 1, rows.hmm_to)
        else:
            rows = hit.alignment
            model, columns = rows.cm_sequence, (rows.cm_from - 1, rows.cm_to)
        first, last = sorted((rows.target_from, rows.target_to))
        aligned = _aligned(model, rows.target_sequence) + np.array([[columns[0]], [first - 1]])
        found = Hit(family, "", ((first - 1, last),), "+", hit.score, columns, aligned)
        is_minus = rows.target_from > rows.target_to
        yield found.moved(partial(np.subtract, first - 1 + last)) if is_minus else found


def _aligned(model: str, genome: str) -> Positions:
    """The columns that have a base, and those bases. Infernal's `*[34]*` stands for so many."""
    columns, bases = (
        np.array(
            [
                int(each[1] or each[0] != gap) * (each[0][0] != unseen)
                for each in _COLUMN.finditer(row)
            ]
        )
        for row, gap, unseen in ((model, ".", "<"), (genome, "-", ""))
    )
    both: Positions = np.cumsum([columns, bases], axis=1) - 1
    return both.compress((columns == 1) & (bases == 1), axis=1)


def _best(hits: list[Hit]) -> list[Hit]:
    """In order, those that share under half of the shorter with any better one."""
    kept: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.start)):
        n = bisect(kept, (hit.seqid, hit.start), key=lambda each: (each.seqid, each.start))
        # No kept one holds another, so only its two neighbours can clash with it.
        near = (each for each in kept[max(n - 1, 0) : n + 1] if each.seqid == hit.seqid)
        if not any(
            2 * (min(hit.end, each.end) - max(hit.start, each.start))
            > min(hit.end - hit.start, each.end - each.start)
            for each in near
        ):
            kept.insert(n, hit)
    return kept
