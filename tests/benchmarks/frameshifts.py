"""Find the genes of a sequence as it is, and with simulated indels of one base.

A gene is broken if each of its isoforms has an indel, and whole if its start, stop and splice
sites are all found again. It is covered if, without the indels, a protein is aligned across each.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import marlow
from marlow.evidence.marks import PROTEIN_EXONS
from marlow.evidence.sources import GenomeEvidence
from marlow.evidence.verdicts import Vetting
from marlow.formats.annotation.gene_files import translation
from marlow.formats.fasta import read_genome
from marlow.genes.model.shipped import load_model
from marlow.genes.organelles.finding import organelle_genes
from marlow.genes.prediction.predicting import predict_genes

#: The folder, its model, and a relative's proteins. Without any, its own are changed at random.
NUCLEAR = {
    "human20": ("vertebrates", "dolphin.faa.gz"),
    "arabidopsis": ("plants", "brassica.faa.gz"),
    "cryptococcus": ("cryptococcus", None),
}
ORGANELLES = ["human-mito", "fly-mito", "worm-mito", "arabidopsis-plastid", "arabidopsis-mito"]
SPACING, ORGANELLE_SPACING, CHANGED = 20_000, 2000, 0.15


def with_indels(letters, spacing, rng):
    """The new sequence; and for each indel, its old place and the change in length."""
    places = np.sort(rng.choice(len(letters), len(letters) // spacing, replace=False))
    changes = rng.choice([-1, 1], len(places))
    copies = np.ones(len(letters), np.int8)
    copies[places] += changes.astype(np.int8)
    return np.frombuffer(letters, np.uint8).repeat(copies).tobytes(), places, changes


def old_place(place, places, changes):
    """Of a position on the new sequence."""
    shifts = np.append(0, np.cumsum(changes))
    return place - shifts[np.searchsorted(places + shifts[:-1], place)]


def judged(found, known, places, changes):
    """The genes that an indel has broken; those that are whole and flagged; and false flags."""

    def sites(transcript, moved):
        ends = [transcript.cds[0][0], *np.ravel(transcript.introns), transcript.cds[-1][1]]
        return tuple(old_place(np.array(ends, int), places, changes) if moved else ends)

    def is_broken(transcript):
        return any(np.diff(places.searchsorted(exon))[0] for exon in transcript.cds)

    flagged = {sites(gene.main, True) for gene in found if gene.main.breaks}
    broken = [gene for gene in known if all(map(is_broken, gene.transcripts))]
    whole = [g for g in broken if any(sites(each, False) in flagged for each in g.transcripts)]
    hit = [gene.span for gene in known if any(map(is_broken, gene.transcripts))]
    false = [each for each in flagged if not any(a < each[-1] and each[0] < b for a, b in hit)]
    return broken, whole, false


def relatives(path, letters, known, rng):
    with path.open("w") as file:
        for gene in known:
            residues = np.array([*translation(letters, gene.strand, gene.main, 1)])
            changed = 1 + np.flatnonzero(rng.random(len(residues) - 1) < CHANGED)
            residues[changed] = rng.choice([*"ACDEFGHIKLMNPQRSTVWY"], len(changed))
            file.write(f">{gene.id}\n{''.join(residues)}\n")
    return path


def is_covered(gene, places, exons):
    own = exons[exons.strand == (1 if gene.strand == "+" else -1)]
    inside = (at for exon in gene.main.cds for at in places[slice(*places.searchsorted(exon))])
    return all(own.overlapping(at, at + 1) for at in inside)


def row(name, clean, found, known, places, changes, exons=None):
    broken, whole, false = judged(found, known, places, changes)
    exact = {gene.main.cds for gene in clean}
    right = [gene for gene in broken if any(each.cds in exact for each in gene.transcripts)]
    covered = [gene for gene in broken if exons and is_covered(gene, places, exons)]
    cells = [
        name,
        f"{sum(bool(gene.main.breaks) for gene in clean)} of {len(clean)}",
        f"{len(whole)} of {len(broken)}",
        f"{sum(gene in whole for gene in covered)} of {len(covered)}" if covered else "",
        f"{sum(gene in whole for gene in right)} of {len(right)}",
        f"{len(false)} of {len(found)}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def nuclear(folder, work, model, proteins):
    rng = np.random.default_rng(0)
    [(seqid, letters)] = read_genome(folder / "test.fa.gz")
    known = marlow.read_annotation(folder / "test.gff3.gz").coding()
    path = folder / proteins if proteins else relatives(work / "own.faa", letters, known, rng)
    rough, *indels = with_indels(letters, SPACING, rng)
    clean, found = (
        marlow.predict(
            [SeqRecord(Seq(each), seqid)], model, evidence=marlow.Evidence(proteins=path), threads=1
        )
        for each in (letters, rough)
    )
    marks = marlow.Evidence(proteins=path).read({seqid: letters}, 1).marks
    row(folder.name, clean, found, known, *indels, marks[seqid][PROTEIN_EXONS])
    if folder.name == "arabidopsis":  # Only proteins can show the rate, so here it is given.
        told = GenomeEvidence(vetting=Vetting([], {}, {}, 1 / SPACING))
        found, _ = predict_genes({seqid: rough}, load_model(model), told, 1)
        row("arabidopsis, no evidence", clean, found, known, *indels)


def organelle(path):
    with gzip.open(path, "rt") as file:
        letters = bytes(SeqIO.read(file, "genbank").seq)
    kind = "plastid" if "plastid" in path.name else "mitochondrion"
    rough, *indels = with_indels(letters, ORGANELLE_SPACING, np.random.default_rng(0))
    clean, found = (organelle_genes("s", each, kind) for each in (letters, rough))
    row(path.name.removesuffix(".gb.gz"), clean, found, clean, *indels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, default=Path(), help="for simulated proteins")
    parser.add_argument("--sets", nargs="+", default=[*NUCLEAR, *ORGANELLES])
    options = parser.parse_args()
    print("| | Flagged when clean | Whole | Of the covered | Of the right | False flags |")
    for name in options.sets:
        if name in NUCLEAR:
            nuclear(options.data / name, options.work, *NUCLEAR[name])
        else:
            organelle(options.data / "organelles" / f"{name}.gb.gz")


if __name__ == "__main__":
    main()
