"""Reading curated genes, and telling which predictions are in their way."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from marlow.data.annotation import (
    Annotation,
    Gene,
    Interval,
    Transcript,
    joined,
    length_of,
    shared_bases,
)
from marlow.errors import file_error
from marlow.formats.annotation.bare_genes import bare_genes
from marlow.formats.annotation.gff3_output import gff3_rows
from marlow.formats.annotation.misfits import MISFIT
from marlow.formats.annotation.reading import annotation_text, collection_paused, parse_annotation
from marlow.formats.annotation.settling import ACROSS_ORIGIN
from marlow.formats.files import FilePath
from marlow.formats.gff_row import row_of
from marlow.formats.sequence_names import some_names
from marlow.genes.assembly.preparation import Assembly


class CuratedFiles:
    """Files of curated genes. Each is read once, as a pipe must be, before the code is known."""

    def __init__(self, paths: Sequence[FilePath], genome: Assembly) -> None:
        self._texts = [(path, annotation_text(path)) for path in paths]
        self._genome = genome

    @collection_paused()
    def genes(self, table: int, *, quiet: bool = False) -> Annotation:
        """Each has the rows of GFF3 that it will be written as. `table` is the nuclear code.

        While that is a guess, be `quiet` about the genes that do not translate.
        """
        sequences = self._genome.sequences
        parsed = (
            (path, parse_annotation(text, path, sequences, table, self._code_of, quiet=quiet))
            for path, text in self._texts
        )
        return Annotation(_checked(parsed, self._genome, table), genetic_code=table)

    def _code_of(self, seqid: str) -> int | None:
        return self._codes[seqid] if seqid in self._genome.organelles else None

    @cached_property
    def _codes(self) -> dict[str, int]:
        # Late, so that other runs need not load HMMER.
        from marlow.genes.organelles.codes import organelle_codes

        return organelle_codes(self._genome)


def _checked(
    files: Iterable[tuple[FilePath, Annotation]], genome: Assembly, table: int
) -> list[Gene]:
    genes, homes = [], dict[str, tuple[int, str]]()
    for number, (path, annotation) in enumerate(files):
        if not (own := [*annotation, *bare_genes(annotation.other_rows)[0]]):
            raise file_error(path, None, "holds no gene to keep")
        if absent := {gene.seqid for gene in own} - genome.sequences.keys():
            raise file_error(path, None, f"has genes on {some_names(absent)}, not in the genome")
        if beyond := {gene.id for gene in own if _is_beyond(gene, genome.sequences)}:
            raise file_error(path, None, f"{some_names(beyond)}: past the end of the sequence")
        if twice := {
            name
            for gene in own
            for name in (gene.id, *(each.id for each in gene.transcripts))
            if homes.setdefault(name, (number, gene.seqid)) != (number, gene.seqid)
        }:
            raise file_error(path, None, f"two genes to keep have one ID: {some_names(twice)}")
        for gene in own:
            if not gene.rows:
                gene = replace(gene, source=gene.source or ".")
            genes.append(gene.with_rows(_whole_rows(gene, table)))
    return genes


def _whole_rows(gene: Gene, table: int) -> list[str]:
    """Its own rows, after any parent that they name and lack, without which GFF3 is invalid."""
    if not (rows := list(gene.rows)):
        return list(gff3_rows(gene, None, table))
    if _named(rows, "Parent") - _named(rows, "ID"):
        for row in reversed(list(gff3_rows(gene, None, table))):
            if _named([row], "ID") & (_named(rows, "Parent") - _named(rows, "ID")):
                rows.insert(0, row)
    return rows


def _named(rows: Iterable[str], tag: str) -> set[str]:
    return {name for row in rows for name in row_of(row).attributes.get(tag, ())}


def _is_beyond(gene: Gene, genome: Mapping[str, bytes]) -> bool:
    return gene.extent[1] > len(genome[gene.seqid]) and gene.flaw != ACROSS_ORIGIN


class Places:
    """Stretches of sequences, for asking about one gene at a time."""

    def __init__(self, spans: Iterable[tuple[str, Interval]]) -> None:
        groups = defaultdict(list)
        for name, span in spans:
            groups[name].append(span)
        self._spans = {name: joined(each) for name, each in groups.items()}

    @classmethod
    def of(cls, stretches: Mapping[str, Iterable[Interval]]) -> "Places":
        return cls((name, span) for name, spans in stretches.items() for span in spans)

    def gaps(self, name: str, start: int, end: int) -> list[Interval]:
        """The parts of a stretch that they leave free."""
        spans, free = self._spans.get(name, []), []
        row = bisect_right(spans, start, key=lambda span: span[1])
        while row < len(spans) and spans[row][0] < end:
            free.append((start, spans[row][0]))
            start, row = spans[row][1], row + 1
        return [(a, b) for a, b in (*free, (start, end)) if a < b]

    def touch(self, name: str, span: Interval) -> bool:
        return self.gaps(name, *span) != [span]


class Claims:
    """Where curated genes allow no prediction: their CDS, and the exons of pseudogenes."""

    def __init__(self, curated: Iterable[Gene], genome: Mapping[str, bytes]) -> None:
        claimed = [
            (gene, piece)
            for gene in curated
            for start, end in _claimed(gene)
            for length in [len(genome[gene.seqid])]
            for piece in [(start, end), (start - length, end - length)][: 1 + (end > length)]
        ]
        self.pieces = Places((gene.seqid, piece) for gene, piece in claimed)
        self._stranded = Places((gene.strand + gene.seqid, piece) for gene, piece in claimed)

    def cleared(self, gene: Gene) -> Gene | None:
        """A prediction without the isoforms and UTRs that are in the way; None if it all is."""
        if not self.pieces.touch(gene.seqid, gene.extent):
            return gene
        if self._bars(gene, gene.main):
            return None
        isoforms = (self._trimmed(gene, t) for t in gene.transcripts if not self._bars(gene, t))
        return replace(gene, transcripts=tuple(isoforms))

    def _bars(self, gene: Gene, isoform: Transcript) -> bool:
        """An intron may hold a gene of the other strand. On its own strand, that is a fusion."""
        span = isoform.cds[0][0], isoform.cds[-1][1]
        return self._stranded.touch(gene.strand + gene.seqid, span) or any(
            self.pieces.touch(gene.seqid, exon) for exon in isoform.cds
        )

    def _trimmed(self, gene: Gene, isoform: Transcript) -> Transcript:
        free = self.pieces.gaps(gene.seqid, *isoform.extent)
        left = next(start for start, end in free if end > isoform.cds[0][0])
        right = next(end for _, end in free if end >= isoform.cds[-1][1])
        pieces = ((max(start, left), min(end, right)) for start, end in isoform.untranslated)
        return replace(isoform, untranslated=tuple((a, b) for a, b in pieces if a < b))


def is_same_gene(found: Gene, curated: Gene) -> bool:
    """Whether they share over half of the shorter's CDS. An organelle's genes often share less."""
    if (found.seqid, found.strand) != (curated.seqid, curated.strand):
        return False
    ours, theirs = found.main.cds, _claimed(curated)
    return 2 * shared_bases(ours, theirs) > min(length_of(ours), length_of(theirs))


def _claimed(gene: Gene) -> list[Interval]:
    if gene.flaw == MISFIT:  # The true gene lies elsewhere, and is left to be predicted.
        return []
    is_pseudogene = gene.biotype == "pseudogene"
    return joined(p for t in gene.transcripts for p in t.cds or (t.exons if is_pseudogene else ()))
