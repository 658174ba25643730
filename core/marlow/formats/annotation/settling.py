"""From coding sequences as a file states them to genes: the genome settles phases and ends."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from marlow.data.annotation import (
    PROTEIN_CODING,
    Gene,
    Interval,
    Transcript,
    along,
    joined,
    outside,
    spans_of,
)
from marlow.data.cds_exceptions import EDITING, SLIPPAGE, TRANS_SPLICING, Frameshift, TransSpliced
from marlow.data.genetic_code import (
    coding_sequence,
    genetic_code,
    residues_of,
    spliced,
    start_codons,
)
from marlow.formats.annotation.circular import twice_around
from marlow.formats.annotation.exception_tags import causes_of, with_frameshifts
from marlow.formats.annotation.gff3_output import SOURCE
from marlow.formats.annotation.misfits import MISFIT, has_slipped, is_misfit, is_whole, name_misfits
from marlow.formats.annotation.stated_cds import FLAT, StatedCds
from marlow.formats.files import FilePath
from marlow.formats.sequence_names import some_names
from marlow_kernels.cds_pieces import unbroken

log = logging.getLogger(__name__)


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

    loci: dict[tuple[str, str, Literal["+", "-"]], list[tuple[Transcript, str | None, bool]]] = {}
    tables, slipped, circling, beyond = {}, {}, set(), set()
    contradicted = Counter[tuple[str, str, Literal["+", "-"]]]()
    stated.reverse()
    while stated:
        transcript = stated_transcript(cds := stated.pop())
        letters, code = genome.get(cds.seqid), cds.table or table
        locus, end = (cds.gene, cds.seqid, cds.strand), transcript.cds[-1][1]
        if letters is not None and end > len(letters):
            flaw: str | None = "past the end of the sequence"
            beyond.add(locus)
        elif cds.circle and end > cds.circle:
            flaw = "crosses the origin"
            circling.add(locus)
        else:
            flaw = _stated_flaw(cds, transcript)
        open5 = transcript.partial5 or (cds.source in lists_starts and not cds.start_codon)
        open3 = transcript.partial3 or (cds.source in lists_stops and not cds.stop_codon)
        if letters is None:
            if (open5 := open5 or bool(transcript.phase)) or open3:
                transcript = replace(transcript, partial5=open5, partial3=open3)
        elif transcript.phase or not is_whole(transcript, cds.strand, letters, code):
            transcript = _settled_ends(cds, transcript, letters, code)
            said = [
                is_open or (False if cds.source in marks | lists else None)
                for is_open, lists in ((open5, lists_starts), (open3, lists_stops))
            ]
            if not flaw and is_misfit(cds, transcript, letters, code, said):
                flaw = MISFIT
                contradicted[locus] += 1
            if not flaw and said == [None, None] and transcript.partial5 and transcript.partial3:
                slipped[locus] = has_slipped(transcript, cds.strand, letters, code)
        if utrs and cds.exons and (pieces := outside(joined(cds.exons), transcript.cds)):
            transcript = replace(transcript, untranslated=pieces)
        loci.setdefault(locus, []).append((transcript, flaw, cds.pseudo))
        if cds.table:
            tables[locus] = cds.table

    # Unless most have, the file has fragments, and some are whole nearby by chance.
    off = set(filter(slipped.get, slipped)) if 2 * sum(slipped.values()) > len(slipped) else set()
    genes = []
    for locus, isoforms in loci.items():
        if len(isoforms) > 1:
            isoforms.sort(key=lambda isoform: isoform[0].id)
        transcripts, flaws, pseudo = zip(*isoforms, strict=True)
        misfit = locus in off or contradicted.get(locus) == len(isoforms)
        flaw = MISFIT if misfit else flaws[0] if all(flaws) else None
        biotype = "pseudogene" if all(pseudo) else PROTEIN_CODING
        fields = *locus, transcripts, flaw, tables.get(locus), biotype
        genes.append(Gene(*fields, misfit=misfit, across_origin=locus in circling))
    misfits = contradicted.keys() | beyond
    whole = {(gene.id, gene.seqid, gene.strand) for gene in genes if misfits and not gene.flaw}
    name_misfits(path, set() if quiet else misfits | off, whole)
    return sorted(genes, key=place_of)


def place_of(gene: Gene) -> tuple[object, ...]:
    """What genes are sorted by."""
    return gene.seqid, *gene.span, gene.strand, gene.id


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


def stated_transcript(cds: StatedCds) -> Transcript:
    """With its stop codon and its exceptions, before the genome has a say."""
    if (trans := cds.trans) and trans.pieces:
        *path, (start, end, strand) = trans.pieces
        path += along(_with_stop([(start, end)], cds.stop_codon, strand), strand)
        whole, trans = tuple(spans_of(path)), TransSpliced(tuple(path))
    else:
        whole = _with_stop(cds.pieces, cds.stop_codon, cds.strand)
    stated = (*cds.exceptions, trans) if trans else cds.exceptions
    exceptions = with_frameshifts(stated, whole, cds.pseudo)
    phase, scores = 0 if cds.start_codon else cds.phase, cds.piece_probabilities
    by_exon = tuple(map(scores.__getitem__, whole)) if scores and scores.keys() >= {*whole} else ()
    fields = cds.id, whole, phase, *cds.open_ends, cds.probability, by_exon
    return Transcript(*fields, exceptions=exceptions)


def _with_stop(pieces: list[Interval], codon: list[Interval], strand: str) -> tuple[Interval, ...]:
    """Join the stop codon to the CDS, be it inside it, beside it or in exons of its own."""
    if codon:
        beyond = outside(codon, pieces)
        pieces = sorted([*pieces, *(p for p in beyond if (p > pieces[0]) == (strand == "+"))])
    return unbroken(pieces)


def _add_implied_stops(stated: list[StatedCds], genome: Mapping[str, bytes], table: int) -> None:
    """Find the stop codons of sources that neither count them in the CDS nor give them rows.

    A source is judged as a whole, since a partial CDS may be followed by a stop by chance.
    """
    votes, followed = Counter[str](), []
    for cds in stated:
        if cds.seqid in genome and not cds.trans:
            letters, code = genome[cds.seqid], genetic_code(cds.table or table)
            if code.is_stop(spliced(letters, cds.pieces, cds.strand)[-3:]):
                votes[cds.source] -= 1
            elif stop := stop_after(cds, letters, cds.table or table):
                votes[cds.source] += 1
                followed.append((cds, stop))
    for cds, stop in followed:
        if votes[cds.source] > 0 and not cds.open_ends[1]:
            cds.stop_codon = cds.stop_codon or stop


def stop_after(cds: StatedCds, letters: bytes, table: int) -> list[Interval]:
    """The next codon, if it is a stop. It follows the exons where they reach that far."""
    if cds.strand == "+":
        end = cds.pieces[-1][1]
        places = [p for a, b in cds.exons for p in range(max(a, end), b)[:3]][:3]
        unspliced = end, end + 3
    else:
        start = cds.pieces[0][0]
        places = [p for a, b in cds.exons for p in range(a, min(b, start))[-3:]][-3:]
        unspliced = max(0, start - 3), start
    codon = [(place, place + 1) for place in places] if len(places) == 3 else [unspliced]
    return codon if genetic_code(table).is_stop(spliced(letters, codon, cds.strand)) else []


def _settled_ends(cds: StatedCds, stated: Transcript, letters: bytes, table: int) -> Transcript:
    """Take the phase and the partial ends from the sequence, since files often get them wrong."""
    if EDITING in causes_of(stated):  # The genome need not have its codons.
        return replace(stated, partial5=stated.partial5 or bool(stated.phase))
    if is_whole(stated, cds.strand, letters, table):
        return replace(stated, phase=0)
    bases = coding_sequence(letters, cds.strand, stated)
    framed = (replace(stated, phase=phase) for phase in range(3))
    frames = [residues_of(bases, cds.strand, each, table, cds.circle) for each in framed]
    opens = [phase for phase in range(3) if "*" not in frames[phase][:-1]]
    # A poly(A) tail may complete the last codon.
    stopping = [p for p, f in enumerate(frames) if f[-1:] == "*" and p + 3 * len(f) >= len(bases)]
    phase = stated.phase
    if opens and phase not in opens:
        phase = max(opens, key=lambda p: p in stopping)
    # The standard code's other start codons are so rare that they need a reason.
    others = start_codons(table) if table != 1 or cds.exceptions else ()
    starts = not phase and (frames[0][:1] == "M" or bases[:3].decode() in others)
    # A frameshifted CDS has no open frame, yet it may be whole.
    stops = phase in stopping if opens else genetic_code(table).translate(bases[-3:]) == "*"
    five, three = stated.partial5 or not starts, stated.partial3 or not stops
    return replace(stated, phase=phase, partial5=five, partial3=three)


def _stated_flaw(cds: StatedCds, transcript: Transcript) -> str | None:
    """What its file gives as a reason not to learn from it, in the words of `Gene.flaw`."""
    if cds.pseudo:
        return "pseudogene"
    if cds.trans:
        return "trans-spliced" if cds.trans.cause == TRANS_SPLICING else cds.trans.cause
    if not transcript.exceptions:
        return None
    if (causes := causes_of(transcript)) and SLIPPAGE not in causes:
        return "annotated exception"
    return "frameshifted" if causes or transcript.excepted(Frameshift) else None
