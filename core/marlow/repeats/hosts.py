"""Telling the host's own gene families from repeats. Copy number cannot."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from marlow.data.annotation import Interval, joined
from marlow.data.intervals import Intervals
from marlow.data.repeats import Repeats
from marlow.data.searched import Searched
from marlow.genes.model.trained import Model
from marlow.genes.prediction.decoder import Decoder
from marlow.repeats.classes import open_stretches

#: So many of a family's best copies are read, as any one may be a pseudogene.
_COPIES = 3
#: What the gene finder sees on each side of a copy.
_FLANK = 600
#: A family is of genes if exons with this probability hold this share of those copies.
_LIKELY, _CODING = 0.3, 0.15
#: In codons.
_OPEN = 120


def gene_families(
    repeats: Repeats, doubted: Collection[int], genome: Searched, model: Model, threads: int | None
) -> set[int]:
    """Those of the `doubted` families in whose copies the model finds genes."""
    samples = _best_copies(repeats, doubted)
    loci, origins = {}, {}
    for seqid, copies in samples.items():
        for start, end in joined((max(a - _FLANK, 0), b + _FLANK) for _, (a, b) in copies):
            loci[name := f"{seqid} {start}"], origins[name] = (
                genome.stretch(seqid, start, end),
                (seqid, start),
            )
    decoder = Decoder(loci, model, None, threads)
    exons = defaultdict[str, list[Interval]](list)
    for gene in decoder.sampled(list(map(decoder.whole, loci))):
        seqid, shift = origins[gene.seqid]
        pairs = gene.main.exon_scores.items()
        exons[seqid] += ((a + shift, b + shift) for (a, b), chance in pairs if chance >= _LIKELY)
    coding, bases = np.zeros((2, len(repeats.families)))
    for seqid, copies in samples.items():
        families, spans = zip(*copies, strict=True)
        own, cover = (
            Intervals(*np.reshape(x, (-1, 2)).astype(np.int64).T) for x in (spans, exons[seqid])
        )
        np.add.at(coding, list(families), cover.merged().bases_in(own))
        np.add.at(bases, list(families), own.lengths)
    return set(np.flatnonzero(coding > _CODING * bases).tolist())


def is_open_frame(consensus: bytes) -> bool:
    """Whether it is mostly one. The model misses a piece of a long exon, as of zinc fingers."""
    codons = max((len(residues) for *_, residues in open_stretches(consensus)), default=0)
    return codons >= max(_OPEN, len(consensus) / 6)


def _best_copies(
    repeats: Repeats, families: Collection[int]
) -> dict[str, list[tuple[int, Interval]]]:
    """By sequence: each one's family and its place."""
    best = defaultdict[int, list[tuple[int, str, Interval]]](list)
    is_wanted = np.isin(range(len(repeats.families)), list(families))
    for seqid, table in repeats.copies.items():
        own = table[is_wanted[table["family"]]]
        own = own[np.lexsort((-own["score"], own["family"]))]
        own = own[np.arange(len(own)) - own["family"].searchsorted(own["family"]) < _COPIES]
        for family, score, start, end in own[["family", "score", "start", "end"]].tolist():
            best[family].append((-score, seqid, (start, end)))
    found = defaultdict(list)
    for family, copies in best.items():
        for _, seqid, span in sorted(copies)[:_COPIES]:
            found[seqid].append((family, span))
    return found
