"""Train Marlow and AUGUSTUS on the same worm, fly and human genes, and score held-out sequence.

DATA holds worm/{genome.fa,genes.gff3}.gz and human/chr1-pieces.{fa,gtf}.gz. The fly genes are those
of AUGUSTUS's tutorial (Debian's augustus-doc), split as it splits them.
"""

import argparse
import sys
import sysconfig
import tempfile
import warnings
from pathlib import Path

from Bio import BiopythonParserWarning, SeqIO
from compare_genes import DOCS, cost
from gene_finders import Marlow, Meter, RetrainedAugustus
from measurements import DocsTable, markdown
from stretches import write_fasta

from marlow.data.annotation import Gene, Transcript
from marlow.errors import MarlowError
from marlow.evaluation.accuracy import evaluate
from marlow.formats.annotation.gff3_output import GFF3_HEADER, format_gene
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome

SPECIES = ("worm", "fly", "human")
TOOLS = ("augustus", "marlow")
WITHOUT_NETWORK = Path(__file__).with_name("without-network.yaml")
#: The genome, its genes, and the sequences that are held out.
SETS = {
    "worm": ("worm/genome.fa.gz", "worm/genes.gff3.gz", {"II", "V"}),
    "human": (
        "human/chr1-pieces.fa.gz",
        "human/chr1-pieces.gtf.gz",
        {"chr1_233999000_236501000", "chr1_91999000_94501000"},
    ),
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True)
    add("--tutorial", type=Path, default=Path("/usr/share/doc/augustus/tutorial"), metavar="DIR")
    add("--species", nargs="+", choices=SPECIES, default=SPECIES)
    add("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    add("--config", default=str(WITHOUT_NETWORK), help="Marlow's model file, by name or path")
    add("--write-docs", action="store_true", help="update docs/results/genes.{md,json}")
    add("--marlow", default=f"{sysconfig.get_path('scripts')}/marlow", metavar="EXECUTABLE")
    add("--augustus-home", type=Path, default=Path("/usr/share/augustus"), metavar="DIR")
    arguments = parser.parse_args()
    if "fly" in arguments.species and not arguments.tutorial.is_dir():
        parser.error(f"{arguments.tutorial} is missing: install augustus-doc, or give --tutorial")
    return arguments


def read_loci(genbank):
    """The sequences and genes of a file that has one gene in each record."""
    genome, genes = {}, []
    warnings.simplefilter("ignore", BiopythonParserWarning)  # Its LOCUS lines are cut short.
    for record in SeqIO.parse(genbank, "genbank"):
        genome[name := record.name] = bytes(record.seq)
        [location] = [each.location for each in record.features if each.type == "CDS"]
        cds = tuple(sorted((int(part.start), int(part.end)) for part in location.parts))
        strand = "+" if location.strand > 0 else "-"
        genes.append(Gene(f"{name}.g", name, strand, (Transcript(f"{name}.t", cds),)))
    return genome, genes


def split(species, data, tutorial):
    """The sequences and genes for training, and then those for the test."""
    if species == "fly":
        return [read_loci(tutorial / f"results/genes.gb.{part}") for part in ("train", "test")]
    fasta, annotation, held_out = SETS[species]
    genome = dict(read_genome(data / fasta))
    genes = read_genes(data / annotation, genome)
    return [
        (
            {seqid: letters for seqid, letters in genome.items() if seqid in names},
            [gene for gene in genes if gene.seqid in names],
        )
        for names in (genome.keys() - held_out, held_out)
    ]


def write_part(stem, genome, genes):
    """Returns the FASTA file, the GFF3 file and the size in Mb."""
    fasta, gff3 = write_fasta(stem.with_suffix(".fa"), genome), stem.with_suffix(".gff3")
    gff3.write_text(GFF3_HEADER + "".join(map(format_gene, genes)))
    return fasta, gff3, sum(map(len, genome.values())) / 1e6


def measure(finder, species, train, test):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        training, predicting = Meter(folder), Meter(folder)
        fasta, gff3, megabases = write_part(folder / "known", *train)
        finder.train(training, species, fasta, gff3)
        row = {"species": species, "tool": finder.label} | cost("train", training, megabases)
        fasta, gff3, megabases = write_part(folder / "held-out", *test)
        finder.predict(predicting, species, fasta, 1)
        verdict = evaluate(gff3, folder / "genes.gff", genome=fasta)["burset-guigo"]
        return row | verdict.metrics | cost("predict", predicting, megabases)


def main():
    arguments = parse_arguments()
    finders = {
        "augustus": RetrainedAugustus(arguments.augustus_home.resolve(), softmasking=True),
        "marlow": Marlow(arguments.marlow, arguments.config),
    }
    docs = arguments.write_docs and DocsTable(
        "long-introns", DOCS / "results/genes.md", DOCS / "results/genes.json"
    )
    rows = []
    for species in arguments.species:
        train, test = split(species, arguments.data, arguments.tutorial)
        print(f"{species}: {len(train[1])} genes to train, {len(test[1])} to find", file=sys.stderr)
        for tool in arguments.tools:
            rows.append(measure(finders[tool], species, train, test))
            if docs:
                docs.record(rows[-1])
    print(markdown(rows), end="")


if __name__ == "__main__":
    try:
        main()
    except MarlowError as error:
        sys.exit(f"error: {error}")
