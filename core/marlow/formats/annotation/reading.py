"""Reading genes from any annotation format, so that every dialect gives the same genes."""

import gc
import io
import logging
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal
from urllib.parse import unquote

from marlow.data import genetic_code as codes
from marlow.data.annotation import (
    PROTEIN_CODING,
    Annotation,
    Gene,
    Interval,
    Transcript,
    along,
    joined,
    outside,
    spans_of,
)
from marlow.data.cds_exceptions import (
    EDITING,
    SLIPPAGE,
    TRANS_SPLICING,
    Frameshift,
    Recoded,
    TransSpliced,
)
from marlow.data.genetic_code import GeneticCode, coding_sequence
from marlow.errors import MarlowError, file_error
from marlow.formats.annotation.circular import rewind, twice_around, unroll
from marlow.formats.annotation.exception_tags import causes_of, with_frameshifts
from marlow.formats.annotation.flat_genes import flat_annotation, other_features
from marlow.formats.annotation.genbank import coding_features, read_flat_file
from marlow.formats.annotation.gene_pred import gene_pred, is_gene_pred, named_apart
from marlow.formats.annotation.gff3_output import SOURCE, gff3_lines
from marlow.formats.annotation.gff_table import GffTable
from marlow.formats.annotation.misfits import MISFIT, has_slipped, is_misfit, is_whole, name_misfits
from marlow.formats.annotation.read_through import add_read_through, read_through_rows
from marlow.formats.annotation.reused_ids import split_genes, split_transcripts
from marlow.formats.annotation.stated_cds import FLAT, StatedCds
from marlow.formats.annotation.whole_genes import whole_annotation
from marlow.formats.fasta import read_genome
from marlow.formats.files import FilePath, read_whole
from marlow.formats.modifiers import Modifiers
from marlow.formats.rows import parsed, rows_of, with_first
from marlow.formats.sequence_names import require_shared_names, some_names

_PAST_THE_END = "past the end of the sequence"
#: The longest known has 137,000 bases.
LONGEST_CDS = 10_000_000
_FLAT_FILE = re.compile(rb"(\s*\n)?(LOCUS( |\xc2\xa0)|ID( |\xc2\xa0){3})")  # Or no-break spaces.
_REGION_CODE = re.compile(rb"\tregion\t[^\n]*;transl_table=(\d\d?)\b")

log = logging.getLogger(__name__)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Genes hold no cycles, and searching millions of their tuples for one doubles the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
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
    return parse_annotation(annotation_text(path), path, genome, genetic_code)


@collection_paused()
def read_to_convert(
    path: FilePath,
    genome: Mapping[str, bytes],
    titles: Mapping[str, str],
    genetic_code: int,
    with_fasta: bool,
) -> Annotation:
    """`read_annotation`, by the codes and the topology that the genome's headers state.

    It may come `with_fasta`, the sequences that end a GFF3 file. `##FASTA` is optional.
    """
    fasta = ""

    def before_fasta(text: bytes) -> bytes:
        nonlocal fasta
        if b">" not in text or not (start := text.find(b"\n>") + 1):  # One byte is found sooner.
            return text
        fasta = text[start:].decode().rstrip() + "\n"
        return text[:start]

    headers = {name: Modifiers.of(name, title) for name, title in titles.items()}
    genes = parse_annotation(
        before_fasta(annotation_text(path, None)) if with_fasta else annotation_text(path),
        path,
        genome,
        genetic_code,
        {name: each.code for name, each in headers.items()}.get,
        circles={name for name, each in headers.items() if each.circular},
    )
    return replace(genes, fasta=fasta)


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

    Unless the caller holds the text, it is freed before the genes are completed. If the code is
    only a guess, the reading is `quiet` about genes that do not fit.
    """
    first, rows = with_first(rows_of(io.TextIOWrapper(io.BytesIO(text), "utf-8")))
    if flat := _FLAT_FILE.match(text):
        stated = read_flat_file(text.decode(), path, genome, coding_features)
    elif is_gene_pred(first):
        genes = named_apart(parsed(rows, path, gene_pred))
        return Annotation(sorted(genes, key=_place), genetic_code=genetic_code)
    else:
        stated = (table := GffTable(text)).stated(path, genome)
    of_regions = _region_codes(text)
    for cds in stated:
        cds.table = cds.table or of_regions.get(cds.seqid) or code_of(cds.seqid)
        cds.circle = len(genome[cds.seqid]) if cds.seqid in circles else cds.circle
    add_read_through(stated, read_through_rows(text))
    stated = _told_apart(stated, path, genome, genetic_code)
    genes = settled_genes(stated.copy(), path, genome, genetic_code, quiet=quiet)
    genes = _with_stated_ends(genes, stated, genome, genetic_code)
    if not flat:
        del text, rows
        return replace(whole_annotation(table, path, stated, genes), genetic_code=genetic_code)
    others = read_flat_file(text.decode(), path, genome, other_features)
    whole = flat_annotation(others, stated, genes)
    return replace(whole, genes=sorted(whole, key=_place), genetic_code=genetic_code)


def _region_codes(text: bytes) -> dict[str, int]:
    """A `region` row may state the code for the CDS rows that state none."""
    tables = {}
    for found in _REGION_CODE.finditer(text):
        before = text[text.rfind(b"\n", 0, found.start()) + 1 : found.start()]
        tables[unquote(before.partition(b"\t")[0].decode())] = int(found[1])
    return tables


def _with_stated_ends(
    genes: list[Gene], stated: list[StatedCds], genome: Mapping[str, bytes], table: int
) -> list[Gene]:
    """Close the ends that lack ATG or a stop for a reason that the file gives.

    Such are another code's start codons, a `transl_except`, and RNA editing.
    """
    from Bio.Data.CodonTable import unambiguous_dna_by_id as tables

    special = {
        (cds.seqid, cds.id): cds
        for cds in stated
        if cds.seqid in genome and (cds.exceptions or (cds.table or table) != 1)
    }
    genome = twice_around(genome, special.values())

    def closed(gene: Gene, transcript: Transcript) -> Transcript:
        if not (cds := special.get((gene.seqid, transcript.id))):
            return transcript
        said, residues = stated_transcript(cds), [e.residue for e in transcript.excepted(Recoded)]
        bases = coding_sequence(genome[cds.seqid], cds.strand, transcript).decode()
        code, edited = tables[cds.table or table], EDITING in causes_of(transcript)
        # A recoded stop makes another frame look like the open one.
        phase = said.phase if residues or edited else transcript.phase
        starts = edited or "Met" in residues or bases[:3] in code.start_codons
        stops = (len(bases) - phase) % 3 == 0 and bases[-3:] in code.stop_codons
        stops = stops or edited or "TERM" in residues or not transcript.partial3
        partial5 = said.partial5 or bool(phase) or not starts
        return replace(
            transcript, phase=phase, partial5=partial5, partial3=said.partial3 or not stops
        )

    return [
        replace(gene, transcripts=tuple(closed(gene, each) for each in gene.transcripts))
        if special and any(each.partial5 or each.partial3 for each in gene.transcripts)
        else gene
        for gene in genes
    ]


@collection_paused()
def read_genes(
    path: FilePath, genome: Mapping[str, bytes] | None = None, genetic_code: int = 1
) -> list[Gene]:
    """The protein-coding genes of a GFF3, GTF, GenBank or EMBL file, by sequence and start.

    With the genome, the sequence settles phases, partial ends and stop codons that the file leaves
    out without a row for them. `genetic_code` is for the genes that state no `transl_table`.
    """
    genome = genome or {}
    return settled_genes(read_stated(path, genome, genetic_code), path, genome, genetic_code)


def read_some_genes(path: FilePath) -> list[Gene]:
    """The genes of a file, coding or not. It must have some."""
    if not (genes := list(read_annotation(path))):
        raise file_error(path, None, "holds no exons, CDS or RNA genes")
    return genes


@collection_paused()
def coding_genes(
    annotation: FilePath | Annotation,
    genome: Mapping[str, bytes],
    genetic_code: int,
    *,
    utrs: bool = False,
) -> list[Gene]:
    """The protein-coding genes of an annotation or of its file, from that with `utrs` or not."""
    if isinstance(annotation, Annotation):
        return annotation.coding()
    stated = read_stated(annotation, genome, genetic_code)
    return settled_genes(stated, annotation, genome, genetic_code, utrs=utrs)


def name_of(annotation: FilePath | Annotation | None, role: str) -> str:
    """For messages: its file, or else its role."""
    return role if isinstance(annotation, Annotation) else str(annotation)


def settled_genes(
    stated: list[StatedCds],
    path: FilePath,
    genome: Mapping[str, bytes],
    table: int,
    *,
    utrs: bool = False,
    quiet: bool = False,
) -> list[Gene]:
    """The genes that `read_stated` found in this file. `table` is for those that state no code.

    The list is emptied on the way, so that the genes can take its memory.
    """
    genome = twice_around(genome, stated)
    _find_missing_genes(stated)
    _report_reused_ids(stated, path)
    lists_starts = {cds.source for cds in stated if cds.start_codon}
    lists_stops = {cds.source for cds in stated if cds.stop_codon}
    marks = {cds.source for cds in stated if cds.open_left or cds.open_right} | {SOURCE, FLAT}
    _add_implied_stops(stated, genome, table)

    loci: dict[tuple[str, str, Literal["+", "-"]], list[tuple[Transcript, str | None]]] = {}
    tables, misfits, slipped = {}, set(), {}
    stated.reverse()
    while stated:
        cds = stated.pop()
        transcript = stated_transcript(cds)
        letters, code = genome.get(cds.seqid), cds.table or table
        flaw = _flaw(cds, transcript, letters)
        open5 = transcript.partial5 or (cds.source in lists_starts and not cds.start_codon)
        open3 = transcript.partial3 or (cds.source in lists_stops and not cds.stop_codon)
        if letters is None:
            ends = open5 or bool(transcript.phase), open3
            if ends != (transcript.partial5, transcript.partial3):
                transcript = replace(transcript, partial5=ends[0], partial3=ends[1])
        elif is_whole(transcript, cds.strand, letters, code):
            transcript = replace(transcript, phase=0) if transcript.phase else transcript
        else:
            transcript = _settle_ends(transcript, cds.strand, letters, codes.genetic_code(code))
            said = [
                is_open or (False if cds.source in marks or cds.source in lists else None)
                for is_open, lists in ((open5, lists_starts), (open3, lists_stops))
            ]
            flaw = flaw or (MISFIT if is_misfit(cds, transcript, letters, code, said) else None)
            if not flaw and said == [None, None] and transcript.partial5 and transcript.partial3:
                is_off = has_slipped(transcript, cds.strand, letters, code)
                slipped[cds.gene, cds.seqid, cds.strand] = is_off
        if flaw in (MISFIT, _PAST_THE_END):
            misfits.add((cds.seqid, cds.gene))
        if utrs and cds.exons and (pieces := outside(joined(cds.exons), transcript.cds)):
            transcript = replace(transcript, untranslated=pieces)
        if cds.table:
            tables[cds.gene, cds.seqid, cds.strand] = cds.table
        loci.setdefault((cds.gene, cds.seqid, cds.strand), []).append((transcript, flaw))

    if 2 * sum(slipped.values()) > len(slipped):  # Or the file has fragments, and this is chance.
        for locus in filter(slipped.get, slipped):
            loci[locus] = [(transcript, MISFIT) for transcript, _ in loci[locus]]
            misfits.add((locus[1], locus[0]))

    genes = []
    for locus, isoforms in loci.items():
        if len(isoforms) > 1:
            isoforms.sort(key=lambda pair: pair[0].id)
        transcripts, flaws = zip(*isoforms, strict=True)
        flaw = flaws[0] if all(flaws) else None
        biotype = flaw if flaw == "pseudogene" else PROTEIN_CODING
        genes.append(Gene(*locus, transcripts, flaw, tables.get(locus), biotype))
    genes.sort(key=_place)
    name_misfits(path, () if quiet else misfits)
    return genes


def _place(gene: Gene) -> tuple[object, ...]:
    return gene.seqid, *gene.span, gene.strand, gene.id


@collection_paused()
def read_stated(
    annotation: FilePath | Annotation, genome: Mapping[str, bytes], table: int
) -> list[StatedCds]:
    """The coding sequences as the file has them: namesakes are told apart, nothing is mended."""
    path = name_of(annotation, "the annotation")
    if isinstance(annotation, Annotation):
        text = "".join(gff3_lines(annotation)).encode()
    else:
        text = annotation_text(annotation)
    if _FLAT_FILE.match(text):
        stated = read_flat_file(text.decode(), path, genome, coding_features)
    else:
        of_regions, read_through = _region_codes(text), read_through_rows(text)
        columns, text = GffTable(text), b""
        stated = columns.stated(path, genome, keep_text=False)
        for cds in stated if of_regions else ():
            cds.table = cds.table or of_regions.get(cds.seqid)
        add_read_through(stated, read_through)
    return _told_apart(stated, path, genome, table)


def _told_apart(
    stated: list[StatedCds], path: FilePath, genome: Mapping[str, bytes], table: int
) -> list[StatedCds]:
    codes.genetic_code(table)
    require_shared_names(str(path), {cds.seqid for cds in stated}, "the genome", genome)
    for cds in stated:
        bases = 0
        for start, end in cds.pieces + cds.stop_codon:
            bases += end - start
        if bases > LONGEST_CDS:
            raise file_error(path, None, f"the CDS of '{cds.id}' has over {LONGEST_CDS:,} bases")
        if cds.table is not None and cds.seqid in genome:
            try:
                codes.genetic_code(cds.table)
            except MarlowError as error:
                raise file_error(path, None, f"the transl_table of '{cds.id}': {error}") from None
        if cds.circle and cds.seqid in genome:
            cds.circle = len(genome[cds.seqid])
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
    stated = cds.trans.pieces if cds.trans else ()
    ring = [p for sign in "+-" for p in along(spans_of(p for p in stated if p[2] == sign), sign)]
    for path in [stated, *(ring[at:] + ring[:at] for at in range(len(ring)))] if stated else ():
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


def _find_missing_genes(stated: list[StatedCds]) -> None:
    """A transcript with no gene joins one that it shares a coding exon with, or founds its own."""
    if all(cds.gene for cds in stated):
        return
    owners: dict[tuple[str, str, Interval], str] = {}
    for cds in sorted(stated, key=lambda cds: (not cds.gene, cds.pieces[0], cds.id)):
        exons = [(cds.seqid, cds.strand, piece) for piece in cds.pieces]
        cds.gene = cds.gene or next((owners[exon] for exon in exons if exon in owners), cds.id)
        owners.update(dict.fromkeys(exons, cds.gene))


def _report_reused_ids(stated: list[StatedCds], path: FilePath) -> None:
    home: dict[str, str] = {}
    if reused := {
        name
        for cds in stated
        for name in (cds.id, cds.gene)
        if home.setdefault(name, cds.seqid) != cds.seqid
    }:
        log.warning("%s: IDs used on several sequences, kept apart: %s", path, some_names(reused))


def _add_implied_stops(stated: list[StatedCds], genome: Mapping[str, bytes], table: int) -> None:
    """Find the stop codons of sources that neither count them in the CDS nor give them rows.

    A source is judged as a whole, since a partial CDS may be followed by a stop by chance.
    """
    votes: Counter[str] = Counter()
    followed_by_stop = []
    for cds in stated:
        if (letters := genome.get(cds.seqid)) is None or cds.trans:
            continue
        code = codes.genetic_code(cds.table or table)
        bases = coding_sequence(letters, cds.strand, Transcript("", tuple(cds.pieces)))
        if bases[-3:].decode() in code.stops or code.translate(bases[-3:]) == "*":
            votes[cds.source] -= 1
            continue
        following = next_codon(cds)
        after = coding_sequence(letters, cds.strand, Transcript("", tuple(following)))
        if code.translate(after) == "*":
            votes[cds.source] += 1
            followed_by_stop.append((cds, following))
    for cds, following in followed_by_stop:
        open3 = cds.open_right if cds.strand == "+" else cds.open_left
        if votes[cds.source] > 0 and not cds.stop_codon and not open3:
            cds.stop_codon = following


def next_codon(cds: StatedCds) -> list[Interval]:
    """The three bases after the CDS: along its exons where they reach that far, else unspliced."""
    if cds.strand == "+":
        end = cds.pieces[-1][1]
        places = [p for a, b in cds.exons for p in range(max(a, end), b)[:3]][:3]
        unspliced = end, end + 3
    else:
        start = cds.pieces[0][0]
        places = [p for a, b in cds.exons for p in range(a, min(b, start))[-3:]][-3:]
        unspliced = max(0, start - 3), start
    return [(place, place + 1) for place in places] if len(places) == 3 else [unspliced]


def _with_stop(pieces: list[Interval], codon: list[Interval], strand: str) -> list[Interval]:
    """Join the stop codon to the CDS, be it inside it, beside it or in exons of its own."""
    if codon:
        left, right = pieces[0][0], pieces[-1][1]
        if strand == "+":
            stop = [(max(start, right), end) for start, end in codon if end > right]
        else:
            stop = [(start, min(end, left)) for start, end in codon if start < left]
        pieces = sorted(pieces + stop)
    whole: list[Interval] = []
    reach = -1
    for piece in pieces:
        whole.append((whole.pop()[0], piece[1]) if piece[0] == reach else piece)
        reach = piece[1]
    return whole


def stated_transcript(cds: StatedCds) -> Transcript:
    """With its stop codon and its exceptions, before the genome has a say."""
    trans = cds.trans
    if trans and trans.pieces:
        *path, (start, end, strand) = trans.pieces
        path += along(_with_stop([(start, end)], cds.stop_codon, strand), strand)
        whole, trans = spans_of(path), TransSpliced(tuple(path))
    else:
        whole = _with_stop(cds.pieces, cds.stop_codon, cds.strand)
    exceptions = with_frameshifts((*cds.exceptions, trans) if trans else cds.exceptions, whole)
    partial5, partial3 = cds.open_left, cds.open_right
    if cds.strand == "-":
        partial5, partial3 = partial3, partial5
    phase = 0 if cds.start_codon else cds.phase
    by_exon: tuple[float, ...] = ()
    if (stated := cds.piece_probabilities) and stated.keys() >= set(whole):
        by_exon = tuple([stated[piece] for piece in whole])
    fields = cds.id, tuple(whole), phase, partial5, partial3, cds.probability, by_exon
    return Transcript(*fields, exceptions=exceptions)


def _settle_ends(
    transcript: Transcript, strand: str, letters: bytes, code: GeneticCode
) -> Transcript:
    """Take the phase and the partial ends from the sequence, since files often get them wrong."""
    bases = coding_sequence(letters, strand, transcript)
    starts = bases.startswith(b"ATG") and not transcript.partial5
    frames = [code.translate(bases[phase:]) for phase in range(3)]
    open_frames = [phase for phase in range(3) if "*" not in frames[phase][:-1]]
    stopping = [p for p in range(3) if (len(bases) - p) % 3 == 0 and frames[p].endswith("*")]
    if transcript.phase in open_frames or not open_frames:
        phase = transcript.phase
    else:
        phase = max(open_frames, key=lambda p: p in stopping)
    # A frameshifted CDS has no open frame, yet it may be whole.
    stops = phase in stopping if open_frames else code.translate(bases[-3:]) == "*"
    partial3 = transcript.partial3 or not stops
    return replace(transcript, phase=phase, partial5=bool(phase) or not starts, partial3=partial3)


def _flaw(cds: StatedCds, transcript: Transcript, letters: bytes | None) -> str | None:
    """What sets it apart from the genes that can be learned from, in the words of `Gene.flaw`."""
    if cds.pseudo:
        return "pseudogene"
    if cds.trans:
        return "trans-spliced" if cds.trans.cause == TRANS_SPLICING else cds.trans.cause
    if transcript.exceptions and (causes := causes_of(transcript)):
        return "frameshifted" if SLIPPAGE in causes else "annotated exception"
    if letters is not None and transcript.cds[-1][1] > len(letters):
        return _PAST_THE_END
    if cds.circle and transcript.cds[-1][1] > cds.circle:
        return "crosses the origin"
    return "frameshifted" if transcript.excepted(Frameshift) else None
