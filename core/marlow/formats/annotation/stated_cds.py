"""What the readers of annotation formats hand over."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from marlow.data.annotation import Attributes, Interval, Transcript

#: A reader's flaw for a CDS whose name is also on the other strand, until the cause is settled.
BOTH_STRANDS = "on both strands"
#: The source of a CDS in GenBank or EMBL.
FLAT = "INSDC"
_NONE: Mapping[Interval, Any] = {}
_RECODED = re.compile(r"pos:(.*?),\s*aa:\s*(\w+)")


@dataclass(slots=True)
class StatedCds:
    """One coding sequence as its file states it, before the genome has a say."""

    id: str
    #: Empty where the file names no gene.
    gene: str
    seqid: str
    strand: Literal["+", "-"]
    #: In ascending order, with or without the stop codon.
    pieces: list[Interval]
    phase: int = 0
    #: Of each of `pieces`, where the format states that; else -1, or empty for all.
    piece_phases: Sequence[int] = ()
    #: Who annotated it. One source keeps to one convention about codon rows and stop codons.
    source: str = ""
    start_codon: list[Interval] = field(default_factory=list)
    stop_codon: list[Interval] = field(default_factory=list)
    exons: list[Interval] = field(default_factory=list)
    #: The spans of the rows of its transcript, and of its gene. Namesakes bring several.
    mrnas: list[Interval] = field(default_factory=list)
    gene_spans: list[Interval] = field(default_factory=list)
    locus_tag: str = ""
    #: What the file calls its transcript and its gene.
    names: tuple[str, str] = ("", "")
    #: Whether the file says that the CDS runs on past its left end, or its right end.
    open_left: bool = False
    open_right: bool = False
    flaw: str | None = None
    #: Whether its rows, or those of its exons and parents, lie on both strands.
    mixes_strands: bool = False
    #: A flat file's qualifiers.
    attributes: Attributes | None = None
    #: Whether `exons` may be another protein's.
    shares_exons: bool = False
    #: Of pieces that have an ID each, and are held together only by a name.
    piece_ids: Mapping[Interval, str] = field(default_factory=lambda: _NONE)
    #: The ID that the file gives to this CDS and to another.
    reused_id: str = ""
    #: INSDC's qualifiers: `transl_table`, `exception`, and `transl_except` as amino acids by codon.
    table: int | None = None
    exception: str = ""
    recoded: Mapping[Interval, str] = field(default_factory=lambda: _NONE)
    #: Whether the file gives the protein too, as `translation`.
    has_protein: bool = False
    #: The length of its sequence, if that is circular.
    circle: int = 0
    #: Posterior probabilities, where Marlow stated them: of the whole CDS, and by piece.
    probability: float | None = None
    piece_probabilities: Mapping[Interval, float] = field(default_factory=lambda: _NONE)


def stated_table(text: str) -> int | None:
    """The number in a `transl_table` qualifier."""
    if not (text := text.strip('" ')):
        return None
    if not text.isdecimal() or len(text) > 2:
        raise ValueError(f"transl_table must be the number of a genetic code, not '{text}'")
    return int(text)


def recoded_codons(text: str) -> dict[Interval, str]:
    """The amino acids that `transl_except` qualifiers state, by the span of their codons."""
    found = {}
    for location, residue in _RECODED.findall(text):
        if places := [int(place) for place in re.findall(r"\d{1,13}", location)]:
            found[min(places) - 1, max(places)] = residue
    return found


def codon_number(
    codon: Interval, transcript: Transcript, strand: str, phase: int, circle: int
) -> int | None:
    """Which whole codon of the CDS begins where this one does, if any. `circle` is a length."""
    first = codon[0] if strand == "+" else codon[1] - 1
    before = -phase
    for start, end in transcript.cds[:: 1 if strand == "+" else -1]:
        for place in first, first + circle:
            if start <= place < end:
                before += place - start if strand == "+" else end - 1 - place
                return None if before % 3 else before // 3
        before += end - start
    return None


def flaw_of_exception(exception: str) -> str | None:
    """The flaw that an INSDC `exception` qualifier stands for."""
    if "trans-splicing" in exception:
        return "trans-spliced"
    if "ribosomal slippage" in exception:
        return "frameshifted"
    return "annotated exception" if exception else None
