"""Every parse of a tiny sequence, from the definition of a gene and without a lattice."""

import random
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from marlow.genes.lattice.states import Label, Site
from synthetic import reverse_complement

OPENS_EXON = (Site.START, Site.ACCEPTOR, Site.EXON_IN)


class Candidate(NamedTuple):
    """A gene: (kind, position, phase) of each site, along its own strand."""

    strand: int
    sites: tuple
    length: int

    @property
    def span(self):
        return self.forward(self.sites[0][1], self.sites[-1][1])

    @property
    def exons(self):
        pairs = [(a[1], b[1]) for a, b in pairwise(self.sites) if a[0] in OPENS_EXON]
        return tuple(sorted(self.forward(*pair) for pair in pairs))

    def forward(self, start, end):
        return (self.length - end, self.length - start) if self.strand else (start, end)

    def labels(self):
        """{position: label}"""
        return {
            x: Label((phase + x - start) % 3) if kind in OPENS_EXON else Label.INTRON
            for (kind, start, phase), (_, end, _) in pairwise(self.sites)
            for x in range(start, end)
        }


def dense_sequence(seed, grammar, words=11, extra=()):
    """Crowded with the grammar's motifs, on both strands."""
    rng = random.Random(seed)
    halves = [half for motif in grammar.introns for half in motif.split("-")]
    motifs = [*grammar.starts * 3, *grammar.stops, *halves, *halves, *"ACGT"]
    chosen = rng.choices(motifs, k=words)
    for word in extra:
        chosen.insert(rng.randrange(2, words - 1), word)
    text = "".join(reverse_complement(word) if rng.random() < 0.2 else word for word in chosen)
    return reverse_complement(text) if seed % 2 else text


def genes_on(text, grammar):
    """The sites of every gene on the forward strand."""
    n = len(text)

    def exon(sites, before):
        """`before` is the coding sequence so far, padded to begin with a whole codon."""
        start = sites[-1][1]
        for end in range(start + 3, n + 1):
            if "N" * 10 in text[start:end]:
                return
            cds = before + text[start:end]
            phase = len(cds) % 3
            stops = [i for i in range(0, len(cds), 3) if cds[i : i + 3] in grammar.stops]
            if stops:
                if stops == [len(cds) - 3]:
                    yield (*sites, (Site.STOP, end, 0))
                return
            if end == n:
                yield (*sites, (Site.EXON_OUT, n, phase))
            if any(text[end : end + 2] == motif[:2] for motif in grammar.introns):
                yield from intron((*sites, (Site.DONOR, end, phase)), cds)

    def intron(sites, cds):
        kind, start, phase = sites[-1]
        yield (*sites, (Site.INTRON_OUT, n, phase))
        for end in range(start + 2, n + 1):
            if kind == Site.INTRON_IN:
                allowed = any(text[end - 2 : end] == motif[3:] for motif in grammar.introns)
            else:
                motif = f"{text[start : start + 2]}-{text[end - 2 : end]}"
                allowed = motif in grammar.introns and end - start >= grammar.shortest_intron
            if allowed:
                yield from exon((*sites, (Site.ACCEPTOR, end, phase)), cds)

    for start in range(n):
        if text[start : start + 3] in grammar.starts:
            yield from exon(((Site.START, start, 0),), "")
    for phase in range(3):
        yield from exon(((Site.EXON_IN, 0, phase),), "?" * phase)
        yield from intron(((Site.INTRON_IN, 0, phase),), "?" * phase)


def all_parses(text, grammar):
    """Every tuple of genes with at least a base between each and the next."""
    genes = [
        Candidate(strand, sites, len(text))
        for strand, letters in enumerate([text, reverse_complement(text)])
        for sites in genes_on(letters, grammar)
    ]
    spans = [gene.span for gene in genes]

    def from_base(first):
        yield ()
        for gene, (start, end) in zip(genes, spans, strict=True):
            if start >= first:
                yield from ((gene, *rest) for rest in from_base(end + 1))

    return list(from_base(0))


def posteriors(parses, scores, parts_of):
    """The probability of each thing that `parts_of` lists for a gene."""
    total = Counter()
    for parse, chance in zip(parses, np.exp(scores - np.logaddexp.reduce(scores)), strict=True):
        for gene in parse:
            for part in parts_of(gene):
                total[part] += chance
    return total


def site_marginals(lattice, marginal, piece=0):
    """The lattice's answer for one piece, by (strand, kind, position, phase)."""
    by_slot, found = lattice.to_slots(marginal), {}
    for strand, rows, sites in lattice.candidates.groups():
        start, end = lattice.candidates.chunk.strands[strand].pieces[~piece if strand else piece]
        for position, chances in zip(sites.position, by_slot[rows], strict=True):
            for phase in np.flatnonzero(chances * (start <= position <= end)):
                found[strand, sites.kind, position - start, phase] = chances[phase]
    return found


def sites_of(gene):
    return [(gene.strand, *site) for site in gene.sites]
