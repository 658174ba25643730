"""The library against other tools' repeats, and what it does to the genes.

`repeats.py DATA WORK SET` runs `marlow repeats` on the set's genome in upper case, unless WORK has
its results. With `--model`, a stretch is then predicted without the repeat steps and with them.
"""

import argparse
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from marlow.checkpoints import checkpoints
from marlow.data.annotation import Annotation
from marlow.data.searched import Searched
from marlow.formats.annotation.gene_files import main_proteins
from marlow.formats.annotation.reading import read_annotation
from marlow.formats.fasta import read_genome
from marlow.formats.repeats.kinds import standard_kind
from marlow.formats.repeats.reading import read_repeats
from marlow.genes.assembly.copies import Copies
from marlow.genes.lattice.request import Request
from marlow.genes.model.shipped import load_model
from marlow.genes.prediction.decoder import Decoder
from marlow.genes.prediction.predicting import named
from marlow.repeats.masking import mask_of
from marlow.repeats.transposons import transposon_genes

sys.path.append(str(Path(__file__).parent))
from measurements import measured


class Set(NamedTuple):
    folder: str
    #: The first sequence of the first is judged, unless `seqid` names another.
    genomes: tuple[str, ...]
    genes: str
    #: Without any, the genome's own lower case.
    labels: str = ""
    predicted: tuple[float, float] = 0, 1000
    seqid: str = ""


SETS = {
    "nut": Set("brazil-nut", ("test", "genome"), "test", "transposons.bed.gz"),
    "nut-test": Set("brazil-nut", ("test",), "test", "transposons.bed.gz"),
    "arabidopsis": Set("arabidopsis", ("train", "test"), "train", "transposons.gff3.gz", (11, 17)),
    "resistance": Set("arabidopsis", ("train", "test"), "train", "transposons.gff3.gz", (20, 24)),
    "rice": Set("rice", ("train", "test"), "train", "repeats.gff3.gz", seqid="Chr3_from_1000000"),
    "human16": Set("human16", ("genome",), "genes"),
    "zinc-fingers": Set("human19", ("genome",), "genes", predicted=(52, 58.6)),
    "olfactory": Set("human19", ("genome",), "genes", predicted=(8.5, 16)),
}
#: By a motif of their proteins.
FAMILIES = {
    "disease resistance": r"G..G.GKTT.A",
    "zinc finger": r"(C..C.{12}H...H.*){3}",
    "olfactory": r"MAYDR[YF].AI",
}


def flags(spans, length):
    found = np.zeros(length, bool)
    for start, end in spans:
        found[start:end] = True
    return found


def of_kind(repeats, seqid, length, is_wanted):
    cover = repeats.covers(lambda each: is_wanted(standard_kind(each.kind))).get(seqid)
    return flags(zip(cover.start, cover.end, strict=True) if cover else (), length)


def judge_repeats(found, labels, seqid, letters, coding):
    ours = of_kind(found, seqid, len(letters), bool)
    theirs = np.frombuffer(letters, np.uint8) > ord("Z")
    if labels:
        theirs = of_kind(labels, seqid, len(letters), bool)
    print(f"{ours[theirs].mean():.1%} of their {theirs.sum():,} bases", end=", ")
    print(f"precision {theirs[ours].mean():.1%}, {ours[coding].mean():.2%} of coding bases")
    for kind in ("LTR/Gypsy", "LTR/Copia") if labels else ():
        ours, theirs = (of_kind(each, seqid, len(letters), kind.__eq__) for each in (found, labels))
        print(f"{kind}: {ours[theirs].mean():.1%} of {theirs.sum():,} bases get that class")


def judge_genes(found, genome, request, known, coding, labelled, model):
    plain, right = Searched(genome, cased=False), {t.cds for g in known for t in g.transcripts}
    with checkpoints():
        before, after = (
            named(Decoder(each, model, None, 1).sampled([request]), 0)
            for each in (plain, plain.masked(mask_of(found)))
        )
    moved, _ = transposon_genes(Annotation(after), plain, Copies(plain.values()), 1, found)
    for title, genes in ("neither", before), ("both", [g for g in after if g.id not in moved]):
        proteins = main_proteins(Annotation(genes), genome)
        exact = [gene for gene in genes if gene.main.cds in right]
        shares = [
            [
                np.concatenate([of[a:b] for a, b in gene.main.cds]).mean()
                for of in (coding, labelled)
            ]
            for gene in genes
        ]
        counts = {
            "genes": len(genes),
            "right": len(exact),
            "on no gene": sum(bool(own == 0) for own, _ in shares),
            "in their repeats": sum(bool(mobile > 0.5) for _, mobile in shares),
        }
        for family, motif in FAMILIES.items():
            own = [gene for gene in genes if re.search(motif, proteins[gene.id])]
            counts[family] = len(own), sum(gene.main.cds in right for gene in own)
        print(title, counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("name", choices=SETS)
    parser.add_argument("--model")
    parser.add_argument("--sequences", type=int, help="give it only so many, the longest first")
    given = parser.parse_args()
    own, folder = SETS[given.name], given.data / SETS[given.name].folder
    genome = {k: x for each in own.genomes for k, x in read_genome(folder / f"{each}.fa.gz")}
    seqid = own.seqid or next(iter(genome))
    names = sorted(genome, key=lambda name: (name != seqid, -len(genome[name])))[: given.sequences]
    genome = {name: genome[name] for name in names}
    bases = sum(map(len, genome.values()))
    if not (out := given.work / f"{own.folder}-{bases}").exists():
        given.work.mkdir(parents=True, exist_ok=True)
        with (fasta := out.with_suffix(".fa")).open("wb") as file:
            file.writelines(b">%s\n%s\n" % (k.encode(), x.upper()) for k, x in genome.items())
        marlow = Path(sys.executable).with_name("marlow")
        seconds, peak = measured([marlow, "repeats", fasta, "-o", out, "--threads", 1])
        print(f"{bases / 1e6:.0f} Mb: {seconds / bases * 1e6:.2f} CPU-s a Mb, {peak:.0f} MB")
        fasta.unlink()
    found, letters = read_repeats(out / "repeats.out", genome), genome[seqid]
    # Labels may lie on sequence that is not given.
    labels = own.labels and read_repeats(folder / own.labels, dict.fromkeys(genome, range(2**31)))
    known = read_annotation(folder / f"{own.genes}.gff3.gz").coding()
    known = [gene for gene in known if gene.seqid == seqid]
    coding = flags((x for g in known for t in g.transcripts for x in t.cds), len(letters))
    if labels or not letters.isupper():
        judge_repeats(found, labels, seqid, letters, coding)
    if given.model:
        request = Request(seqid, *(min(int(1e6 * at), len(letters)) for at in own.predicted))
        labelled = of_kind(labels or found, seqid, len(letters), lambda kind: "/" in kind)
        judge_genes(found, genome, request, known, coding, labelled, load_model(given.model))


if __name__ == "__main__":
    main()
