"""A transcript's exceptions, from INSDC's qualifiers and back to them. All formats use these."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from marlow.data.annotation import Attributes, Gene, Transcript, along
from marlow.data.cds_exceptions import (
    LOW_QUALITY,
    SLIPPAGE,
    TRANS_SPLICING,
    CdsException,
    Edited,
    Frameshift,
    InnerStop,
    Interval,
    OtherException,
    Piece,
    Recoded,
    TransSpliced,
)
from marlow.formats.annotation.insdc_words import (
    ARTIFICIAL,
    OTHER_PROTEIN,
    location,
    placed,
    spelled,
)
from marlow_kernels.cds_pieces import short_gaps

#: The cause of a CDS of which a flat file's record has only a part.
ELSEWHERE = "continues on another sequence"
EXCEPTION_TAGS = ("exception", "transl_except", "translation")
#: A shorter gap in a CDS is an annotator's way to step over a frameshift.
_SHORTEST_GAP = 4
#: NCBI takes no shorter one, so such a gap is the frameshift whose cause is stated.
SHORTEST_INTRON = 10
_OF_FRAMESHIFTS = (SLIPPAGE, *ARTIFICIAL, "artificial frameshift")


def stated_exceptions(tags: Attributes, pseudo: bool = False) -> Iterator[CdsException]:
    """What a CDS's attributes state. Its pieces, and so its frameshifts, are yet to be added."""
    exception, recoded, protein = (text_of(tags, tag) for tag in EXCEPTION_TAGS)
    causes = [spelled(text.strip()) for text in exception.split(",") if text.strip()]
    causes += [SLIPPAGE] * ("ribosomal_slippage" in tags)
    is_broken, stops = pseudo or LOW_QUALITY in causes, False
    for codon, stated in placed(recoded):
        if (residue := _residue(stated)) == "OTHER" and is_broken:
            stops = True
            yield InnerStop(tuple(codon), cause=LOW_QUALITY * (LOW_QUALITY in causes))
        elif stated:
            yield Recoded(tuple(codon), residue)
    for cause in dict.fromkeys(causes):
        if cause in (TRANS_SPLICING, ELSEWHERE):
            yield TransSpliced(cause=cause)
        elif cause in OTHER_PROTEIN or (protein and cause not in _OF_FRAMESHIFTS):
            yield Edited(protein, cause)
        elif not (stops and cause == LOW_QUALITY):
            yield OtherException(cause)


def _residue(name: str) -> str:
    """As `transl_except` spells it."""
    from Bio.Data.IUPACData import protein_letters_3to1_extended as letters

    name = re.sub("(?i)^sel.*", "Sec", re.sub("(?i)^pyr.*", "Pyl", name)).capitalize()
    return name if name in letters else "TERM" if name == "Term" else "OTHER"


def with_frameshifts(
    stated: Sequence[CdsException], cds: Sequence[Interval], pseudo: bool = False
) -> tuple[CdsException, ...]:
    """A stated cause goes to each gap that is too short for an intron."""
    causes = [each.cause for each in stated if each.cause in _OF_FRAMESHIFTS] if stated else []
    if not (gaps := short_gaps(cds, SHORTEST_INTRON if causes or pseudo else _SHORTEST_GAP)):
        return tuple(stated)
    cause = causes[0] if causes else ""
    others = (each for each in stated if each != OtherException(cause))
    return *(Frameshift(gap, cause) for gap in gaps), *others


def with_exceptions(transcript: Transcript) -> Transcript:
    """One that a program has made may have them only as attributes."""
    if transcript.exceptions or not (stated := [*stated_exceptions(transcript.attributes)]):
        return transcript
    return replace(transcript, exceptions=with_frameshifts(stated, transcript.cds))


def exception_tags(transcript: Transcript, strand: str) -> Attributes:
    """The attributes that state its exceptions."""
    tags = {
        "exception": causes_of(transcript),
        "transl_except": [
            f"(pos:{location(codon_path(each, transcript, strand))},aa:{each.residue})"
            for each in transcript.excepted(Recoded)
        ],
        "translation": [each.protein for each in transcript.excepted(Edited)[:1] if each.protein],
    }
    return {tag: values for tag, values in tags.items() if values}


def causes_of(transcript: Transcript) -> list[str]:
    return list(dict.fromkeys(each.cause for each in transcript.exceptions if each.cause))


def is_pseudo(gene: Gene, transcript: Transcript) -> bool:
    """One isoform may be, or one copy that Liftoff found broken."""
    marks = (
        text_of(transcript.attributes, tag).lower() for tag in ("pseudo", "inframe_stop_codon")
    )
    return gene.biotype == "pseudogene" or "true" in marks


def is_edited(transcript: Transcript) -> bool:
    """Whether the databases will take a protein that is not its CDS's translation."""
    return any(each.cause in OTHER_PROTEIN for each in transcript.excepted(Edited))


def codon_path(recoded: Recoded, transcript: Transcript, strand: str) -> list[Piece]:
    """On the strand of the piece that holds it."""
    at = recoded.codon[0][0]
    signs = (sign for start, end, sign in transcript.path(strand) if start <= at < end)
    return along(recoded.codon, next(signs, strand))


def text_of(attributes: Attributes, tag: str) -> str:
    """An attribute that has one value, in which GFF3 may have left commas unescaped."""
    return values if isinstance(values := attributes.get(tag, ""), str) else ",".join(values)
