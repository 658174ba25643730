"""`annotate --lift` from Arabidopsis's `test`: to a changed copy, to A. arenosa and to Brassica."""

import argparse
import csv
import gzip
import os
import sys
from collections import Counter
from pathlib import Path

from Bio.Align import PairwiseAligner

import marlow
from marlow.formats.annotation.misfits import is_whole
from marlow.formats.fasta import read_genome
from marlow.genes.lifting.source import proteins_of

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1])]
from measurements import measured
from stretches import write_fasta

from other_assembly import OtherAssembly

#: What LiftOn does not do either.
SKIPPED = "rna-genes", "transposons", "pseudogenes", "draw"
ALIGNER = PairwiseAligner(scoring="blastp", mode="global", end_gap_score=0)


def lifted(genome, source, out, *options):
    command = [Path(sys.executable).with_name("marlow"), "annotate", genome, "-o", out, "--force"]
    seconds, _ = measured([*command, "--lift", *source, "--threads", 1, *options])
    with (out / "lifted.tsv").open() as table:
        rows = [
            r for r in csv.DictReader(table, delimiter="\t") if r["biotype"] == "protein_coding"
        ]
    print(f"{seconds:.0f} CPU-s; coding genes:", dict(Counter(row["fate"] for row in rows)))
    return marlow.read_annotation(out / "merged.gff3")


def by_source(genes):
    firsts = (gene for gene in genes if "extra_copy" not in gene.attributes)
    return {g.attributes["lifted_from"][0]: g for g in firsts if "lifted_from" in g.attributes}


def alike(found, genome, source):
    """The genes with an isoform that is whole, and has 80% of the longer protein's residues."""
    letters, count = dict(read_genome(source[0])), 0
    for old in marlow.read_annotation(source[1]).coding():
        if (new := found.get(old.id)) and old.biotype == "protein_coding":
            pairs = zip(new.transcripts, proteins_of(new, genome[new.seqid], 1), strict=True)
            ours = {p for t, p in pairs if t.cds and is_whole(t, new.strand, genome[new.seqid], 1)}
            theirs = set(proteins_of(old, letters[old.seqid], 1))
            count += any(_is_alike(a, b) for a in sorted(ours) for b in sorted(theirs))
    return count


def _is_alike(one, other):
    enough = 0.8 * max(len(one), len(other))
    if min(len(one), len(other)) < enough:
        return False
    return ALIGNER.align(one, other)[0].counts().identities >= enough


def to_copy(data, source, work):
    other = OtherAssembly(dict(read_genome(source[0])))
    path = write_fasta(work / "copy.fa", other.genome)
    genes, counts = lifted(path, source, work / "copy"), Counter()
    found = by_source(genes)
    copies = {g.attributes["lifted_from"][0] for g in genes if "extra_copy" in g.attributes}
    for old in marlow.read_annotation(source[1], other.old):
        if right := other.untouched(old):
            kind, new = "coding" if old.main.cds else "other", found.get(old.id)
            shapes = [
                g and (g.seqid, {(t.cds, t.exons) for t in g.transcripts}) for g in (right, new)
            ]
            elsewhere = new and (new.seqid != right.seqid or abs(new.span[0] - right.span[0]) > 300)
            counts[kind, "untouched"] += 1
            counts[kind, "exact"] += shapes[0] == shapes[1]
            counts[kind, "at another place"] += bool(elsewhere)
        if other.is_duplicated(old) and old.main.cds:
            counts["duplicated", "all"] += 1
            counts["duplicated", "with a copy"] += old.id in copies
    print(*(f"{', '.join(key)}: {count}" for key, count in sorted(counts.items())), sep="\n")


def to_arenosa(data, source, work):
    genome = dict(read_genome(path := data / "arabidopsis/arenosa.fa.gz"))
    genes = lifted(path, source, work / "arenosa", *(f"--skip={step}" for step in SKIPPED))
    print("Whole and 80% identical:", alike(by_source(genes), genome, source))


def with_lifton(data, source, work):
    """`lifton`, `minimap2` and `miniprot` must be on the PATH."""
    genome = dict(read_genome(path := data / "arabidopsis/arenosa.fa.gz"))
    (folder := work / "lifton").mkdir(exist_ok=True)
    for name, each in ("new.fa", path), ("old.fa", source[0]), ("old.gff3", source[1]):
        (folder / name).write_bytes(gzip.decompress(each.read_bytes()))
    os.chdir(folder)
    seconds, _ = measured(["lifton", "-g", "old.gff3", "-o", "new.gff3", "new.fa", "old.fa"])
    found = {gene.id: gene for gene in marlow.read_annotation("new.gff3")}
    print(f"{seconds:.0f} CPU-s; whole and 80% identical:", alike(found, genome, source))


def to_brassica(data, source, work):
    """Brassica's own genes are automatic, and its scaffolds hold only some of the orthologues."""
    genes = lifted(data / "brassica/genome.fa.gz", source, work / "brassica")
    known = marlow.read_annotation(data / "brassica/genes.gff3.gz").coding()
    right = {(gene.seqid, each.cds) for gene in known for each in gene.transcripts}
    for kind, is_lifted in ("carried over", True), ("new", False):
        some = [g for g in genes.coding() if ("lifted_from" in g.attributes) == is_lifted]
        same = sum(any((g.seqid, t.cds) in right for t in g.transcripts) for g in some)
        print(f"{kind}: {same} of {len(some)} are among Brassica's {len(known)}")


def main():
    cases = {"copy": to_copy, "arenosa": to_arenosa, "lifton": with_lifton, "brassica": to_brassica}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    options = parser.parse_args()
    data, work = options.data.resolve(), options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    for case in options.cases:
        print(f"## {case}", flush=True)
        cases[case](data, [data / f"arabidopsis/test.{x}.gz" for x in ("fa", "gff3")], work)


if __name__ == "__main__":
    main()
