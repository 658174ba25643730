"""Whether the report's verdict tells sound runs from others: `verdicts.py DATA [--part test]`.

Each run is `annotate` on a small piece of a genome, as it is or spoiled. It is sound if its gene F1
against the piece's annotation reaches 50. The thresholds were chosen on `train`.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import marlow
from marlow.data.annotation import Gene, Transcript
from marlow.data.genetic_code import coding_sequence
from marlow.evidence.sources import Evidence
from marlow.formats.fasta import fasta_entry, read_genome
from marlow.report.results import AnnotationReport

SOUND_F1 = 50


class Piece(NamedTuple):
    species: str
    #: Where it starts on the longest sequence of `train`, and of `test`, and its length; in kb.
    starts: tuple[int | None, int | None]
    length: int
    #: What is done to it: a word of `contigs`, or "transcripts" to give its own as evidence.
    change: str = ""
    genetic_code: int | None = None


PIECES = {
    "fission yeast": Piece("pombe", (1000, 600), 150),
    "fission yeast, 30 kb": Piece("pombe", (2000, 900), 30),
    "Cryptococcus": Piece("cryptococcus", (500, 500), 150),
    "Plasmodium": Piece("plasmodium", (400, 400), 150),
    "Arabidopsis": Piece("arabidopsis", (3000, 2000), 200),
    "Arabidopsis, 20 kb contigs": Piece("arabidopsis", (5000, 3000), 200, "draft"),
    "fly": Piece("fly", (8000, 5000), 250),
    "Arabidopsis, pericentromere": Piece("arabidopsis", (13_300, None), 1500),
    "the same, unmasked": Piece("arabidopsis", (15_000, None), 1500, "unmasked"),
    "human": Piece("human20", (2500, 5000), 600),
    "human, with transcripts": Piece("human20", (1400, 1580), 330, "transcripts"),
    "fission yeast, 1 kb contigs": Piece("pombe", (1000, 600), 100, "shattered"),
    "Cryptococcus, an indel a kb": Piece("cryptococcus", (500, 500), 150, "indels"),
    "fission yeast, an indel a kb": Piece("pombe", (1000, 600), 150, "indels"),
    "fission yeast, read in code 6": Piece("pombe", (1000, 600), 150, genetic_code=6),
    "fission yeast, shuffled": Piece("pombe", (1000, 600), 100, "shuffled"),
}


def contigs(letters: bytes, change: str) -> dict[str, bytes]:
    """Each is named by its start. Indels come in pairs, so that the places hold."""
    rng, bases = np.random.default_rng(0), np.frombuffer(letters, np.uint8)
    if change == "shuffled":
        letters = rng.permutation(bases).tobytes()
    if change == "indels":
        at = np.sort(rng.choice(len(bases) - 1, len(bases) // 2000 * 2, replace=False))
        copies = np.ones(len(bases), int)
        copies[at[::2]], copies[at[1::2]] = 0, 2
        letters = np.repeat(bases, copies).tobytes()
    size = {"draft": 20_000, "shattered": 1000}.get(change, len(letters))
    letters = letters.upper() if change == "unmasked" else letters
    return {f"at{at}": letters[at : at + size] for at in range(0, len(letters), size)}


def transcripts(genes: list[Gene], letters: bytes) -> Iterator[str]:
    for each, strand in ((each, gene.strand) for gene in genes for each in gene.transcripts):
        bases = coding_sequence(letters, strand, Transcript("", each.exons)).decode()
        yield from (fasta_entry(f"{each.id}.{copy}", bases) for copy in range(5))


def judged(
    piece: Piece, start: int, data: Path, part: str, folder: Path
) -> tuple[float, AnnotationReport]:
    """The gene F1 of its run, and the report."""
    records = read_genome(data / piece.species / f"{part}.fa.gz")
    seqid, letters = max(records, key=lambda record: len(record.letters))
    end = start + 1000 * piece.length
    known = marlow.read_annotation(data / piece.species / f"{part}.gff3.gz").coding()
    known = [g for g in known if g.seqid == seqid and start <= g.span[0] and g.span[1] <= end]
    folder.mkdir(parents=True, exist_ok=True)
    pieces = contigs(letters[start:end], piece.change).items()
    (folder / "genome.fa").write_text("".join(fasta_entry(n, own.decode()) for n, own in pieces))
    (reads := folder / "reads.fa").write_text("".join(transcripts(known, letters)))
    report = marlow.annotate(
        folder / "genome.fa",
        folder / "run",
        evidence=Evidence(transcripts=[reads] if piece.change == "transcripts" else []),
        genetic_code=piece.genetic_code,
        skip="rna-genes",
        threads=1,
    )
    chains = {each.cds: gene.id for gene in known for each in gene.transcripts}
    found = marlow.read_annotation(folder / "run/genes.gff3")
    right = {
        chains.get(tuple((a + at, b + at) for a, b in gene.main.cds))
        for gene in found
        for at in [start + int(gene.seqid.removeprefix("at"))]
    }
    return 200 * len(right - {None}) / max(len(known) + len(found), 1), report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["train", "test"], default="train")
    parser.add_argument("--folder", type=Path, help="keeps the runs, so that they can be resumed")
    options = parser.parse_args()
    print("| Run | Genes | Gene F1 | Verdict is right | Problems |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, piece in PIECES.items():
            if (start := piece.starts[options.part == "test"]) is None:
                continue
            folder = Path(options.folder or scratch, options.part, re.sub(r"\W+", "-", name))
            f1, report = judged(piece, 1000 * start, options.data, options.part, folder)
            problems = [each.topic for each in report.findings if each.advice]
            is_right = "yes" if bool(problems) == (f1 < SOUND_F1) else "no"
            cells = name, report.genes, f"{f1:.0f}", is_right, ", ".join(problems).lower()
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
