"""What the readers of annotation formats hand over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from marlow.data.annotation import Attributes, Gene, Interval, Transcript
from marlow.data.cds_exceptions import (
    TRANS_SPLICING,
    CdsException,
    Frameshift,
    OtherException,
    Piece,
    TransSpliced,
)
from marlow.formats.annotation.exception_tags import is_pseudo, stated_exceptions, with_exceptions
from marlow.formats.annotation.gff3_output import SOURCE
from marlow.formats.annotation.locus_tags import locus_tag_of

#: The source of a CDS in GenBank or EMBL.
FLAT = "INSDC"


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
    pseudo: bool = False
    #: Whether a CDS on the other strand has its name, for a reason that is yet to be found.
    has_namesake: bool = False
    #: Whether its rows, or those of its exons and parents, lie on both strands.
    mixes_strands: bool = False
    #: A flat file's qualifiers.
    attributes: Attributes | None = None
    #: Whether `exons` may be another protein's.
    shares_exons: bool = False
    #: Of pieces that have an ID each, and are held together only by a name.
    piece_ids: Mapping[Interval, str] | None = None
    #: The ID that the file gives to this CDS and to another.
    reused_id: str = ""
    #: Its `transl_table`.
    table: int | None = None
    #: Apart from the other exceptions, as the order of its pieces may be yet to be found.
    trans: TransSpliced | None = None
    exceptions: tuple[CdsException, ...] = ()
    #: The length of its sequence, if that is circular.
    circle: int = 0
    #: Posterior probabilities, where Marlow stated them: of the whole CDS, and by piece.
    probability: float | None = None
    piece_probabilities: Mapping[Interval, float] | None = None

    @property
    def open_ends(self) -> tuple[bool, bool]:
        """At 5', and at 3'."""
        left, right = self.open_left, self.open_right
        return (left, right) if self.strand == "+" else (right, left)


def as_stated(gene: Gene, isoform: Transcript, circle: int) -> StatedCds:
    """One of the record's, to be judged or learned from as a file's is."""
    sign: Literal["+", "-"] = "-" if gene.strand == "-" else "+"
    cds = StatedCds(isoform.id, gene.id, gene.seqid, sign, [*isoform.cds], isoform.phase)
    step = -1 if sign == "-" else 1
    cds.open_left, cds.open_right = (isoform.partial5, isoform.partial3)[::step]
    cds.source, cds.exons, cds.circle = SOURCE, [*isoform.exons], circle
    cds.mrnas, cds.gene_spans = [isoform.extent], [gene.extent]
    cds.table, cds.pseudo = gene.genetic_code, is_pseudo(gene, isoform)
    cds.locus_tag, cds.probability = locus_tag_of(gene), isoform.probability
    for each in with_exceptions(isoform).exceptions:
        if isinstance(each, TransSpliced):
            cds.trans = each
        elif not isinstance(each, Frameshift):
            cds.exceptions += (each,)
        elif each.cause:  # Its place follows from the pieces.
            cds.exceptions += (OtherException(each.cause),)
    return cds


def add_exceptions(cds: StatedCds, tags: Attributes, path: Sequence[Piece]) -> None:
    """Those that its attributes state. `path` is its pieces in the order of the file."""
    for each in stated_exceptions(tags, cds.pseudo):
        if not isinstance(each, TransSpliced):
            cds.exceptions += (each,)
        elif each.cause != TRANS_SPLICING:
            cds.trans = each
        elif not cds.trans:
            cds.trans = TransSpliced(tuple(path))


def stated_table(text: str) -> int | None:
    """The number in a `transl_table` qualifier."""
    if not (text := text.strip('" ')):
        return None
    if not text.isdecimal() or len(text) > 2:
        raise ValueError(f"transl_table must be the number of a genetic code, not '{text}'")
    return int(text)
