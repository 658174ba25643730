"""The one record of an annotation, as it is read, predicted, judged and written."""

import builtins
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from importlib import import_module
from itertools import chain
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, TypeVar, overload

from marlow.data.cds_exceptions import (
    LOW_QUALITY,
    CdsException,
    Frameshift,
    InnerStop,
    Piece,
    TransSpliced,
)
from marlow.data.cds_exceptions import Interval as Interval
from marlow.data.places import PlaceIndex, region_of
from marlow.errors import MarlowError
from marlow_kernels.cds_pieces import along as along
from marlow_kernels.cds_pieces import between as between
from marlow_kernels.cds_pieces import hull as hull
from marlow_kernels.cds_pieces import joined as joined
from marlow_kernels.cds_pieces import length_of as length_of
from marlow_kernels.cds_pieces import outside as outside
from marlow_kernels.cds_pieces import part_of as part_of

_Kind = TypeVar("_Kind", bound=CdsException)
#: Each tag's values, unescaped. `ID` and `Parent` are not among them: the record holds those.
Attributes: TypeAlias = Mapping[str, Sequence[str]]

PROTEIN_CODING = "protein_coding"
#: The biotype of a UCSC transcript without a CDS, which may also be a pseudogene's.
UNTYPED_RNA = "non-coding transcript"
_ANY_LENGTH = 1 << 62
_RNA = re.compile(r"(?!(pre_?)?mrna|.*pseudo)(.*rna)(_gene)?", re.IGNORECASE)


@lru_cache(1000)
def rna_class(name: str) -> str:
    """The class of RNA that a type or a biotype names: `tRNA` for `tRNA_gene`. Else empty."""
    return found[2] if (found := _RNA.fullmatch(name)) else ""


def shared_bases(ours: Iterable[Interval], theirs: Sequence[Interval]) -> int:
    """How many bases two transcripts' pieces have in common."""
    return sum(
        min(end, right) - max(start, left)
        for start, end in ours
        for left, right in theirs
        if left < end and start < right
    )


def spans_of(path: Iterable[Piece]) -> list[Interval]:
    """Where its pieces lie, in ascending order."""
    return sorted((start, end) for start, end, _ in path)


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


@dataclass(frozen=True)
class Annotation(Sequence[Gene]):
    """Genes, and whatever else their file had."""

    genes: Sequence[Gene] = ()
    #: The sequences' lengths, where they are known, in the order in which they are written.
    lengths: Mapping[str, int] = field(default_factory=dict, compare=False)
    #: The NCBI translation table of the genes that state none.
    genetic_code: int = 1
    #: Lines of GFF3 that belong to no gene, such as repeats and centromeres.
    other_rows: Sequence[str] = field(default=(), repr=False)
    #: Its file's directives and comments.
    comments: Sequence[str] = field(default=(), compare=False, repr=False)
    #: The text after its file's `##FASTA` line. Only `convert` reads it.
    fasta: str = field(default="", compare=False, repr=False)
    #: The letters of its sequences, from `with_genome`. `dataclasses.replace` drops them.
    genome: Mapping[str, bytes] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "genes", tuple(self.genes))

    def __repr__(self) -> str:
        return f"<Annotation of {len(self):,} genes>"

    def __len__(self) -> int:
        return len(self.genes)

    def __iter__(self) -> Iterator[Gene]:
        return iter(self.genes)

    @overload
    def __getitem__(self, index: int) -> Gene: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Gene]: ...
    def __getitem__(self, index: int | slice) -> Gene | Sequence[Gene]:
        return self.genes[index]

    def coding(self) -> list[Gene]:
        """The genes that have a CDS, each with only the isoforms that have one."""
        return [
            gene if len(isoforms) == len(gene.transcripts) else replace(gene, transcripts=isoforms)
            for gene in self.genes
            if (isoforms := tuple(each for each in gene.transcripts if each.cds))
        ]

    def gene(self, name: str) -> Gene:
        """The gene with this ID, or else with such an isoform or `locus_tag`."""
        return self._named(name)[0]

    def at(self, region: str, start: int | None = None, end: int | None = None) -> "Annotation":
        """The genes that overlap SEQ:START-END, a whole sequence, or its bases `start` to `end`.

        As everywhere, the text counts from 1 and includes its end; the numbers do neither.
        """
        seqid, first, last = region, start or 0, _ANY_LENGTH if end is None else end
        if start is None and end is None and not self._knows(region):
            seqid, first, last = region_of(region) or (seqid, first, last)
        if not self._knows(seqid):
            raise MarlowError(
                f"the annotation has no sequence '{seqid}'; a region is SEQ:START-END"
            )
        if first > last:
            raise MarlowError(f"a region of '{seqid}' cannot end before it starts")
        found = self._places.overlapping(seqid, first, last)
        if length := self.lengths.get(seqid):  # A gene may go on across the origin.
            found += self._places.overlapping(seqid, first + length, last + length)
        genes = [self.genes[number] for number in dict.fromkeys(found)]
        return Annotation(genes, self.lengths, self.genetic_code, comments=self.comments)._on(
            self.genome
        )

    def with_genome(self, genome: Any) -> Self:
        """The same genes with their genome, from FASTA or Biopython's records."""
        return replace(self)._on(_above("formats.genomes").genome_sequences(genome))

    def protein(self, name: Gene | str) -> str:
        """That of an isoform, or of a gene's main one, as in `proteins.faa`."""
        return self._spelled(name)[0]

    def cds(self, name: Gene | str) -> str:
        """The bases of that protein and of its stop codon, as in `cds.fna`."""
        return self._spelled(name)[1]

    def show(self, locus: Gene | str) -> Any:
        """A drawing of a gene or of SEQ:START-END, for a notebook. Its `html` is a whole page."""
        return _above("report.notebook").drawn(self, locus)

    def to_pyranges(self) -> Any:
        """A `pyranges.PyRanges` with a row for each gene, transcript, exon, CDS piece and UTR."""
        return _above("formats.annotation.ranges").gene_ranges(self)

    def write(
        self,
        path: str | PathLike[str],
        *,
        genome: str | PathLike[str] | None = None,
        force: bool = False,
    ) -> None:
        """As `marlow.convert`, in the format that the suffix names. A submission needs `genome`."""
        _above("formats.annotation.writing").convert(self, path, genome=genome, force=force)

    def _repr_html_(self) -> str:
        return str(_above("report.notebook").annotation_html(self))

    def _on(self, genome: Mapping[str, bytes]) -> Self:
        """For Marlow's functions, which have just made it and have checked the genome."""
        object.__setattr__(self, "genome", genome)
        return self

    def _knows(self, seqid: str) -> bool:
        return seqid in self._places or seqid in self.lengths or seqid in self.genome

    def _named(self, name: Gene | str) -> tuple[Gene, Transcript]:
        if isinstance(name, Gene):
            return name, name.main
        if (gene := self._names.get(name)) is None:
            raise MarlowError(f"no gene or isoform has the ID or locus tag '{name}'")
        return gene, next((each for each in gene.transcripts if each.id == name), gene.main)

    def _spelled(self, name: Gene | str) -> tuple[str, str]:
        gene, isoform = self._named(name)
        files = _above("formats.annotation.gene_files")
        texts: tuple[str, str] = files.protein_and_cds(gene, isoform, self)
        return texts

    @cached_property
    def _names(self) -> dict[str, Gene]:
        names = {gene.id: gene for gene in reversed(self.genes)}
        for gene in self.genes:
            for name in *(t.id for t in gene.transcripts), *gene.attributes.get("locus_tag", ()):
                names.setdefault(name, gene)
        return names

    @cached_property
    def _places(self) -> PlaceIndex:
        return PlaceIndex((gene.seqid, gene.extent) for gene in self.genes)


def _above(module: str) -> Any:
    """A module that is built on the record, and so is imported only when a user calls for it."""
    return import_module(f"marlow.{module}")
