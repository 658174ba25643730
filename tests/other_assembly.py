"""Another assembly of a genome, in which the place of every old base is known."""

from dataclasses import replace

import numpy as np

from marlow.data.genetic_code import coding_sequence, genetic_code, spliced
from marlow.data.sequences import reverse_complement

BASES = np.frombuffer(b"ACGT", np.uint8)


class OtherAssembly:
    """With substitutions, small indels, an inversion, a duplication, and other contig ends.

    The duplicate is of the same stretch before its mutations, and lies at the genome's end.
    """

    def __init__(self, genome, seed=0, substitutions=0.003, indels=0.0002, contigs=7, block=None):
        rng, self.old = np.random.default_rng(seed), genome
        whole = np.frombuffer(b"".join(genome.values()).upper(), np.uint8)
        lengths = [len(each) for each in genome.values()]
        self._starts = dict(zip(genome, np.cumsum([0, *lengths]).tolist(), strict=False))
        block, size = block or len(whole) // 40, len(whole)
        self.duplicated = 2 * size // 3, 2 * size // 3 + block
        origin = np.concatenate([np.arange(size), np.arange(*self.duplicated)])
        letters, origin[size:] = whole[origin], -1
        changed = np.flatnonzero(rng.random(len(letters)) < substitutions)
        letters[changed] = BASES[(BASES.searchsorted(letters[changed]) + 1 + changed % 3) % 4]
        times = np.ones(len(letters), int)
        for at in np.flatnonzero(rng.random(len(letters)) < indels).tolist():
            if rng.random() < 0.5:
                times[at : at + rng.integers(1, 7)] = 0
            else:
                times[at] += rng.integers(1, 7)
        rows = np.arange(len(letters)).repeat(times)
        letters, origin, added = letters[rows], origin[rows], np.diff(rows, prepend=-1) == 0
        letters[added], origin[added] = rng.choice(BASES, added.sum()), -1
        turned = slice(size // 3, size // 3 + block)
        letters[turned] = np.frombuffer(reverse_complement(letters[turned].tobytes()), np.uint8)
        origin[turned] = origin[turned][::-1].copy()
        cuts = [0, *np.sort(rng.integers(1, len(letters), contigs - 1)), len(letters)]
        self.genome, self._place = {}, np.full((size, 2), -1)
        for n in rng.permutation(contigs).tolist():
            own, old = letters[cuts[n] : cuts[n + 1]].tobytes(), origin[cuts[n] : cuts[n + 1]]
            own, old = (reverse_complement(own), old[::-1]) if n % 2 else (own, old)
            self.genome[f"contig{n}"], [at] = own, np.nonzero(old >= 0)
            self._place[old[at]] = np.column_stack([np.full(len(at), n), at])

    def untouched(self, gene):
        """The gene as it should be found, or None if a change has reached its structure."""
        start, end = gene.extent
        own = self._place[self._starts[gene.seqid] :]
        contigs, places = own[start:end][own[start:end, 0] >= 0].T
        steps = np.diff(places)
        if len(set(contigs.tolist())) != 1 or abs(steps).max() > 100:
            return None
        strand = gene.strand if steps[0] > 0 else {"+": "-", "-": "+"}[gene.strand]
        seqid, isoforms = f"contig{contigs[0]}", []
        for each in gene.transcripts:
            parts = [[_moved(own, span) for span in of] for of in (each.cds, each.untranslated)]
            if None in parts[0] + parts[1]:
                return None
            if any(b - a != d - c for (a, b), (c, d) in zip(each.cds, parts[0], strict=True)):
                return None
            cds, untranslated = (tuple(sorted(of)) for of in parts)
            isoforms.append(new := replace(each, cds=cds, untranslated=untranslated, exceptions=()))
            old = replace(each, exceptions=())
            if _signals(self.old[gene.seqid], gene.strand, old) != _signals(
                self.genome[seqid], strand, new
            ):
                return None
        return replace(gene, seqid=seqid, strand=strand, transcripts=tuple(isoforms))

    def is_duplicated(self, gene):
        start, end = (self._starts[gene.seqid] + at for at in gene.extent)
        return self.duplicated[0] <= start and end <= self.duplicated[1]


def _moved(places, span):
    ends = places[[span[0], span[1] - 1], 1]
    return None if ends.min() < 0 else (int(ends.min()), int(ends.max()) + 1)


def _signals(letters, strand, isoform):
    """Its splice sites, its start codon, and the places of its stops."""
    exons, bases = isoform.exons, coding_sequence(letters, strand, isoform)
    sites = [span for a, b in exons for span in ((a - 2, a), (b, b + 2))][1:-1]
    residues = genetic_code(1).translate(bases[isoform.phase :])
    stops = [n for n, residue in enumerate(residues) if residue == "*"]
    return spliced(letters, sites, strand), bases[:3], stops
