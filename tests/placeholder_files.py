"""Small files to stand in for those that the docs name, such as genome.fa. All fit one genome."""

import gzip
import random
import tempfile
from functools import cache
from itertools import pairwise
from pathlib import Path

from marlow.formats.annotation.gene_files import translation
from marlow.formats.annotation.gff3_output import GFF3_HEADER, format_gene
from marlow.formats.fasta import fasta_entry
from synthetic import synthetic_genome


def _chromosome(genes, codons):
    genome, found = synthetic_genome(0, genes, seqid="chr1", codons=codons, spacing=(100, 300))
    return genome["chr1"].decode(), found


_LETTERS, GENES = _chromosome(60, (150, 330))  # Enough to self-train on.
GENOME = {"chr1": _LETTERS, "chr2": "N" * 60_000}


def write_demo(folder):
    """Stand-ins for the demo's data, with genes enough to train on 100."""
    folder.mkdir(parents=True)
    letters, genes = _chromosome(115, (40, 120))
    for name, text in [("fa", fasta_entry("chr1", letters)), ("gff3", _gff3(genes))]:
        (folder / f"train.{name}.gz").write_bytes(gzip.compress(text.encode(), 1))
    for name in ("test.fa.gz", "test.gff3.gz", "windows.maf.gz"):
        (folder / name).write_bytes(placeholder(name))


@cache
def placeholder(name):
    """The bytes of a file with this name, or None if its kind is not known here."""
    if name.endswith(".gz"):
        plain = placeholder(name.removesuffix(".gz"))
        return plain and gzip.compress(plain, 1)
    path = Path(name)
    match path.suffix:
        case ".bam":
            return _bam()
        case ".fa":
            text = "".join(fasta_entry(*each) for each in GENOME.items())
        case ".faa" if path.stem == "relatives":
            text = "".join(
                fasta_entry(
                    g.id,
                    translation(GENOME[g.seqid].encode(), g.strand, g.main, 1),
                )
                for g in GENES[::2]
            )
        case ".fq":
            reads = [_LETTERS[g.span[0] :][:100] for g in GENES]
            text = "".join(f"@{n}\n{read}\n+\n{'F' * 100}\n" for n, read in enumerate(reads))
        case ".gff3":
            text = _gff3(GENES) + _rna_genes()
        case ".gff":
            text = GFF3_HEADER + "".join(map(_miniprot, GENES[::2]))
        case ".maf" if path.stem in ("pairs", "windows"):
            text = _maf("kin", [(0, 24)])
        case ".maf":
            text = _maf(path.stem, [(start, start + 150) for start in range(0, 1800, 150)])
        case ".tsv":
            text = "class\ntRNA\n"
        case ".yaml":
            text = "features: [reference, lengths]\ntrainer: cml\n"
        case _:
            return None
    return text.encode()


def _gff3(genes):
    return GFF3_HEADER + "".join(map(format_gene, genes))


def _rna_genes():
    return "".join(
        f"chr1\t.\t{kind}\t{10 * n + 1}\t{10 * n + 60}\t.\t+\t.\tID={kind}\n"
        for n, kind in enumerate(["tRNA", "snoRNA", "snRNA"])
    )


def _maf(species, spans):
    rng, letters, text = random.Random(species), GENOME["chr1"], "##maf version=1\n"
    for start, end in spans:
        own = letters[start:end]
        theirs = "".join(rng.choice("ACGT") if rng.random() < 0.25 else base for base in own)
        place = f"{start} {end - start} + {len(letters)}"
        text += f"\na\ns own.chr1 {place} {own}\ns {species}.chr1 {place} {theirs}\n"
    return text


def _miniprot(gene):
    def row(kind, start, end, phase, tags):
        cells = gene.seqid, "miniprot", kind, start + 1, end, 500, gene.strand, phase
        return "\t".join(map(str, cells)) + f"\t{tags};Rank=1;Identity=0.9\n"

    text, done = row("mRNA", *gene.span, ".", f"ID={gene.id}"), 0
    for start, end in gene.main.cds[:: 1 if gene.strand == "+" else -1]:
        text += row("CDS", start, end, -done % 3, f"Parent={gene.id}")
        done += end - start
    return text


def _bam():
    import pysam

    lengths = [{"SN": name, "LN": len(letters)} for name, letters in GENOME.items()]
    with tempfile.NamedTemporaryFile(suffix=".bam") as file:
        with pysam.AlignmentFile(file.name, "wb", header={"SQ": lengths}) as bam:
            for gene in GENES[::3] * 3:
                edges = [edge for exon in gene.main.cds for edge in exon]
                cigar = "".join(f"{b - a}{'MN'[n % 2]}" for n, (a, b) in enumerate(pairwise(edges)))
                line = f"read 0 {gene.seqid} {edges[0] + 1} 60 {cigar} * 0 0 * * XS:A:{gene.strand}"
                bam.write(pysam.AlignedSegment.fromstring(line.replace(" ", "\t"), bam.header))
        return Path(file.name).read_bytes()
