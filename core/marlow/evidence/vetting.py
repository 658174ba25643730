"""Measuring evidence against genes that owe nothing to it, and keeping what agrees with them.

The genes are known ones in training, and confident ones from the genome alone in prediction.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from marlow.data.annotation import Gene
from marlow.evidence.assembly_errors import indel_rate, polishing_advice
from marlow.evidence.informants import DELETED
from marlow.evidence.marks import SPLICED, TRANSCRIPT_EXONS, WHOLE, Marks
from marlow.evidence.other_genes import judged_genes, voting
from marlow.evidence.parts import Parts
from marlow.evidence.pooling import Source, pooled
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import SILENT, Verdict, Vetting, for_introns, silence_worth, worth

#: The error rate of the sources that typical weights suit. A noisier one counts by its worth.
TYPICAL_ERRORS = 0.15
#: Informants tell only by their changes. Typical weights suit so many for each base, or more.
TYPICAL_CHANGES = 0.1
#: Gene models err where Marlow does, so they deserve less than their agreement would suggest.
TRUST_IN_MODELS = 0.15
#: A source's strands are ignored if more of its stranded coverage of exons is antisense.
ANTISENSE = 0.25
#: A source that has been tested on few introns is taken to have agreed on this many more.
_BENEFIT_OF_DOUBT = 3
#: For speed, informants are measured on at most this many genes.
_GENES_FOR_INFORMANTS = 500
_MODELS = "gene models, not transcripts"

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
    exons, introns = Parts(genes, "cds"), Parts(genes, "introns")
    files = _sources(evidence)
    verdicts = [_judge(source, exons, introns) for source in files if source.kind != "genes"]
    trust, profile = {}, {}
    if others := [source for source in files if source.kind == "genes"]:
        voters, trust["genes"] = judged_genes(others, genes, doubt)
        verdicts += voters
    judged = list(zip(files, verdicts, strict=True))
    if any(v.trust for s, v in judged if s.kind == "transcripts" and not s.predicted):
        verdicts = [v._replace(trust=0.0, remark=_MODELS) if s.predicted else v for s, v in judged]
        judged = list(zip(files, verdicts, strict=True))
    marks = pooled(kept := _kept(files, verdicts))
    for kind, (_, junctions) in SPLICED.items():
        if own := [verdict for source, verdict in judged if source.kind == kind and verdict.trust]:
            sizes = [each.covered + each.confirmed + 1e-6 for each in own]
            trust[kind] = float(np.average([each.trust for each in own], weights=sizes))
            profile[kind] = introns.confirmed(marks, junctions)
    for channel in sorted({channel for each in marks.values() for channel in each} - {*WHOLE}):
        profile[channel] = exons.covered(marks, channel)
    for name in profile.keys() - {junctions for _, junctions in SPLICED.values()}:
        profile[name] *= (spread or {}).get(name.partition(".")[0], 1)
    for kind in sorted(SPLICED.keys() & trust.keys()):
        trust[f"{kind}.introns"] = for_introns(introns.bases / max(introns.count, 1))
        for name, reached in zip(SILENT, (SPLICED[kind][0], kind), strict=True):
            trust[f"{kind}.{name}"] = silence_worth(profile.get(reached, 0))
    if (aligned := _aligned(evidence, genes)) and evidence.projection:
        changes = sum(1 - each for each in evidence.projection.identities.values())
        trust["alignments"] = min(changes / TYPICAL_CHANGES, 1)
        trust["alignments.introns"] = for_introns(introns.bases / max(introns.count, 1))
        trust[f"alignments.{SILENT[0]}"] = silence_worth(max(aligned.values()))
    for species, share in aligned.items():
        profile[f"alignments.{species}"] = share
        verdicts.append(Verdict(f"aligned {species}", share, np.nan, np.nan, 1.0, ""))
    # Of a file with nothing in it, its reader has warned.
    empty = {each.name for each in files} - {each.name for each in files if each.marks}
    for each in () if quietly else verdicts:
        if each.source not in empty:
            _report(each)
    vetting = Vetting(verdicts, trust, profile, indel_rate(marks))
    if vetting.indel_rate and not quietly:
        log.warning("%s %s", *polishing_advice(vetting.indel_rate))
    return replace(evidence, marks=marks, files=kept, vetting=vetting)


def as_vetted(evidence: GenomeEvidence, vetting: Vetting | None) -> GenomeEvidence:
    """What an earlier `vet` kept of the same evidence. Only that can support a gene."""
    if not vetting:
        return evidence
    kept = _kept(_sources(evidence), vetting.verdicts)
    # Pooling deep libraries is slow, so only the kinds that have changed are pooled again.
    changed = {source.kind for source in evidence.files if source not in kept}
    marks = pooled(source for source in kept if source.kind in changed)
    for seqid, channels in evidence.marks.items():
        if same := {name: x for name, x in channels.items() if name.split(".")[0] not in changed}:
            marks[seqid] = same | marks.get(seqid, {})
    return replace(evidence, marks=marks, files=kept, vetting=vetting)


def _kept(sources: Sequence[Source], verdicts: Sequence[Verdict]) -> tuple[Source, ...]:
    """Those that are trusted, as their verdicts have them used."""
    return tuple(
        voting(source, verdict)
        if source.kind == "genes"
        else _stranded(source, verdict.is_stranded)
        for source, verdict in zip(sources, verdicts, strict=False)
        if verdict.trust
    )


def _sources(evidence: GenomeEvidence) -> list[Source]:
    """In the order of their verdicts."""
    given = (each for each in evidence.files if each.kind in evidence.kinds)
    return sorted(given, key=lambda source: source.kind == "genes")


def _judge(source: Source, exons: Parts, introns: Parts) -> Verdict:
    channels = {channel for each in source.marks.values() for channel in each}
    if source.kind not in SPLICED:  # A track may mean anything; its weights were trained.
        covered = sum(exons.covered(source.marks, channel) for channel in channels)
        return Verdict(source.name, covered, np.nan, np.nan, 1.0, "")
    is_stranded = exons.antisense(source.marks, TRANSCRIPT_EXONS) <= ANTISENSE
    remark = "" if is_stranded else "its strands are wrong, and were ignored"
    source, (runs, junctions) = _stranded(source, is_stranded), SPLICED[source.kind]
    agreed, contested = introns.contest(source.marks, runs, junctions)
    errors = contested / (agreed + contested + _BENEFIT_OF_DOUBT)
    trust = float(np.clip(worth(errors) / worth(TYPICAL_ERRORS), 0, 1))
    if not trust:
        remark = (
            "it does not fit the genes; was it aligned to another version of the assembly?"
            if junctions in channels
            else "it runs through introns and has no junction; use a spliced aligner"
        )
    elif source.predicted:
        trust, remark = trust * TRUST_IN_MODELS, _MODELS
    shares = exons.covered(source.marks, runs), introns.confirmed(source.marks, junctions)
    measured = agreed / (agreed + contested) if agreed + contested else np.nan
    return Verdict(source.name, *shares, measured, trust, remark, bool(is_stranded))


def _stranded(source: Source, is_stranded: bool) -> Source:
    """As it is, or else with its coverage on neither strand."""
    if is_stranded:
        return source
    marks = {seqid: dict(channels) for seqid, channels in source.marks.items()}
    for channels in marks.values():
        if runs := channels.get(TRANSCRIPT_EXONS):
            channels[TRANSCRIPT_EXONS] = Marks.of(runs.start, runs.end, 0, runs.value)
    return replace(source, marks=marks)


def _report(verdict: Verdict) -> None:
    source, covered, confirmed, agreement, trust, remark, *_ = verdict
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
