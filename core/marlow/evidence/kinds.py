"""The kinds of evidence. The command line's options and the run file's keys follow from here.

A new kind is a name in `Kind`, a row of `OPTIONS`, a field, a reader in `mark_files.py`, and its
forms and any aligner in `aligning/raw_files.py`.
Every command imports this module, so it imports nothing heavy.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Literal, NamedTuple, TypeAlias, get_args

from marlow.errors import MarlowError

Kind: TypeAlias = Literal["alignments", "transcripts", "proteins", "genes", "tracks"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_Path: TypeAlias = str | PathLike[str]


class Option(NamedTuple):
    """How users give one field of `EvidenceFiles`."""

    flag: str
    takes: Literal["one", "several", "named"]
    what: str
    formats: str

    @property
    def help(self) -> str:
        return f"{self.what}: {self.formats}{'' if self.takes == 'one' else '; repeatable'}."


OPTIONS = {
    "alignments": Option("--alignment", "several", "A related genome", "FASTA, MAF or axt"),
    "tree": Option("--tree", "one", "Their tree, if it is not to be estimated", "Newick"),
    "transcripts": Option(
        "--transcripts",
        "several",
        "Reads, transcripts or junctions",
        "FASTA, FASTQ, BAM, PAF, PSL, GFF, BED12 or SJ.out.tab",
    ),
    "proteins": Option("--proteins", "several", "Proteins", "protein FASTA or miniprot's GFF"),
    "genes": Option("--genes", "several", "Another tool's genes", "GFF, GTF, GenBank or EMBL"),
    "tracks": Option("--track", "named", "Any track", "BED, GFF, bedGraph or wiggle"),
}


@dataclass(frozen=True)
class EvidenceFiles:
    #: With the genome as their reference.
    alignments: Sequence[_Path] = ()
    tree: _Path | None = None
    transcripts: Sequence[_Path] = ()
    proteins: Sequence[_Path] = ()
    #: By the names under which they get their weights.
    tracks: Mapping[str, _Path] = field(default_factory=dict)
    #: Other tools' annotations.
    genes: Sequence[_Path] = ()

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            if option.takes == "several" and not isinstance(getattr(self, name), list | tuple):
                object.__setattr__(self, name, (getattr(self, name),))
        if self.tree and not self.alignments:
            raise MarlowError("a tree is of use only with an alignment")

    @property
    def kinds(self) -> frozenset[Kind]:
        return frozenset(kind for kind in KINDS if getattr(self, kind))

    @property
    def paths(self) -> list[_Path]:
        return [path for name in OPTIONS for _, path in self.named(name)]

    def named(self, name: str) -> list[tuple[str, _Path]]:
        """The files of one field, each with the user's name for it, which may be empty."""
        given = getattr(self, name)
        if not given:
            return []
        match OPTIONS[name].takes:
            case "one":
                return [("", given)]
            case "several":
                return [("", path) for path in given]
            case "named":
                return list(given.items())
