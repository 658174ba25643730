"""What each kind of evidence adds to the default model, and what it costs beside SNAP."""

import argparse
import tempfile
import time
from pathlib import Path

from stretches import write_fasta

import marlow
from marlow.formats.annotation.reading import read_genes
from marlow.formats.fasta import read_genome

HELD_OUT_YEAST = ("chrXIII", "chrXIV", "chrXV", "chrXVI")


def cases(data, folder):
    """Name: the training genome, genes and evidence, and then the same for testing."""

    def split(species, evidence):
        files = data / species
        return [
            (files / f"{part}.fa.gz", files / f"{part}.gff3.gz", evidence(files, part))
            for part in ("train", "test")
        ]

    yeast, halves = data / "cerevisiae", [folder / "train.fa", folder / "test.fa"]
    records = [each for each in read_genome(yeast / "genome.fa.gz") if each.id != "chrmt"]
    for path, held_out in zip(halves, (False, True), strict=True):
        write_fasta(path, dict(each for each in records if (each.id in HELD_OUT_YEAST) == held_out))
    relatives = marlow.Evidence(sorted(yeast.glob("*.maf.gz")), yeast / "tree.nwk")
    return {
        "pombe": split("pombe", lambda at, _: marlow.Evidence(transcripts=at / "transcripts.bam")),
        "cryptococcus": split(
            "cryptococcus", lambda at, _: marlow.Evidence(proteins=at / "proteins.miniprot.gff.gz")
        ),
        "zymoseptoria": split(
            "zymoseptoria", lambda at, part: marlow.Evidence(at / f"{part}.maf.gz", at / "tree.nwk")
        ),
        "cerevisiae": [(path, yeast / "genes.gff3.gz", relatives) for path in halves],
    }


def has_evidence(local):
    aligned = local.informants and (local.informants.bases < 4).any()
    return aligned or any(map(len, local.marks.values()))


def measure(name, training, testing, folder):
    model = marlow.train(*training[:2], evidence=training[2], threads=1)
    genome, reference, evidence = testing
    megabases = sum(len(each.letters) for each in read_genome(genome)) / 1e6

    sequences = dict(read_genome(genome))
    read = evidence.read(sequences)
    known = [gene for gene in read_genes(reference) if gene.seqid in sequences]
    bare = [gene for gene in known if not has_evidence(read.local(gene.seqid, *gene.span))]
    bare_found = []

    def run(model, evidence):
        began = time.process_time()
        marlow.predict(
            genome, model, folder / "genes.gff3", evidence=evidence, cds_only=True, threads=1
        )
        seconds = time.process_time() - began
        found = {gene.main.cds for gene in read_genes(folder / "genes.gff3")}
        bare_found.append(sum(any(t.cds in found for t in gene.transcripts) for gene in bare))
        verdict = marlow.evaluate(reference, folder / "genes.gff3", genome=genome)
        return verdict["burset-guigo"].metrics["gene_f1"], seconds / megabases

    (alone, _), (informed, cost) = run(model, None), run(model, evidence)
    late = "-" if evidence.alignments else f"{run(model.given(()), evidence)[0]:.1f}"
    fewer = (informed - alone) / (100 - alone)
    [kind] = evidence.kinds
    unsupported = f"{bare_found[0]} and {bare_found[1]} of {len(bare)}"
    cells = name, kind, f"{alone:.1f}", f"{informed:.1f}", f"{fewer:.0%}", late, unsupported
    return f"| {' | '.join(cells)} | {cost:.2f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--species", nargs="+")
    options = parser.parse_args()
    print("| Species | Evidence | Alone | With it | Fewer errors | Untrained | Bare | CPU-s/Mb |")
    print("|---|---|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, (training, testing) in cases(options.data, Path(folder)).items():
            if name in (options.species or [name]):
                print(measure(name, training, testing, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
