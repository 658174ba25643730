"""What the readers of annotation formats hand over."""

from dataclasses import dataclass, field
from typing import Literal

from marlow.genes.annotation import Interval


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
    #: Of each piece, where the format states that.
    piece_phases: dict[Interval, int] = field(default_factory=dict)
    #: Whether the file says that the CDS runs on past its left end, or its right end.
    open_left: bool = False
    open_right: bool = False
    flaw: str | None = None
    #: Who annotated it. One source keeps to one convention about codon rows and stop codons.
    source: str = ""
    start_codon: list[Interval] = field(default_factory=list)
    stop_codon: list[Interval] = field(default_factory=list)
    exons: list[Interval] = field(default_factory=list)
    #: Posterior probabilities, where Marlow stated them: of the whole CDS, and by piece.
    probability: float | None = None
    piece_probabilities: dict[Interval, float] = field(default_factory=dict)


def flaw_of_exception(exception: str) -> str | None:
    """The flaw that an INSDC `exception` qualifier stands for."""
    if "trans-splicing" in exception:
        return "trans-spliced"
    if "ribosomal slippage" in exception:
        return "frameshifted"
    return "annotated exception" if exception else None
