"""Made-up genes with deep evidence, for the report's explorer."""

from collections import defaultdict

import numpy as np

from marlow.data.annotation import Gene, Transcript, between
from marlow.data.repeats import COPY, Family, Repeats
from marlow.evidence import marks as channels
from marlow.evidence.marks import Chain, Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.report.atlas import Atlas
from marlow.report.results import AnnotationReport
from marlow.report.writing import write_report

WORDS = [
    "kinase",
    "ligase",
    "zinc",
    "finger",
    "receptor",
    "transporter",
    "subunit",
    "domain",
    "factor",
    "binding",
    "alpha",
]
KINDS = "LTR/Gypsy", "LTR/Copia", "DNA/hAT", "LINE/L1", "SINE/tRNA"
#: For each gene.
STRAY_JUNCTIONS, DEPTH_STEPS, PROTEINS, REPEATS = 60, 150, 10, 30


def made_atlas(count, sequences=20, tracks=0, seed=0):
    """Genes of 9 exons and 2 isoforms on average, whose evidence is noise and so packs badly."""
    rng = np.random.default_rng(seed)
    genes, genome, marks, copies = [], {}, {}, {}
    for number in range(1, sequences + 1):
        seqid, own, end = f"chr{number}", [], 0
        for i in range(count // sequences):
            own.append(_gene(f"{seqid}.g{i + 1}", seqid, end + int(rng.integers(500, 20_000)), rng))
            end = own[-1].extent[1]
        genes += own
        genome[seqid] = bytes(end + 1000)
        marks[seqid] = _marks(own, tracks, rng)
        copies[seqid] = table = np.zeros(REPEATS * len(own), COPY)
        table["start"] = np.sort(rng.integers(0, end, len(table)))
        table["end"] = table["start"] + rng.integers(50, 900, len(table))
        table["family"] = rng.integers(0, 1000, len(table))
    families = [Family(f"family-{n}", KINDS[n % len(KINDS)]) for n in range(1000)]
    evidence = GenomeEvidence(frozenset({"transcripts", "proteins", "tracks"}), marks)
    return Atlas(genes, genome, evidence, Repeats(families, copies))


def write_page(atlas, folder):
    count = len(atlas.genes)
    write_report(AnnotationReport("Made-up genes", "0", 0, [], folder, [], 1, count, {}), atlas)
    return folder / "report.html"


def _gene(name, seqid, start, rng):
    exons = int(rng.geometric(1 / 9))
    steps = np.c_[rng.integers(70, 3000, exons), rng.integers(30, 300, exons)]
    steps[0, 0] = 200
    cds = tuple(map(tuple, (start + steps.cumsum()).reshape(-1, 2).tolist()))
    utrs = (start, cds[0][0]), (cds[-1][1], cds[-1][1] + int(rng.integers(50, 900)))
    skipped = rng.permutation(np.arange(1, exons - 1))[: rng.integers(0, 4)].tolist()
    chains = [cds, *(cds[:at] + cds[at + 1 :] for at in skipped)]
    isoforms = tuple(
        Transcript(f"{name}.t{n}", each, 0, False, False, rng.random(), chances, utrs)
        for n, each in enumerate(chains, 1)
        for chances in [tuple(rng.beta(3, 1, len(each)).tolist())]
    )
    product = " ".join(WORDS[at] for at in rng.integers(0, len(WORDS), 4))
    tags = {"gene": [f"SYM{rng.integers(100_000)}"], "product": [f"{product} {rng.integers(99)}"]}
    return Gene(name, seqid, "+-"[rng.integers(2)], isoforms, attributes=tags)


def _marks(genes, tracks, rng):
    def scattered(each, longest, values):
        first, last = np.repeat([gene.extent for gene in genes], each, axis=0).T
        start = rng.integers(first, last)
        return Marks.of(start, start + rng.integers(30, longest, len(start)), 0, values(len(start)))

    def counted(spans):
        return Marks.of(*np.reshape(spans, (-1, 2)).T, 0, rng.lognormal(5, 1.5, len(spans)).round())

    chains, spans = [], defaultdict(list)
    for gene in genes:
        spans["exons"] += gene.main.exons
        spans["introns"] += gene.main.introns
        for _ in range(PROTEINS):
            ends = np.array(gene.main.cds)
            ends += (rng.random(ends.shape) < 0.2) * rng.integers(-12, 12, ends.shape)
            exons = tuple(map(tuple, ends.tolist()))
            chains.append(Chain(exons, 1, rng.random(), f"XP_{rng.integers(10**9):09}.1"))
    depth = scattered(DEPTH_STEPS, 150, lambda n: rng.geometric(0.1, n))
    strays = scattered(STRAY_JUNCTIONS, 3000, lambda n: rng.geometric(0.2, n))
    return {
        channels.TRANSCRIPT_EXONS: Marks.joined([counted(spans["exons"]), depth]),
        channels.TRANSCRIPT_INTRONS: Marks.joined([counted(spans["introns"]), strays]),
        channels.PROTEIN_EXONS: counted([span for each in chains for span in each.exons]),
        channels.PROTEIN_INTRONS: counted([s for each in chains for s in between(each.exons)]),
        channels.PROTEIN_CHAINS: Marks.of_chains(chains),
        **{f"{channels.TRACK}track{n}": scattered(50, 500, rng.random) for n in range(tracks)},
    }
