"""Measuring evidence against genes that owe nothing to it, and keeping what agrees with them.

The genes are known ones in training, and confident ones from the genome alone in prediction.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Gene
from marlow.evidence.informants import DELETED
from marlow.evidence.marks import SPLICED, TRANSCRIPT_EXONS, Marks
from marlow.evidence.other_genes import judged_genes
from marlow.evidence.pooling import Source, pooled
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Verdict, Vetting, worth

#: The error rate of the sources that typical weights suit. A noisier one counts by its worth.
TYPICAL_ERRORS = 0.15
#: Gene models err where Marlow does, so they deserve less than their agreement would suggest.
TRUST_IN_MODELS = 0.15
#: A source's strands are ignored if more of its stranded coverage of exons is antisense.
ANTISENSE = 0.25
#: A source that has been tested on few introns is taken to have agreed on this many more.
_BENEFIT_OF_DOUBT = 3
#: A junction that ends this near an intron's end is another account of that intron.
_NEAR = 120
#: Informants are measured on at most this many genes.
_GENES_FOR_INFORMANTS = 500
_WRONG_STRANDS = "its strands are wrong, and were ignored"

log = logging.getLogger(__name__)


def vet(
    evidence: GenomeEvidence,
    genes: Sequence[Gene],
    spread: Mapping[str, float] | None = None,
    *,
    quietly: bool = False,
    doubt: float = 0,
) -> GenomeEvidence:
    """The evidence without the sources that contradict these genes, and with its `vetting`.

    If the genes were taken only from where evidence lies, `spread` is that share, by kind.
    `doubt` is the model's error rate. Without it, other tools' genes get no typical weights.
    """
    parts = _Parts(genes)
    files = _sources(evidence)
    judged = [_judge(source, parts) for source in files if source.kind != "genes"]
    trust, profile = {}, {}
    if others := [source for source in files if source.kind == "genes"]:
        voters, trust["genes"] = judged_genes(others, genes, doubt)
        judged += voters
    if any(v.trust for s, v in judged if s.kind == "transcripts" and not s.predicted):
        remark = "gene models, not transcripts"
        judged = [
            (s, v._replace(trust=0.0, remark=remark) if s.predicted else v) for s, v in judged
        ]
    kept = [source for source, verdict in judged if verdict.trust]
    marks = pooled(kept)
    for kind, (_, introns) in SPLICED.items():
        if own := [verdict for source, verdict in judged if source.kind == kind and verdict.trust]:
            sizes = [each.covered + each.confirmed + 1e-6 for each in own]
            trust[kind] = float(np.average([each.trust for each in own], weights=sizes))
            profile[kind] = parts.confirmed(marks, introns)
    for channel in sorted({channel for each in marks.values() for channel in each}):
        profile[channel] = parts.covered(marks, channel)
    for name in profile.keys() - {introns for _, introns in SPLICED.values()}:
        profile[name] *= (spread or {}).get(name.partition(".")[0], 1)
    verdicts = [verdict for _, verdict in judged]
    for species, share in _aligned(evidence, genes).items():
        profile[f"alignments.{species}"] = share
        verdicts.append(Verdict(f"aligned {species}", share, np.nan, np.nan, 1.0, ""))
    # Of a file with nothing in it, its reader has warned.
    empty = {each.name for each in files} - {each.name for each in files if each.marks}
    for each in () if quietly else verdicts:
        if each.source not in empty:
            _report(each)
    vetting = Vetting(verdicts, trust, profile)
    return replace(evidence, marks=marks, files=tuple(kept), vetting=vetting)


def as_vetted(evidence: GenomeEvidence, vetting: Vetting | None) -> GenomeEvidence:
    """What an earlier `vet` kept of the same evidence. Only that can support a gene."""
    if not vetting:
        return evidence
    kept = tuple(
        _unstranded(source) if verdict.remark == _WRONG_STRANDS else source
        for source, verdict in zip(_sources(evidence), vetting.verdicts, strict=False)
        if verdict.trust
    )
    marks = evidence.marks if kept == evidence.files else pooled(kept)
    return replace(evidence, marks=marks, files=kept, vetting=vetting)


def _sources(evidence: GenomeEvidence) -> list[Source]:
    """In the order of their verdicts."""
    given = (each for each in evidence.files or _by_kind(evidence) if each.kind in evidence.kinds)
    return sorted(given, key=lambda source: source.kind == "genes")


def _by_kind(evidence: GenomeEvidence) -> Iterator[Source]:
    """Marks that came from no file."""
    for kind in sorted(evidence.kinds - {"alignments"}):
        marks = {
            seqid: {name: each for name, each in channels.items() if name.startswith(f"{kind}.")}
            for seqid, channels in evidence.marks.items()
        }
        yield Source(kind, kind, marks)


def _judge(source: Source, parts: "_Parts") -> tuple[Source, Verdict]:
    if source.kind not in SPLICED:  # A track may mean anything; its weights were trained.
        channels = {channel for each in source.marks.values() for channel in each}
        covered = sum(parts.covered(source.marks, channel) for channel in channels)
        return source, Verdict(source.name, covered, np.nan, np.nan, 1.0, "")
    exons, introns = SPLICED[source.kind]
    remark = ""
    if source.kind == "transcripts" and parts.antisense(source.marks) > ANTISENSE:
        source, remark = _unstranded(source), _WRONG_STRANDS
    agreed, contested = parts.contest(source.marks, exons, introns)
    errors = contested / (agreed + contested + _BENEFIT_OF_DOUBT)
    trust = float(np.clip(worth(errors) / worth(TYPICAL_ERRORS), 0, 1))
    if not trust:
        spliced = any(introns in each for each in source.marks.values())
        remark = (
            "it does not fit the genes; was it aligned to another version of the assembly?"
            if spliced
            else "it runs through introns and has no junction; use a spliced aligner"
        )
    elif source.predicted:
        trust, remark = trust * TRUST_IN_MODELS, "gene models, not transcripts"
    covered, confirmed = parts.covered(source.marks, exons), parts.confirmed(source.marks, introns)
    measured = agreed / (agreed + contested) if agreed + contested else np.nan
    return source, Verdict(source.name, covered, confirmed, measured, trust, remark)


def _unstranded(source: Source) -> Source:
    marks = {seqid: dict(channels) for seqid, channels in source.marks.items()}
    for channels in marks.values():
        if runs := channels.get(TRANSCRIPT_EXONS):
            channels[TRANSCRIPT_EXONS] = Marks.of(runs.start, runs.end, 0, runs.value)
    return replace(source, marks=marks)


def _report(verdict: Verdict) -> None:
    source, covered, confirmed, agreement, trust, remark = verdict
    facts = (
        [f"covers {covered:.0%} of the coding bases tried"] if covered or not confirmed > 0 else []
    )
    if not np.isnan(agreement):
        facts.append(
            f"confirms {confirmed:.0%} of the introns ({agreement:.0%} of those it reaches)"
        )
    use = {0.0: "left out", 1.0: "used"}.get(trust, f"used at {trust:.0%} of its full weight")
    level = logging.WARNING if remark else logging.INFO
    log.log(level, "%s: %s; %s%s", source, ", ".join(facts), use, remark and f": {remark}")


_ByChannel = Mapping[str, Mapping[str, Marks]]


class _Parts:
    """The exons and introns of some genes, as rows of start and end by sequence and strand."""

    def __init__(self, genes: Sequence[Gene]) -> None:
        rows: dict[tuple[str, int], tuple[list[tuple[int, int]], list[tuple[int, int]]]] = {}
        for gene in genes:
            exons, introns = rows.setdefault(
                (gene.seqid, 1 if gene.strand == "+" else -1), ([], [])
            )
            exons += gene.main.cds
            introns += [(a[1], b[0]) for a, b in pairwise(gene.main.cds)]
        self._groups: list[tuple[str, int, NDArray[np.intp], NDArray[np.intp]]] = [
            (seqid, sign, _ends(exons), _ends(introns))
            for (seqid, sign), (exons, introns) in rows.items()
        ]
        self._bases = sum(int(np.diff(exons, axis=0).sum()) for _, _, exons, _ in self._groups)
        self._introns = sum(introns.shape[1] for *_, introns in self._groups)

    def covered(self, marks: _ByChannel, channel: str) -> float:
        total = sum(
            _covered(_on(marks, seqid, channel, sign), *exons)
            for seqid, sign, exons, _ in self._groups
        )
        return total / max(self._bases, 1)

    def antisense(self, marks: _ByChannel) -> float:
        bases: Counter[int] = Counter()
        for seqid, sign, exons, _ in self._groups:
            runs = _on(marks, seqid, TRANSCRIPT_EXONS, 0)
            for sense in 1, -1:
                bases[sense] += _covered(runs[runs.strand == sense * sign], *exons, weighted=True)
        return bases[-1] / max(bases.total(), 1)

    def confirmed(self, marks: _ByChannel, channel: str) -> float:
        total = sum(
            int(np.count_nonzero(_matched(_on(marks, seqid, channel, sign), *introns)))
            for seqid, sign, _, introns in self._groups
        )
        return total / max(self._introns, 1)

    def contest(self, marks: _ByChannel, exons: str, introns: str) -> tuple[int, int]:
        """How many introns a source confirms, and of how many it gives only another account."""
        agreed = contested = 0
        for seqid, sign, _, (start, end) in self._groups:
            runs, junctions = _on(marks, seqid, exons, sign), _on(marks, seqid, introns, 0)
            confirmed = _matched(junctions, start, end)
            through = (_depth(runs, start) > 0) & (_depth(runs, start - 1) > 0)
            through |= (_depth(runs, end - 1) > 0) & (_depth(runs, end) > 0)
            # Near junctions are no rivals if they are those of the introns on either side.
            others = junctions[~np.isin(_keys(junctions.start, junctions.end), _keys(start, end))]
            rivals = _any_near(others.start, start) & _any_near(others.end, end)
            agreed += int(confirmed.sum())
            contested += int((~confirmed & (through | rivals)).sum())
        return agreed, contested


def _ends(spans: Sequence[tuple[int, int]]) -> NDArray[np.intp]:
    return np.array(spans, np.intp).reshape(-1, 2).T


def _on(marks: _ByChannel, seqid: str, channel: str, sign: int) -> Marks:
    """Those that are not on the strand opposite to `sign`."""
    found = marks.get(seqid, {}).get(channel) or Marks.of()
    return found[found.strand * sign >= 0]


def _keys(start: NDArray[np.intp], end: NDArray[np.intp]) -> NDArray[np.intp]:
    return (start << 32) + end


def _matched(junctions: Marks, start: NDArray[np.intp], end: NDArray[np.intp]) -> NDArray[np.bool_]:
    return np.isin(_keys(start, end), _keys(junctions.start, junctions.end))


def _any_near(ends: NDArray[np.intp], at: NDArray[np.intp]) -> NDArray[np.bool_]:
    ends = np.sort(ends)
    return np.searchsorted(ends, at + _NEAR) > np.searchsorted(ends, at - _NEAR)


def _depth(marks: Marks, at: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many marks hold each base."""
    return np.searchsorted(marks.start, at, "right") - np.searchsorted(
        np.sort(marks.end), at, "right"
    )


def _covered(
    marks: Marks, start: NDArray[np.intp], end: NDArray[np.intp], *, weighted: bool = False
) -> int:
    """The bases of these stretches under any mark; if `weighted`, each by its depth, up to 10."""
    if not len(marks):
        return 0
    edges, index = np.unique(np.append(marks.start, marks.end), return_inverse=True)
    values = marks.value if weighted else np.ones(len(marks))
    depth = np.bincount(index, np.append(values, -values)).cumsum()[:-1]
    before = np.append(0, np.cumsum(np.diff(edges) * depth.clip(0, 10 if weighted else 1)))
    return round(float((np.interp(end, edges, before) - np.interp(start, edges, before)).sum()))


def _aligned(evidence: GenomeEvidence, genes: Sequence[Gene]) -> dict[str, float]:
    if not evidence.projection or "alignments" not in evidence.kinds:
        return {}
    aligned, total = np.zeros(len(evidence.projection.species)), 1
    for gene in genes[:: 1 + len(genes) // _GENES_FOR_INFORMANTS]:
        start, end = max(gene.main.cds, key=lambda exon: exon[1] - exon[0])
        if rows := evidence.projection.informants(gene.seqid, start, end):
            aligned += (rows.bases < DELETED).sum(axis=1)
            total += end - start
    return dict(zip(evidence.projection.species, (aligned / total).tolist(), strict=True))
