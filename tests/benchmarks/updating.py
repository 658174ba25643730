"""What `--keep` does to the other genes, and how many IDs `--ids-from` keeps on a new assembly."""

from collections import Counter

import numpy as np
from cases import run_cases
from stretches import gene_f1, right_genes, stretch, write_fasta

import marlow
from marlow.data.annotation import Annotation
from marlow.data.sequences import reverse_complement

#: They change no coding gene.
SKIPPED = "rna-genes", "draw"


def drawn(known, share, folder):
    """Random genes, their file, and the other genes."""
    chosen = np.random.default_rng(0).random(len(known)) < share
    kept, others = (
        [g for g, is_kept in zip(known, chosen, strict=True) if is_kept == x] for x in (True, False)
    )
    Annotation(kept).write(path := folder / "kept.gff3", force=True)
    return kept, path, others


def apart(genes, kept):
    spans = np.array([gene.span for gene in kept])
    return [g for g in genes if not ((spans[:, 0] < g.span[1]) & (g.span[0] < spans[:, 1])).any()]


def keeping(data, folder):
    reads = marlow.Evidence(transcripts=data / "pombe/transcripts.bam")
    for species, model, evidence in ("pombe", "fungi", reads), ("arabidopsis", "plants", None):
        genome, known = stretch(data / species / "test")
        fasta, (kept, path, others) = (
            write_fasta(folder / "genome.fa", genome),
            drawn(known, 0.3, folder),
        )
        options = {"model": model, "evidence": evidence, "skip": SKIPPED, "threads": 1}
        runs = (marlow.annotate(fasta, keep=keep, **options) for keep in (None, [path]))
        without, with_it = (right_genes(found, others) for found in runs)
        print(f"{species}, {len(kept)} kept: {without} others are right without, {with_it} with")


def learning(data, folder):
    """Scored on what overlaps no kept gene."""
    genome, known = stretch(data / "arabidopsis/train", end=5_000_000)
    fasta, (kept, path, others) = (
        write_fasta(folder / "genome.fa", genome),
        drawn(known, 0.5, folder),
    )
    trained = folder / "trained.marlow"
    marlow.train(fasta, path, start_from="eukaryote", threads=1).save(trained)
    for label, options in {
        "none kept": {},
        f"{len(kept)} kept": {"keep": [path]},
        "trained on them": {"keep": [path], "model": trained},
    }.items():
        found = marlow.annotate(fasta, skip=SKIPPED, threads=1, **options)
        print(label, gene_f1(apart(found, kept), apart(others, kept)), flush=True)


def ids(data, folder):
    """The middle third is turned, and the others are joined in the other order."""
    genome, _ = stretch(data / "pombe/test")
    [letters] = genome.values()
    third, size = len(letters) // 3, len(letters)
    moved = {
        "turned": reverse_complement(letters[third : 2 * third]),
        "joined": letters[2 * third :] + letters[:third],
    }

    def old_middle(gene):
        at = sum(gene.extent) // 2
        return 2 * third - at if gene.seqid == "turned" else (at + 2 * third) % size

    runs = []
    for name, given, earlier in ("old", genome, None), ("new", moved, folder / "old"):
        fasta = write_fasta(folder / f"{name}.fa", given)
        marlow.annotate(fasta, folder / name, model="fungi", ids_from=earlier, threads=1)
        runs.append({g.id: g for g in marlow.read_annotation(folder / name / "merged.gff3")})
    counts, (old, new) = Counter(), runs
    for name, gene in old.items():
        fate = "lost its ID"
        if name in new:
            start, end = gene.extent
            fate = "kept its ID" if start <= old_middle(new[name]) <= end else "ID at another locus"
        counts["coding" if gene.main.cds else "RNA", fate] += 1
    print(*(f"{', '.join(key)}: {count}" for key, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    run_cases(__doc__, keeping, learning, ids)
