"""A scan's loci as GFF3 and as a table, and its window scores as bedGraph."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, TextIO

import numpy as np

from marlow.data.annotation import Gene, Transcript
from marlow.formats.annotation.gff3_merging import Element
from marlow.formats.annotation.gff3_output import GFF3_HEADER
from marlow.formats.files import FilePath
from marlow.formats.tables import write_table
from marlow.rna.scan.results import Locus, ScanResults

_COLUMNS = (
    "rank id sequence start end strand score qvalue rows identity conserved lies_in bases "
    "structure likely_class class_probability"
)


def as_elements(loci: list[Locus]) -> list[Element]:
    """In the order of the genome, with IDs that number them in the order given."""
    elements = []
    for rank, locus in sorted(enumerate(loci, start=1), key=lambda each: each[1].place):
        name, (start, end) = f"rna{rank}", locus.best_window
        tags = {
            "qvalue": [f"{locus.qvalue:.4g}"],
            "windows": [str(locus.windows)],
            "best_window": [f"{start + 1}-{end}"],
            "structure": [locus.structure],
            **{tag: [value] for tag, value in _class_of(locus).items() if value},
        }
        rna = Transcript(name, untranslated=(locus.place[1],), type="ncRNA", attributes=tags)
        strand: Literal["+", "-"] = "-" if locus.strand == "-" else "+"
        gene = Gene(name, locus.sequence, strand, (rna,), biotype="ncRNA", attributes=tags)
        elements.append(Element(gene, locus.score))
    return elements


def _class_of(locus: Locus) -> dict[str, str]:
    probability = f"{locus.class_probability:.3f}" if locus.likely_class else ""
    return {"likely_class": locus.likely_class, "class_probability": probability}


def write_loci(stream: TextIO, loci: Iterable[Element]) -> None:
    stream.writelines([GFF3_HEADER, *(each.row() for each in loci)])


def write_candidates(path: FilePath, scan: ScanResults, lies_in: Sequence[str]) -> None:
    """A row for each candidate, the best first. Those that are called have their ID."""
    rows = (
        (
            rank,
            f"rna{rank}" if rank <= len(scan.loci) else "",
            locus.sequence,
            locus.start + 1,
            locus.end,
            locus.strand,
            round(locus.score, 3),
            float(f"{locus.qvalue:.4g}"),
            len(locus.rows),
            round(locus.identity, 3) if len(locus.rows) > 1 else "",
            float(f"{locus.conserved:.2g}") if locus.conserved < 1 else "coding",
            place,
            locus.rows[0],
            locus.structure,
            *_class_of(locus).values(),
        )
        for rank, (locus, place) in enumerate(zip(scan.candidates, lies_in, strict=True), start=1)
    )
    write_table(path, _COLUMNS.split(), rows)


def write_track(stream: TextIO, scan: ScanResults) -> int:
    """Write the better strand of each place, by its cheap score, and count the bases written."""
    bases = 0
    for sequence, windows in groupby(_better_strands(scan), key=lambda row: row[0]):
        for start, end, score in _without_overlaps(row[1:] for row in windows):
            stream.write(f"{sequence}\t{start}\t{end}\t{score:.3f}\n")
            bases += end - start
    return bases


def _better_strands(scan: ScanResults) -> Iterator[tuple[str, int, int, float]]:
    for _, windows in scan.slices():
        scores = windows["screen"][:, 0, 0]
        best = np.fmax(scores[::2], scores[1::2])
        scored = ~np.isnan(best)
        places = windows[["sequence", "start", "end"]][::2][scored].tolist()
        for (number, start, end), score in zip(places, best[scored].tolist(), strict=True):
            yield scan.sequences[number], start, end, score


def _without_overlaps(
    ordered: Iterable[tuple[int, int, float]],
) -> Iterator[tuple[int, int, float]]:
    """bedGraph allows no overlap, so neighbours part in the middle of theirs."""
    windows = iter(ordered)
    left, right, value = next(windows)
    for start, end, score in windows:
        if end > right:
            border = max((start + right) // 2, left + 1)
            yield left, min(border, right), value
            left, right, value = (border if start < right else start), end, score
    yield left, right, value
