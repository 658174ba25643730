"""Aligning a file of proteins, to the GFF that miniprot would write."""

import gzip
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from marlow.data.genetic_code import genetic_code
from marlow.errors import file_error
from marlow.evidence.aligning.job import AlignmentJob
from marlow.evidence.aligning.protein_search.chains import LONGEST_INTRON
from marlow.evidence.aligning.protein_search.residues import ProteinSet
from marlow.evidence.aligning.protein_search.search import aligned_proteins
from marlow.formats.evidence.fasta_records import from_first_header
from marlow.formats.evidence.forms import is_nucleotides
from marlow.formats.evidence.miniprot import miniprot_rows
from marlow.formats.evidence.proteins import parse_proteins
from marlow.formats.files import read_lines

#: The lines of a pipe that tell what it holds.
_FIRST_LINES = 1000


def align_proteins(job: AlignmentJob) -> None:
    """A pipe comes here unseen. Unless it holds FASTA, it is copied for the reader to judge."""
    rest = read_lines(job.raw)
    first = list(islice(rest, _FIRST_LINES))
    lines: Iterator[str] = chain(first, rest)
    if from_first_header("".join(first)):
        if is_nucleotides(b"".join(each for _, each in parse_proteins(first, job.raw)).decode()):
            cause = "this is nucleotide FASTA, which belongs to --transcripts or --alignment"
            raise file_error(job.raw, None, cause)
        lines = _rows(parse_proteins(lines, job.raw), job)
    with job.output.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
        packed.writelines(map(str.encode, lines))


def _rows(records: Iterable[tuple[str, bytes]], job: AlignmentJob) -> Iterator[str]:
    names: list[str] = []

    def residues() -> Iterator[bytes]:
        for header, letters in records:
            names.append("".join(header.split()[:1]))
            yield letters

    yield "##gff-version 3\n"
    code = genetic_code(job.genetic_code)
    limits = job.longest_intron or LONGEST_INTRON, job.min_protein_identity
    found = aligned_proteins(ProteinSet.of(residues()), job.genome, code, job.threads, *limits)
    for number, (protein, alignment) in enumerate(found, 1):
        yield from miniprot_rows(alignment._replace(protein=names[protein]), f"match{number}")
