"""Seeded genomes with known genes, which a model learns from a few dozen of them."""

import random
from itertools import product

from marlow.data.annotation import Gene, Transcript
from marlow.data.genetic_code import genetic_code
from marlow.data.sequences import Record
from marlow.evidence.pooling import Source
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.gff3_output import GFF3_HEADER, format_gene
from marlow.formats.fasta import fasta_entry
from marlow.genes.assembly.preparation import spooled
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.evidence_sample import vetted
from marlow.genes.prediction.predicting import named


def reverse_complement(letters):
    return letters.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def synthetic_genome(
    seed, genes=40, *, seqid="chr", code=1, codons=(40, 200), intron=(40, 90), spacing=(100, 500)
):
    """({seqid: letters}, genes): GC-rich codons, T-rich introns, and up to four exons a gene."""
    rng = random.Random(seed)
    stops = genetic_code(code).stops
    sense = [c for c in map("".join, product("ACGT", repeat=3)) if c not in stops]
    usage = [(1 + 2 * (codon[0] == "G")) * (1 + 3 * (codon[2] == "C")) for codon in sense]

    def filler(lengths, weights, less=0):
        return "".join(rng.choices("ACGT", weights, k=rng.randint(*lengths) - less))

    letters, found = filler(spacing, (3, 2, 2, 3)), []
    for number in range(genes):
        body = rng.choices(sense, usage, k=rng.randint(*codons))
        cds = "".join(["ATG", *body, rng.choice(stops)])
        count = rng.randint(1, 4)
        cuts = [len(cds) * i // count + rng.randint(-1, 1) for i in range(1, count)]
        text, exons = "", []
        for start, end in zip([0, *cuts], [*cuts, len(cds)], strict=True):
            if start:
                donor = "GCAAG" if rng.random() < 0.1 else "GTAAG"
                text += donor + filler(intron, (2, 1, 1, 4), less=8) + "CAG"
            exons.append((len(text), len(text) + end - start))
            text += cds[start:end]
        strand = rng.choice("+-")
        if strand == "-":
            text, exons = reverse_complement(text), mirrored(exons, len(text))
        placed = tuple((len(letters) + start, len(letters) + end) for start, end in exons)
        name = f"{seqid}-{number}"
        found.append(Gene(name, seqid, strand, (Transcript(f"{name}.t", placed),)))
        letters += text + filler(spacing, (3, 2, 2, 3))
    return {seqid: letters.encode()}, found


def mirrored(intervals, length):
    return tuple((length - end, length - start) for start, end in reversed(intervals))


def write_genome(folder, genome, genes=()):
    """The paths of a FASTA file and a GFF3 file."""
    fasta, gff3 = folder / "genome.fa", folder / "reference.gff3"
    fasta.write_text("".join(fasta_entry(name, text.decode()) for name, text in genome.items()))
    gff3.write_text(GFF3_HEADER + "".join(map(format_gene, genes)))
    return fasta, gff3


def predicted(genome, model, evidence=None, threads=None, chunk=None):
    survey = spooled((Record(*item), "") for item in genome.items())
    evidence = vetted(evidence or GenomeEvidence(), survey.searched, model, threads)
    decoder = Decoder(survey.searched, model, evidence, threads)
    found = decoder.genes(list(map(decoder.whole, genome)), chunk)
    return [gene for some in found for gene in named(some, 0)]


def structures(genes):
    return [(gene.seqid, gene.strand, gene.main.cds) for gene in genes]


def share_found(genome, genes, model):
    return len(set(structures(genes)) & set(structures(predicted(genome, model)))) / len(genes)


def one_source(kind, marks):
    """Evidence as if one file had given these marks."""
    return GenomeEvidence(frozenset([kind]), marks, files=(Source(kind, kind, marks),))
