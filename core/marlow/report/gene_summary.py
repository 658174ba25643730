"""What can be said about predicted genes without a reference."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from marlow.data.annotation import Gene, Transcript
from marlow.data.genetic_code import coding_sequence
from marlow.data.sequences import UNKNOWN, coded
from marlow.evaluation.evaluator import Chart, Evaluation, Table
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.support import SUPPORTING, gene_support
from marlow.evidence.verdicts import Verdict

_MOST_EXONS, _MOST_SEQUENCES = 10, 40
#: Bases shown of each end of an intron.
_INTRON_END = 6
_BLOCK = 1 << 18


def summarise(
    genes: Sequence[Gene],
    genome: Mapping[str, bytes],
    evidence: GenomeEvidence,
    foreign: Mapping[str, str] | None = None,
) -> dict[str, Evaluation]:
    """The report's sections, by title. One with nothing to tell is left out."""
    bases = {name: _composition(letters) for name, letters in genome.items()}
    sections = {"Counts": _counts(genes, bases.values())}
    if genes:
        sections["Lengths"] = _lengths(genes)
        if any(gene.main.introns for gene in genes):
            sections["Splice motifs"] = _splice_motifs(genes, genome)
        if scored := [gene for gene in genes if gene.main.exon_probabilities]:
            sections["Confidence"] = _confidence(scored)
        if evidence.kinds:
            sections["Evidence support"] = _support(genes, evidence)
    sections["Sequences"] = _by_sequence(genes, bases, foreign or {})
    return sections


class _Bases(NamedTuple):
    every: int
    known: int
    gc: int
    lower_case: int


def _composition(letters: bytes) -> _Bases:
    known = gc = lower = 0
    for start in range(0, len(letters), _BLOCK):
        codes = coded(block := letters[start : start + _BLOCK])
        known += int(np.count_nonzero(is_known := codes < UNKNOWN))
        gc += int(np.count_nonzero((codes == 1) | (codes == 2)))
        lower += int(np.count_nonzero(is_known & (np.frombuffer(block, np.uint8) >= ord("a"))))
    return _Bases(len(letters), known, gc, lower)


def _by_sequence(
    genes: Sequence[Gene], genome: Mapping[str, _Bases], foreign: Mapping[str, str]
) -> Evaluation:
    """The longest sequences, and those that are not nuclear."""
    by_length = sorted(genome, key=lambda name: -genome[name].every)
    shown = by_length[:_MOST_SEQUENCES]
    shown += [name for name in by_length[_MOST_SEQUENCES:] if name in foreign][:_MOST_SEQUENCES]
    own = defaultdict(list)
    for gene in genes:
        own[gene.seqid].append(gene)
    rows: list[list[str | int | float]] = []
    for name in shown:
        (length, known, gc, _), some = genome[name], own[name]
        coding = _percent(sum(map(_coding_bases, some)), length)
        single = _percent(sum(not gene.main.introns for gene in some), len(some))
        kind = foreign.get(name, "nuclear")
        rows.append([name, kind, length, _percent(gc, known), len(some), coding, single])
    columns = ["Sequence", "Kind", "Bases", "GC (%)", "Genes", "Coding (%)", "One exon (%)"]
    rest = len(genome) - len(shown)
    summary = f"{rest:,} shorter sequences are not listed." if rest else ""
    return Evaluation({}, [Table("By sequence", columns, rows)], summary=summary)


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else math.nan


def _coding_bases(gene: Gene) -> int:
    return gene.main.coding_bases


def _counts(genes: Sequence[Gene], genome: Collection[_Bases]) -> Evaluation:
    bases, known, gc, lower_case = map(sum, zip(*genome, strict=True))
    transcripts = [gene.main for gene in genes]
    introns = sum(len(each.introns) for each in transcripts)
    groups: dict[str, list[tuple[str, str, float]]] = {
        "Genome": [
            ("sequences", "Sequences", len(genome)),
            ("bases", "Bases", bases),
            ("gc", "GC (%)", _percent(gc, known)),
            ("unknown", "Unknown (%)", _percent(bases - known, bases)),
            ("lower_case", "Lower case (%)", _percent(lower_case, known)),
            ("coding", "Coding (%)", _percent(sum(map(_coding_bases, genes)), bases)),
        ],
        "Genes": [
            ("genes", "Genes", len(genes)),
            ("partial", "Partial genes", sum(t.partial5 or t.partial3 for t in transcripts)),
            ("single_exon", "Genes of one exon", sum(not t.introns for t in transcripts)),
            *_whole_transcripts(genes),
            ("genes_per_mb", "Genes per Mb", 1e6 * len(genes) / bases),
            ("introns", "Introns", introns),
            ("introns_per_gene", "Introns per gene", introns / len(genes) if genes else math.nan),
        ],
    }
    return Evaluation(
        {key: value for rows in groups.values() for key, _, value in rows},
        [Table(name, ["Measure", "Value"], [r[1:] for r in rows]) for name, rows in groups.items()],
    )


def _whole_transcripts(genes: Sequence[Gene]) -> list[tuple[str, str, float]]:
    """Only transcripts give these, so without any they are left out."""
    utrs = [gene.main.utrs(gene.strand) for gene in genes]
    rows: list[tuple[str, str, float]] = [
        ("further_isoforms", "Further isoforms", sum(len(g.transcripts) - 1 for g in genes)),
        ("with_utr5", "Genes with a 5' UTR", sum(bool(five) for five, _ in utrs)),
        ("with_utr3", "Genes with a 3' UTR", sum(bool(three) for _, three in utrs)),
    ]
    return [row for row in rows if row[2]]


def _lengths(genes: Sequence[Gene]) -> Evaluation:
    kinds = {
        "CDS": [_coding_bases(gene) for gene in genes],
        "Exon": [end - start for gene in genes for start, end in gene.main.coding_exons],
        "Intron": [end - start for gene in genes for start, end in gene.main.introns],
    }
    kinds = {name: lengths for name, lengths in kinds.items() if lengths}
    medians = {name: round(float(np.median(lengths))) for name, lengths in kinds.items()}
    rows: list[list[str | int | float]] = [
        [name, min(lengths), medians[name], round(float(np.mean(lengths))), max(lengths)]
        for name, lengths in kinds.items()
    ]
    exons = np.minimum([len(gene.main.coding_exons) for gene in genes], _MOST_EXONS)
    labels = [*map(str, range(1, _MOST_EXONS)), f"{_MOST_EXONS}+"]
    by_exons = {"Genes": np.bincount(exons, minlength=_MOST_EXONS + 1)[1:].tolist()}
    return Evaluation(
        {f"median_{name.lower()}": median for name, median in medians.items()},
        [Table("Bases", ["Part", "Shortest", "Median", "Mean", "Longest"], rows)],
        [
            *(_histogram(name, lengths) for name, lengths in kinds.items()),
            Chart("Exons per gene", labels, by_exons, "exons", "genes"),
        ],
        "The charts of lengths leave out the longest 2%.",
    )


def _histogram(name: str, lengths: Sequence[int]) -> Chart:
    top = int(np.quantile(lengths, 0.98, method="higher"))
    width = top // 40 + 1  # Whole bases, or bins would hold unequal numbers of lengths.
    counts = np.bincount([length // width for length in lengths if length <= top])
    middles = (np.arange(len(counts)) + 0.5) * width
    return Chart(f"{name} lengths", middles.tolist(), {name: counts.tolist()}, "bases", "count")


def _splice_motifs(genes: Sequence[Gene], genome: Mapping[str, bytes]) -> Evaluation:
    donors, acceptors = [], []
    for gene in genes:
        for start, end in gene.main.introns:
            ends = Transcript("", ((start, start + _INTRON_END), (end - _INTRON_END, end)))
            bases = coding_sequence(genome[gene.seqid], gene.strand, ends).decode()
            donors.append(bases[:_INTRON_END])
            acceptors.append(bases[-_INTRON_END:])

    def table(title: str, words: Counter[str]) -> Table:
        rows: list[list[str | int | float]] = [
            [word, count, _percent(count, len(donors))] for word, count in words.most_common(6)
        ]
        return Table(title, ["Bases", "Introns", "%"], rows)

    motifs = Counter(f"{d[:2]}-{a[-2:]}" for d, a in zip(donors, acceptors, strict=True))
    return Evaluation(
        dict(motifs.most_common()),
        [
            table("Motifs", motifs),
            table("Commonest donors", Counter(donors)),
            table("Commonest acceptors", Counter(each[-3:] for each in acceptors)),
        ],
        summary="In the nucleus, a motif that the grammar lacks occurs only with evidence.",
    )


def _confidence(genes: Sequence[Gene]) -> Evaluation:
    levels = {
        "gene": [gene.main.probability or 0 for gene in genes],
        "exon": [each for gene in genes for each in gene.main.exon_probabilities],
    }
    metrics: dict[str, float] = {}
    rows: list[list[str | int | float]] = []
    charts = []
    for level, values in levels.items():
        mean = float(np.mean(values))
        high, low = sum(p >= 0.9 for p in values), sum(p < 0.5 for p in values)
        metrics |= {f"{level}_mean": mean, f"{level}s_from_0.9": high, f"{level}s_under_0.5": low}
        rows.append([f"{level.title()}s", mean, high, len(values) - high - low, low])
        counts, edges = np.histogram(values, 20, (0, 1))
        middles, series = (edges[1:] - 0.025).round(3).tolist(), {level: counts.tolist()}
        charts.append(Chart(f"{level.title()}s", middles, series, "probability", "count"))
    return Evaluation(
        metrics,
        [Table("Probabilities", ["Level", "Mean", "0.9 or more", "0.5 to 0.9", "Under 0.5"], rows)],
        charts,
        "The model's probability that a whole gene, or an exon, is exactly right: the score column "
        "of genes.gff3.",
    )


def _support(genes: Sequence[Gene], evidence: GenomeEvidence) -> Evaluation:
    tracks = sorted(evidence.sources("tracks"))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for gene in genes:
        for source, covered, introns in gene_support(gene, evidence, tracks):
            half = 2 * covered >= _coding_bases(gene)
            counts[source].update(genes=int(half), bases=covered, introns=introns)
    totals = {
        "genes": len(genes),
        "bases": sum(map(_coding_bases, genes)),
        "introns": sum(len(gene.main.introns) for gene in genes),
    }
    shares = {
        source: {
            level: _percent(
                found[level], total if level != "introns" or source in SUPPORTING else 0
            )
            for level, total in totals.items()
        }
        for source, found in counts.items()
    }
    columns = ["Source", "Genes half covered or more", "Coding bases covered", "Introns matched"]
    rows: list[list[str | int | float]] = [[name, *each.values()] for name, each in shares.items()]
    metrics = {f"{name}_{level}": each[level] for name, each in shares.items() for level in each}
    tables = [Table("Support (%)", columns, rows)]
    if evidence.vetting:
        tables.append(_usable(evidence.vetting.verdicts))
    summary = "Agreement with evidence that the model used is no independent test."
    return Evaluation(metrics, tables, summary=summary)


def _usable(verdicts: Sequence[Verdict]) -> Table:
    shares = ["Coding bases covered", "Introns confirmed", "Of introns reached", "Weight given"]
    rows: list[list[str | int | float]] = [
        [each.source, *(100.0 * share for share in each[1:5]), each.remark] for each in verdicts
    ]
    title = "Usable evidence, against confident genes from the genome alone (%)"
    return Table(title, ["Source", *shares, "Remark"], rows)
