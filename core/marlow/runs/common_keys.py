"""The keys that both forms of run file have."""

from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from marlow.evidence.sources import KINDS, Evidence, Kind
from marlow.formats.files import FilePath
from marlow.pipeline.options import (
    InputFile,
    LocusTagOption,
    Several,
    beside_run_file,
    blamed_on_this_line,
)
from marlow.plugin.base import Settings


def require_distinct(names: Iterable[str]) -> None:
    # Outputs are named after these, and some file systems ignore case.
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise ValueError(f"two entries are called '{name}', so their results would collide")


class Common(Settings):
    title: str = "Marlow run"
    description: str = ""
    output: Annotated[Path, AfterValidator(beside_run_file)] | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)


class Sequenced(Settings):
    """A genome and the evidence about it."""

    sequence: InputFile
    alignments: Several[InputFile] = Field(default=[])
    tree: InputFile | None = None
    transcripts: Several[InputFile] = Field(default=[])
    proteins: Several[InputFile] = Field(default=[])
    tracks: dict[str, InputFile] = Field(default={})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        with blamed_on_this_line():
            self.evidence()
        return self

    def evidence(self, kinds: Collection[Kind] = KINDS) -> Evidence:
        """The files of these kinds."""
        tree = self.tree if "alignments" in kinds else None
        return Evidence(tree=tree, **{kind: getattr(self, kind) for kind in kinds})


class Genome(Sequenced):
    """The genome to annotate, and everything that is known about it."""

    #: Known genes, for evaluation only.
    reference: InputFile | None = None
    #: Also write the genes as GTF.
    gtf: bool = False
    #: The prefix for a submission to NCBI.
    locus_tag: LocusTagOption | None = None

    @classmethod
    def of(cls, sequence: FilePath, evidence: Evidence | None) -> Self:
        given = evidence or Evidence()
        return cls(
            sequence=Path(sequence), **{key: getattr(given, key) for key in ("tree", *KINDS)}
        )

    @property
    def can_be_judged(self) -> bool:
        return bool(self.reference or self.transcripts)
