"""The search of a genome for families: a sieve, then Infernal or, for long RNAs, nhmmer."""

import gc
import threading
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, groupby
from typing import Any, Literal

import numpy as np

from marlow.data.annotation import Interval
from marlow.data.sequences import UNKNOWN, coded
from marlow.parallel import bundled, ordered_map
from marlow.rna.homology.families import Family
from marlow.rna.homology.sieve import Lanes, Sieve

#: Bases in one job. They are not set by the threads, so neither are the results.
_BATCH = 1_000_000
#: Infernal's filters are stricter for more bases. tRNAs need looser ones, organelles' the loosest.
_SPACE, _TRNA_SPACE, _ORGANELLE_SPACE = 3_000_000_000, 1_000_000_000, 10_000_000
#: The E-value in `_SPACE` that a model without a threshold must reach.
_EXPECTED = 0.01
#: Between stretches that are searched as one sequence.
_SPACER = 100
#: Pieces of a long RNA are joined over so many bases that its profile does not explain.
_LONGEST_INSERT = 3000
#: A long RNA is drawn out to its profile's ends if it stops within so many columns of them.
_FRAYED = 30


@dataclass(frozen=True)
class Hit:
    family: Family
    seqid: str
    start: int
    end: int
    strand: Literal["+", "-"]
    score: float
    #: The columns of the model that it covers.
    columns: Interval
    #: The model's row and the genome's, as Infernal prints them. Empty for a profile's hit.
    rows: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class _Stretch:
    seqid: str
    start: int
    end: int


class _Joined:
    """Stretches end to end, as Infernal would seek truncated RNAs at the ends of each."""

    def __init__(self, stretches: list[_Stretch], genome: Mapping[str, bytes], margin: int) -> None:
        self.stretches = stretches
        letters = [genome[each.seqid][each.start : each.end] for each in stretches]
        self.offsets = list(accumulate((len(each) + _SPACER for each in letters), initial=margin))
        self.codes = coded(b"N" * margin + (b"N" * _SPACER).join(letters) + b"N" * margin)

    def parts(self, start: int, end: int) -> Iterator[_Stretch]:
        """What lies between two of its positions."""
        for n in range(max(bisect(self.offsets, start) - 1, 0), len(self.stretches)):
            if self.offsets[n] >= end:
                break
            each = self.stretches[n]
            shift = each.start - self.offsets[n]
            left, right = max(each.start, start + shift), min(each.end, end + shift)
            if left < right:
                yield _Stretch(each.seqid, left, right)


class _Pipelines(threading.local):
    """Each thread reuses its own.

    One holds up to 300 MB and is part of a cycle, so used ones would pile up between collections.
    """

    def __init__(self) -> None:
        self._of_models, self._of_profiles = cache(_model_pipeline), cache(_profile_pipeline)

    def cleared(self, family: Family, space: int) -> Any:
        if family.by_profile:
            pipeline = self._of_profiles(strict=family.type != "tRNA")
        else:
            pipeline = self._of_models(space)
            pipeline.T = family.threshold
        pipeline.clear()
        return pipeline


def _model_pipeline(space: int) -> Any:
    from pyhmmer.easel import Alphabet
    from pyinfernal.cm import Pipeline

    return Pipeline(Alphabet.rna(), space)


def _profile_pipeline(*, strict: bool) -> Any:
    from pyhmmer.easel import Alphabet
    from pyhmmer.plan7 import LongTargetsPipeline

    # With the usual filters, a long RNA would spend seconds on weak hits in AT-rich sequence.
    filters: dict[str, Any] = {"F2": 1e-5, "F3": 1e-10} if strict else {}
    return LongTargetsPipeline(Alphabet.rna(), **filters)


def search(
    genome: Mapping[str, bytes],
    families: Sequence[Family],
    threads: int | None,
    organelles: bool = False,
) -> list[Hit]:
    """The hits that reach their family's threshold, and that no better one overlaps."""
    if not any(genome.values()):
        return []
    overlap = 2 * max(family.reach for family in families)
    stretches = [
        _Stretch(name, start, min(start + _BATCH + overlap, len(letters)))
        for name, letters in genome.items()
        for start in range(0, len(letters), _BATCH)
    ]
    counts = np.full(UNKNOWN + 1, 100)
    for each in stretches:
        counts += np.bincount(
            coded(genome[each.seqid][each.start : each.end : 7]), None, len(counts)
        )
    gc_share = float(counts[1:3].sum() / counts[:UNKNOWN].sum())
    # Too little of a tRNA is in its sequence alone for the sieve.
    sieves = [
        Sieve(family, gc_share) if family.type != "tRNA" or family.name == "tRNA-Sec" else None
        for family in families
    ]

    def sift(batch: list[_Stretch]) -> list[list[_Stretch]]:
        whole = _Joined(batch, genome, 0)
        lanes = Lanes(whole.codes)
        return [
            [part for span in sieve.windows(lanes) for part in whole.parts(*span)]
            if sieve
            else batch
            for sieve in sieves
        ]

    sifted = list(ordered_map(sift, bundled(stretches, _length, _BATCH), threads))
    trna_space = _ORGANELLE_SPACE if organelles else _TRNA_SPACE
    jobs = [
        (family, batch, _SPACE if sieves[n] else trna_space)
        for n, family in enumerate(families)
        for batch in bundled((part for each in sifted for part in each[n]), _length, _BATCH // 2)
    ]
    hits = _all_hits(jobs, genome, threads)
    gc.collect()  # Or the next search's pipelines would come on top of this one's.
    hits.sort(key=lambda hit: (hit.seqid, hit.start))
    return [hit for _, some in groupby(hits, lambda hit: hit.seqid) for hit in _best(list(some))]


def _length(stretch: _Stretch) -> int:
    return stretch.end - stretch.start


def _all_hits(
    jobs: list[tuple[Family, list[_Stretch], int]], genome: Mapping[str, bytes], threads: int | None
) -> list[Hit]:
    pipelines = _Pipelines()
    found = ordered_map(lambda job: _hits(*job, genome, pipelines), jobs, threads)
    return [hit for some in found for hit in some]


def _hits(
    family: Family,
    stretches: list[_Stretch],
    space: int,
    genome: Mapping[str, bytes],
    pipelines: _Pipelines,
) -> list[Hit]:
    from pyhmmer.easel import Alphabet, DigitalSequenceBlock, TextSequence

    whole = _Joined(stretches, genome, 0 if family.by_profile else 2 * family.reach)
    text = np.frombuffer(b"ACGUN", np.uint8)[whole.codes].tobytes().decode()
    rna = Alphabet.rna()
    target = DigitalSequenceBlock(rna, [TextSequence(name="joined", sequence=text).digitize(rna)])
    hits = []
    find = _by_profile if family.by_profile else _by_model
    for hit in find(family, target, pipelines.cleared(family, space)):
        if parts := list(whole.parts(hit.start, hit.end)):
            part = max(parts, key=_length)
            rows = hit.rows if _length(part) == hit.end - hit.start else ("", "")
            hits.append(replace(hit, seqid=part.seqid, start=part.start, end=part.end, rows=rows))
    if family.by_profile:
        hits = hits if family.type == "tRNA" else _chained(hits)
        return [_drawn_out(hit, len(genome[hit.seqid])) for hit in hits]
    return hits


def _placed(first: int, last: int) -> tuple[str, int, int, Literal["+", "-"]]:
    return "", min(first, last) - 1, max(first, last), "+" if first < last else "-"


def _passes(family: Family, hit: Any) -> bool:
    return bool(
        hit.evalue <= _EXPECTED if family.threshold is None else hit.score >= family.threshold
    )


def _by_model(family: Family, target: Any, pipeline: Any) -> Iterator[Hit]:
    for hit in pipeline.search_cm(family.model(), target):
        if not hit.duplicate and _passes(family, hit):
            each = hit.alignment
            place, columns = (
                _placed(each.target_from, each.target_to),
                (each.cm_from - 1, each.cm_to),
            )
            yield Hit(family, *place, hit.score, columns, (each.cm_sequence, each.target_sequence))


def _by_profile(family: Family, target: Any, pipeline: Any) -> Iterator[Hit]:
    for hit in pipeline.search_hmm(family.profile(), target):
        if not hit.duplicate and _passes(family, hit):
            each = hit.best_domain.alignment
            place = _placed(each.target_from, each.target_to)
            yield Hit(family, *place, hit.score, (each.hmm_from - 1, each.hmm_to))


def _chained(hits: list[Hit]) -> list[Hit]:
    """Pieces that follow each other in both the genome and the profile, made one."""
    chains: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.seqid, hit.strand, hit.start)):
        if chains and ((last := chains[-1]).seqid, last.strand) == (hit.seqid, hit.strand):
            five, three = (last, hit) if hit.strand == "+" else (hit, last)
            skipped = three.columns[0] - five.columns[1]
            if skipped > -_SPACER and hit.start - last.end - skipped < _LONGEST_INSERT:
                columns, score = (five.columns[0], three.columns[1]), last.score + hit.score
                chains[-1] = replace(last, end=max(last.end, hit.end), score=score, columns=columns)
                continue
        chains.append(hit)
    return chains


def _drawn_out(hit: Hit, length: int) -> Hit:
    missing = hit.columns[0], hit.family.columns - hit.columns[1]
    left, right = (n * (n <= _FRAYED) for n in missing[:: 1 if hit.strand == "+" else -1])
    return replace(hit, start=max(hit.start - left, 0), end=min(hit.end + right, length))


def _best(hits: list[Hit]) -> list[Hit]:
    """Of hits in order along one sequence, those that share under half with any better one."""
    kept: dict[int, Hit] = {}
    starts = np.array([hit.start for hit in hits])
    longest = max(hit.end - hit.start for hit in hits)
    for n in sorted(range(len(hits)), key=lambda n: -hits[n].score):
        hit = hits[n]
        near = (
            kept[m]
            for m in range(*starts.searchsorted([hit.start - longest, hit.end]))
            if m in kept
        )
        if not any(
            2 * (min(hit.end, other.end) - max(hit.start, other.start))
            > min(hit.end - hit.start, other.end - other.start)
            for other in near
        ):
            kept[n] = hit
    return [kept[n] for n in sorted(kept)]
