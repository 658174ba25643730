"""The keys that all forms of run file have."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    create_model,
    model_validator,
)

from marlow.evidence.kinds import KINDS, OPTIONS, Kind
from marlow.evidence.sources import Evidence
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


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+-]{0,99}", name):
        raise ValueError(
            "a genome's name is its folder's: use up to 100 letters, digits, spaces and _.+-, "
            "starting with a letter or digit"
        )
    return name


GenomeName = Annotated[str, AfterValidator(_folder_name)]


class Common(Settings):
    title: str = "Marlow run"
    description: str = ""
    output: Annotated[Path, AfterValidator(beside_run_file)] | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)


class _Sequence(Settings):
    sequence: InputFile


_KEY_TYPES: dict[str, Any] = {
    "one": (InputFile | None, None),
    "several": (Several[InputFile], []),
    "named": (dict[str, InputFile], {}),
}
if TYPE_CHECKING:  # mypy cannot follow a class that is made at run time.
    _WithEvidence = _Sequence
else:
    _keys = {name: _KEY_TYPES[option.takes] for name, option in OPTIONS.items()}
    _WithEvidence = create_model("_WithEvidence", __base__=_Sequence, **_keys)


class Sequenced(_WithEvidence):
    """A genome and the evidence about it."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        with blamed_on_this_line():
            self.evidence()
        return self

    @classmethod
    def of(cls, sequence: FilePath, evidence: Evidence | None) -> Self:
        given = evidence or Evidence()
        return cls(sequence=Path(sequence), **{key: getattr(given, key) for key in OPTIONS})

    def evidence(self, kinds: Collection[Kind] = KINDS) -> Evidence:
        """The files of these kinds."""
        names = [*kinds, "tree"] if "alignments" in kinds else kinds
        return Evidence(**{name: getattr(self, name) for name in names})


class Genome(Sequenced):
    """The genome to annotate, and everything that is known about it."""

    #: Known genes, for evaluation only.
    reference: InputFile | None = None
    #: Also write the genes as GTF.
    gtf: bool = False
    #: Leave out what transcripts add: UTRs, further isoforms and overlapping genes.
    cds_only: bool = False
    #: The prefix for a submission to NCBI.
    locus_tag: LocusTagOption | None = None

    @property
    def can_be_judged(self) -> bool:
        return bool(self.reference or self.evidence().transcripts)
