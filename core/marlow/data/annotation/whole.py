"""The genes of a file, and what users ask of them in Python."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from os import PathLike
from typing import Any, Self, overload

from marlow.data.annotation.genes import Gene, Transcript
from marlow.data.places import PlaceIndex, region_of
from marlow.errors import MarlowError

_ANY_LENGTH = 1 << 62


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
