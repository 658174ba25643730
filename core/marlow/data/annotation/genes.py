"""A gene and its isoforms."""

import builtins
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain
from typing import Literal, TypeAlias, TypeVar

from marlow.data.annotation.spans import along, between, hull, joined, length_of, part_of, spans_of
from marlow.data.cds_exceptions import (
    LOW_QUALITY,
    CdsException,
    Frameshift,
    InnerStop,
    Interval,
    Piece,
    TransSpliced,
)

_Kind = TypeVar("_Kind", bound=CdsException)
#: Each tag's values, unescaped. `ID` and `Parent` are not among them: the record holds those.
Attributes: TypeAlias = Mapping[str, Sequence[str]]

PROTEIN_CODING = "protein_coding"
#: The biotype of a UCSC transcript without a CDS, which may also be a pseudogene's.
UNTYPED_RNA = "non-coding transcript"
_RNA = re.compile(r"(?!(pre_?)?mrna|.*pseudo)(.*rna)(_gene)?", re.IGNORECASE)


@lru_cache(1000)
def rna_class(name: str) -> str:
    """The class of RNA that a type or a biotype names: `tRNA` for `tRNA_gene`. Else empty."""
    return found[2] if (found := _RNA.fullmatch(name)) else ""


@dataclass(frozen=True, slots=True)
class Transcript:
    """One isoform. Its exons are its CDS and what is `untranslated`, so they cannot disagree."""

    id: str
    #: In ascending order on either strand. The stop codon is included. Empty in an RNA gene.
    cds: tuple[Interval, ...] = ()
    #: Bases before the first whole codon at the 5' end; not zero only if `partial5`.
    phase: int = 0
    partial5: bool = False
    partial3: bool = False
    #: Posterior probabilities of a prediction: of the whole CDS, and of each piece of `cds`.
    probability: float | None = None
    exon_probabilities: tuple[float, ...] = ()
    #: The UTRs, or the exons of a transcript without a CDS, in ascending order.
    untranslated: tuple[Interval, ...] = ()
    #: A Sequence Ontology type, where `Gene.type_of` would not give the right one.
    type: str = field(default="", compare=False)
    attributes: Attributes = field(default_factory=dict, compare=False)
    #: Why its protein is not the plain translation of `cds`. Its cut ends are `partial5` and 3.
    exceptions: tuple[CdsException, ...] = ()

    def excepted(self, kind: "builtins.type[_Kind]") -> list[_Kind]:
        """Its exceptions of one kind."""
        return [each for each in self.exceptions if isinstance(each, kind)]

    @property
    def breaks(self) -> list[str]:
        """Which of "frameshift" and "inner_stop" it has."""
        kinds = {"frameshift": Frameshift, "inner_stop": InnerStop}
        return [name for name, kind in kinds.items() if self.excepted(kind)]

    @property
    def exons(self) -> tuple[Interval, ...]:
        """In ascending order, UTRs included. They run on across a frameshift of known cause."""
        more = self.untranslated
        if self.exceptions:
            shifts = (each.gap for each in self.excepted(Frameshift) if each.cause)
            more += tuple((min(gap), max(gap)) for gap in shifts)
        return tuple(joined(self.cds + more)) if more else self.cds

    @property
    def exon_scores(self) -> dict[Interval, float]:
        """`exon_probabilities` by piece. None hold once a step has added or dropped a piece."""
        if len(self.cds) != len(self.exon_probabilities):
            return {}
        return dict(zip(self.cds, self.exon_probabilities, strict=True))

    @property
    def coding_bases(self) -> int:
        """The length of its CDS."""
        return length_of(self.cds)

    @property
    def introns(self) -> list[Interval]:
        """Those between the pieces of its CDS."""
        if not self.exceptions:
            return between(self.cds)
        shifts = {each.gap for each in self.excepted(Frameshift)}
        return [gap for gap in between(self.cds) if gap not in shifts]

    @property
    def coding_exons(self) -> list[Interval]:
        """The pieces of its CDS, with those that only a frameshift parts made one."""
        ends = [self.cds[0][0], *chain(*self.introns), self.cds[-1][1]] if self.cds else []
        return list(zip(ends[::2], ends[1::2], strict=True))

    @property
    def extent(self) -> Interval:
        """From the first base of its exons to the last."""
        return hull(self.cds + self.untranslated)

    def path(self, strand: str) -> list[Piece]:
        """The pieces of its CDS, or else of the RNA, as they are read."""
        stated = next((each.pieces for each in self.excepted(TransSpliced)), ())
        return [*stated] or along(self.cds or self.exons, strand)

    def is_in_line(self, strand: str) -> bool:
        """Whether its pieces follow each other on this strand, as without trans-splicing."""
        return not self.exceptions or self.path(strand) == along(self.cds or self.exons, strand)

    def exon_path(self, strand: str) -> list[Piece]:
        """Its exons as they are read. Unless it is in line, that is known only of the CDS."""
        return along(self.exons, strand) if self.is_in_line(strand) else self.path(strand)

    def stretch(self, strand: str, first: int, last: int) -> list[Interval]:
        """Where the bases from `first` to `last` of the spliced CDS, or else of the RNA, lie."""
        return spans_of(part_of(self.path(strand), first, last))

    def utrs(self, strand: str) -> tuple[tuple[Interval, ...], tuple[Interval, ...]]:
        """The pieces of the 5' UTR, and of the 3' UTR."""
        if not self.cds:
            return (), ()
        left = tuple(piece for piece in self.untranslated if piece < self.cds[0])
        right = self.untranslated[len(left) :]
        return (right, left) if strand == "-" else (left, right)


@dataclass(frozen=True, slots=True)
class Gene:
    """A locus with at least one isoform. The main isoform comes first."""

    id: str
    seqid: str
    #: A dot only for an RNA gene whose file states no strand.
    strand: Literal["+", "-", "."]
    transcripts: tuple[Transcript, ...]
    #: Why it is no gene to learn from, in words that are only ever shown. What it is, code reads
    #: from `biotype`, `misfit`, `across_origin` and its isoforms' `exceptions`.
    flaw: str | None = None
    #: The NCBI translation table that the annotation states for it.
    genetic_code: int | None = None
    #: "protein_coding", "pseudogene", or the Sequence Ontology type of its RNA, such as "tRNA".
    biotype: str = PROTEIN_CODING
    attributes: Attributes = field(default_factory=dict, compare=False)
    #: Who annotated it: column 2 of GFF3. Empty for Marlow's predictions.
    source: str = field(default="", compare=False)
    #: The assembly contradicts it, so it has no protein, and the true gene may lie elsewhere.
    misfit: bool = False
    #: An isoform crosses the origin of a circle, and so has positions past the sequence's end.
    across_origin: bool = False
    #: The lines of GFF3 that it was read from, which are written back as they are.
    #: `dataclasses.replace` drops them, so a changed gene is written from its fields.
    rows: tuple[str, ...] = field(default=(), init=False, compare=False, repr=False)

    @property
    def main(self) -> Transcript:
        """The main isoform, which stands for the gene wherever only one can."""
        return self.transcripts[0]

    @property
    def span(self) -> Interval:
        """From the first coding base of any isoform to the last. Without a CDS, `extent`."""
        if len(self.transcripts) == 1 and (cds := self.transcripts[0].cds):
            return cds[0][0], cds[-1][1]
        ends = [(each.cds[0][0], each.cds[-1][1]) for each in self.transcripts if each.cds]
        return hull(ends) if ends else self.extent

    @property
    def extent(self) -> Interval:
        """From the first base of any isoform to the last, UTRs included."""
        return hull([each.extent for each in self.transcripts])

    def with_rows(self, rows: Iterable[str]) -> "Gene":
        """The same gene, to be written as these lines of GFF3."""
        object.__setattr__(gene := replace(self), "rows", tuple(rows))
        return gene

    def as_pseudogene(self, kind: str = "unknown", parent: str = "") -> "Gene":
        """The same locus, whose frameshifts and stops are real and no errors of the assembly.

        `kind` is INSDC's, such as "processed". `parent` names the gene or protein that it copies.
        """
        isoforms = (
            replace(t, exceptions=tuple(_real(each) for each in t.exceptions))
            for t in self.transcripts
        )
        causes = self.main.breaks
        tags = {"pseudogene": [kind], "parent_gene": [parent] * bool(parent), "causes": causes}
        return replace(
            self,
            transcripts=tuple(isoforms),
            flaw="pseudogene",
            biotype="pseudogene",
            attributes={**self.attributes, **{tag: each for tag, each in tags.items() if each}},
        )

    def type_of(self, transcript: Transcript) -> str:
        """The Sequence Ontology type of one of its isoforms."""
        if transcript.type or transcript.cds:
            return transcript.type or "mRNA"
        if self.biotype == "pseudogene":
            return "pseudogenic_transcript"
        return "transcript" if self.biotype in (PROTEIN_CODING, UNTYPED_RNA) else self.biotype


def _real(exception: CdsException) -> CdsException:
    return replace(exception, cause="") if exception.cause == LOW_QUALITY else exception
