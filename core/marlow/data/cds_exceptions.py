"""The ways in which a protein departs from its CDS, read codon by codon along one strand.

Each has the `cause` by which INSDC knows it. It is empty where none is known, or needed.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

#: Zero-based and half-open, on the forward strand.
Interval: TypeAlias = tuple[int, int]
#: An interval, and the strand on which it is read.
Piece: TypeAlias = tuple[int, int, str]

SLIPPAGE = "ribosomal slippage"
#: An error of the assembly.
LOW_QUALITY = "low-quality sequence region"
EDITING = "RNA editing"
TRANS_SPLICING = "trans-splicing"
#: The bases that the frame of a broken gene passes over at one place: a stop codon's, or fewer.
LONGEST_BREAK = 3


@dataclass(frozen=True, slots=True)
class Frameshift:
    """Two pieces of the CDS that no intron parts."""

    #: The end of the left piece and the start of the right, which is less if they share bases.
    gap: Interval
    cause: str = LOW_QUALITY


@dataclass(frozen=True, slots=True)
class Recoded:
    """A codon with a meaning of its own: "Sec", "Met", or "TERM" if a poly(A) tail completes it."""

    #: An intron may part it.
    codon: tuple[Interval, ...]
    residue: str
    cause: str = ""


@dataclass(frozen=True, slots=True)
class InnerStop(Recoded):
    """A stop codon that breaks the gene, where an unknown residue belongs."""

    residue: str = "OTHER"
    cause: str = LOW_QUALITY


@dataclass(frozen=True, slots=True)
class Edited:
    """The RNA has other bases than the genome, and so its start, its stop or a residue."""

    #: Empty unless it was stated.
    protein: str = field(default="", compare=False)
    cause: str = EDITING


@dataclass(frozen=True, slots=True)
class TransSpliced:
    """Its pieces may lie in any order, and on both strands."""

    #: Those of the CDS, or else of the RNA, from 5' to 3'. Empty if some are in no such record.
    pieces: tuple[Piece, ...] = ()
    cause: str = TRANS_SPLICING


@dataclass(frozen=True, slots=True)
class OtherException:
    """Any other that an annotation states, such as "nonconsensus splice site"."""

    cause: str


CdsException: TypeAlias = Frameshift | Recoded | Edited | TransSpliced | OtherException
