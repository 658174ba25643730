"""Reading genes from any annotation format, so that every dialect gives the same genes."""

import gc
import io
import logging
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import replace

from marlow.data import genetic_code as codes
from marlow.data.annotation import Annotation, Gene, along, length_of, spans_of
from marlow.data.cds_exceptions import TransSpliced
from marlow.errors import MarlowError, file_error
from marlow.formats.annotation.circular import rewind, twice_around, unroll
from marlow.formats.annotation.flat_genes import FlatFeature, all_features, flat_annotation
from marlow.formats.annotation.genbank import coding_features, read_flat_file
from marlow.formats.annotation.gene_pred import gene_pred, is_gene_pred, named_apart
from marlow.formats.annotation.gff import read_gff
from marlow.formats.annotation.gff_families import Batches
from marlow.formats.annotation.misfits import is_whole
from marlow.formats.annotation.reused_ids import split_genes, split_transcripts
from marlow.formats.annotation.settling import (
    place_of,
    settled_genes,
    stated_transcript,
)
from marlow.formats.annotation.stated_cds import StatedCds, as_stated
from marlow.formats.annotation.whole_genes import whole_annotation
from marlow.formats.fasta import read_genome
from marlow.formats.files import FilePath, read_whole
from marlow.formats.rows import parsed, rows_of, with_first
from marlow.formats.sequence_names import require_shared_names, some_names

#: The longest known has 137,000 bases.
LONGEST_CDS = 10_000_000
_KEPT_BYTES = 1 << 25
_FLAT_FILE = re.compile(rb"(\s*\n)?(LOCUS( |\xc2\xa0)|ID( |\xc2\xa0){3})")  # Or no-break spaces.

log = logging.getLogger(__name__)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Genes hold no cycles, and searching millions of their tuples for one doubles the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled and not gc.get_freeze_count():
            gc.freeze()  # This and its undoing make them old, so that they are not searched now.
            gc.unfreeze()
        if enabled:
            gc.enable()


@collection_paused()
def read_annotation(
    path: FilePath, genome: FilePath | Mapping[str, bytes] | None = None, genetic_code: int = 1
) -> Annotation:
    """All of a GFF3, GTF, GenBank, EMBL or genePred file, with genes by sequence and start.

    The genome, a FASTA file or letters by name, settles phases, partial ends and stop codons.
    `genetic_code` is for the genes that state no `transl_table`.
    """
    if not isinstance(genome, Mapping):
        genome = {} if genome is None else dict(read_genome(genome))
    return parse_annotation(annotation_text(path), path, genome, genetic_code)._on(genome)


def parse_annotation(
    text: bytes,
    path: FilePath,
    genome: Mapping[str, bytes],
    genetic_code: int,
    code_of: Callable[[str], int | None] = lambda _: None,
    *,
    circles: Container[str] = (),
    quiet: bool = False,
) -> Annotation:
    """`read_annotation`, from the file's text. `code_of` a sequence comes before `genetic_code`.

    If the code is only a guess, the reading is `quiet` about genes that do not fit.
    """
    first, rows = with_first(rows_of(io.TextIOWrapper(io.BytesIO(text), "utf-8")))
    if flat := _FLAT_FILE.match(text):
        features = read_flat_file(text.decode(), path, genome, all_features)
        stated = [each for each in features if isinstance(each, StatedCds)]
    elif is_gene_pred(first):
        genes = named_apart(parsed(rows, path, gene_pred))
        return Annotation(sorted(genes, key=place_of), genetic_code=genetic_code)
    else:
        stated = read_gff(batches := Batches(text, path, genome, _KEPT_BYTES), path)
    for cds in stated:
        cds.table = cds.table or code_of(cds.seqid)
        cds.circle = len(genome[cds.seqid]) if cds.seqid in circles else cds.circle
    stated = _told_apart(stated, path, genome, genetic_code)
    genes = settled_genes(stated.copy(), path, genome, genetic_code, quiet=quiet)
    if flat:
        others = [each for each in features if isinstance(each, FlatFeature)]
        whole = flat_annotation(others, stated, genes)
    else:
        whole = whole_annotation(batches, text, stated, genes)
    return replace(whole, genes=sorted(whole, key=place_of), genetic_code=genetic_code)


@collection_paused()
def read_genes(
    annotation: FilePath | Annotation,
    genome: Mapping[str, bytes] | None = None,
    genetic_code: int = 1,
    *,
    utrs: bool = False,
) -> list[Gene]:
    """Only the genes that have a CDS, and from a file only `utrs` if asked, which is quicker."""
    if isinstance(annotation, Annotation):
        return annotation.coding()
    stated = read_stated(annotation, genome or {}, genetic_code)
    return settled_genes(stated, annotation, genome or {}, genetic_code, utrs=utrs)


def read_some_genes(path: FilePath) -> list[Gene]:
    """The genes of a file, coding or not. It must have some."""
    if not (genes := list(read_annotation(path))):
        raise file_error(path, None, "holds no exons, CDS or RNA genes")
    return genes


def name_of(annotation: FilePath | Annotation | None, role: str) -> str:
    """For messages: its file, or else its role."""
    return role if isinstance(annotation, Annotation) else str(annotation)


@collection_paused()
def read_stated(
    annotation: FilePath | Annotation, genome: Mapping[str, bytes], table: int
) -> list[StatedCds]:
    """The coding sequences as the file has them: namesakes are told apart, nothing is mended."""
    path = name_of(annotation, "the annotation")
    if isinstance(annotation, Annotation):
        # A gene that keeps the rows of its file is written as those, and so is judged by them.
        text = "".join([*annotation.other_rows, *(r for g in annotation for r in g.rows)]).encode()
        stated = [cds for g in annotation if not g.rows for cds in _isoforms(g, annotation, genome)]
    else:
        text, stated = annotation_text(annotation), []
    if _FLAT_FILE.match(text):
        stated = read_flat_file(text.decode(), path, genome, coding_features)
    else:
        stated += read_gff(Batches(text, path, genome), path)
    return _told_apart(stated, path, genome, table)


def _isoforms(gene: Gene, of: Annotation, genome: Mapping[str, bytes]) -> list[StatedCds]:
    circle = len(genome.get(gene.seqid, b"")) if gene.across_origin else 0
    if of.genetic_code != 1:
        gene = replace(gene, genetic_code=gene.genetic_code or of.genetic_code)
    return [as_stated(gene, each, circle) for each in gene.transcripts if each.cds]


def _told_apart(
    stated: list[StatedCds], path: FilePath, genome: Mapping[str, bytes], table: int
) -> list[StatedCds]:
    codes.genetic_code(table)
    require_shared_names(str(path), {cds.seqid for cds in stated}, "the genome", genome)
    for cds in stated:
        if length_of(cds.pieces + cds.stop_codon) > LONGEST_CDS:
            raise file_error(path, None, f"the CDS of '{cds.id}' has over {LONGEST_CDS:,} bases")
        if cds.table is not None and cds.seqid in genome:
            try:
                codes.genetic_code(cds.table)
            except MarlowError as error:
                raise file_error(path, None, f"the transl_table of '{cds.id}': {error}") from None
        if cds.circle:
            cds.circle = len(genome.get(cds.seqid, b"")) or cds.circle
            unroll(cds)
    stated = split_transcripts(stated, twice_around(genome, stated), table)
    for cds in stated:
        rewind(cds)
        if cds.trans and cds.seqid in genome:
            _find_order(cds, genome[cds.seqid], cds.table or table)
    if reused := split_genes(stated) | {cds.reused_id for cds in stated if cds.reused_id}:
        log.warning("%s: IDs used at several loci, kept apart: %s", path, some_names(reused))
    return stated


def _find_order(cds: StatedCds, letters: bytes, table: int) -> None:
    """Sorting a file loses the order of trans-spliced pieces. A whole protein may show it."""
    if not (cds.trans and (stated := cds.trans.pieces)):
        return
    ring = [p for sign in "+-" for p in along(spans_of(p for p in stated if p[2] == sign), sign)]
    for path in [stated, *(ring[at:] + ring[:at] for at in range(len(ring)))]:
        trans = TransSpliced(tuple(path))
        if is_whole(stated_transcript(replace(cds, trans=trans)), cds.strand, letters, table):
            cds.trans, cds.strand = trans, "-" if path[0][2] == "-" else "+"
            return


def require_genes(found: Sized, path: FilePath) -> None:
    """Refuse a file in which no gene was read: any verdict on it would mislead."""
    if not len(found):
        raise file_error(path, None, "holds no CDS, so no coding gene was read from it")


def annotation_text(path: FilePath, until: str | None = "\n##FASTA") -> bytes:
    """What `parse_annotation` takes."""
    text = read_whole(path, until)
    if not text or text.isspace():
        raise file_error(path, None, "is empty")
    return text
