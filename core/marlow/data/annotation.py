"""Genes, as they are read, predicted and written."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

#: Zero-based and half-open, on the forward strand.
Interval: TypeAlias = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Transcript:
    """The coding part of one isoform."""

    id: str
    #: In ascending order on either strand. The stop codon is included.
    cds: tuple[Interval, ...]
    #: Bases before the first whole codon at the 5' end; not zero only if `partial5`.
    phase: int = 0
    partial5: bool = False
    partial3: bool = False
    #: Posterior probabilities of a prediction: of the whole CDS, and of each piece of `cds`.
    probability: float | None = None
    exon_probabilities: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Gene:
    """A protein-coding locus with at least one isoform."""

    id: str
    seqid: str
    strand: Literal["+", "-"]
    transcripts: tuple[Transcript, ...]
    #: Why the annotation itself says this is no ordinary gene: "pseudogene", "trans-spliced", ...
    flaw: str | None = None
    #: The NCBI translation table that the annotation states for it.
    genetic_code: int | None = None

    @property
    def span(self) -> Interval:
        """From the first coding base of any isoform to the last."""
        return (
            min(transcript.cds[0][0] for transcript in self.transcripts),
            max(transcript.cds[-1][1] for transcript in self.transcripts),
        )
