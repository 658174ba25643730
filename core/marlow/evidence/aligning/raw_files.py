"""Which files each option takes, which of them are raw, and what aligns those."""

import logging
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeVar

from marlow.errors import file_error
from marlow.evidence.aligning.job import AlignmentJob, relative_name
from marlow.evidence.aligning.minimap import mappy_for
from marlow.evidence.kinds import OPTIONS, EvidenceFiles, Kind
from marlow.formats.evidence.forms import Form, form_of, is_pipe
from marlow.formats.files import FilePath
from marlow.formats.staging import writing

Files = TypeVar("Files", bound=EvidenceFiles)

log = logging.getLogger(__name__)


class Aligner(NamedTuple):
    takes: Collection[Form]
    #: A function of an `AlignmentJob`, as "module:name". It is imported when it is needed.
    function: str
    #: How the name of its output ends.
    suffix: str
    #: Whether it is given every pipe. It then reads its file once, and opens its output itself.
    takes_pipes: bool = False


ALIGNERS: dict[Kind, Aligner] = {
    "transcripts": Aligner(
        (Form.DNA, Form.TRANSCRIPTS, Form.READS, Form.UNALIGNED_BAM),
        "marlow.evidence.aligning.transcripts:align_transcripts",
        ".bam",
    ),
    "proteins": Aligner(
        (Form.PROTEINS,), "marlow.evidence.aligning.proteins:align_proteins", ".gff.gz", True
    ),
    "alignments": Aligner(
        (Form.DNA, Form.GENOME), "marlow.evidence.aligning.relatives:align_relative", ".maf.gz"
    ),
}
#: The options that take each form. A file of no known form is left to its option's reader.
_OPTIONS_FOR = {
    Form.PROTEINS: ["proteins"],
    Form.DNA: ["transcripts", "alignments"],
    Form.GENOME: ["alignments"],
    Form.TRANSCRIPTS: ["transcripts"],
    Form.READS: ["transcripts"],
    Form.BAM: ["transcripts"],
    Form.UNALIGNED_BAM: ["transcripts"],
    Form.PAF: ["transcripts"],
    Form.PSL: ["transcripts"],
    Form.MINIPROT: ["proteins", "tracks"],
    Form.GFF: ["genes", "transcripts", "tracks"],
    Form.FLAT_FILE: ["genes"],
    Form.BED12: ["transcripts", "tracks"],
    Form.TRACK: ["tracks"],
    Form.ALIGNMENT: ["alignments"],
    Form.TREE: ["tree"],
}


@dataclass(frozen=True)
class Aligned(os.PathLike[str]):
    """It opens as the alignment, and prints as the user's own file."""

    raw: FilePath
    alignment: Path

    def __fspath__(self) -> str:
        return str(self.alignment)

    def __str__(self) -> str:
        return str(self.raw)


def raw_files(files: EvidenceFiles) -> dict[Kind, list[FilePath]]:
    """Those that must be aligned first.

    A file is refused if it belongs to another option, or if its aligner is not installed.
    """
    raw: dict[Kind, list[FilePath]] = {kind: [] for kind in ALIGNERS}
    for name, option in OPTIONS.items():
        for _, path in files.named(name):
            if (form := form_of(path)) and name not in (right := _OPTIONS_FOR.get(form, [name])):
                flags = " or ".join(OPTIONS[each].flag for each in right)
                cause = f"this is {form.value}, which belongs to {flags}"
                raise file_error(path, None, f"{cause}. {option.flag} takes {option.formats}")
            for kind, aligner in ALIGNERS.items():
                takes = form in aligner.takes or (aligner.takes_pipes and is_pipe(path))
                raw[kind] += [path] if kind == name and takes else []
    for path in [*raw["transcripts"], *raw["alignments"]]:
        mappy_for(path)
    _refuse_namesakes(raw["alignments"])
    return raw


def without_raw(files: Files) -> Files:
    """Those that can be read as they are."""
    rest: dict[str, Any] = {
        kind: [path for _, path in files.named(kind) if path not in raw]
        for kind, raw in raw_files(files).items()
    }
    return replace(
        files, **rest, tree=files.tree if rest["alignments"] == [*files.alignments] else None
    )


def _refuse_namesakes(relatives: Sequence[FilePath]) -> None:
    """Two relatives of one name would be taken for one species."""
    first: dict[str, FilePath] = {}
    for path in relatives:
        other = first.setdefault(name := relative_name(path), path)
        if Path(other).resolve() != Path(path).resolve():
            cause = f"a relative is named after its file, and {other} is '{name}' too; rename one"
            raise file_error(path, None, cause)


def alignment_names(kind: Kind, raw: Sequence[FilePath]) -> list[str]:
    """A file name for the alignment of each."""
    stems = (re.sub(r"[^\w-]", "_", Path(path).name.split(".")[0], flags=re.ASCII) for path in raw)
    return [f"{kind}-{n}-{stem[:80]}{ALIGNERS[kind].suffix}" for n, stem in enumerate(stems, 1)]


def align(kind: Kind, job: AlignmentJob) -> None:
    log.info("Aligning %s to the genome", job.raw)
    with writing(job.output):
        # In a context of its own, or what it writes would wait with the command's outputs.
        # But a pipe's fingerprint is noted in the command's.
        context = copy_context() if ALIGNERS[kind].takes_pipes else Context()
        context.run(resolve_name(ALIGNERS[kind].function), job)


def with_alignments(files: Files, kind: Kind, done: Sequence[Aligned]) -> Files:
    """The same files, with these alignments in place of their raw sequences."""
    by_name = {str(each): each for each in done}
    paths = [by_name.get(str(path), path) for _, path in files.named(kind)]
    return replace(files, **{kind: paths})  # type: ignore[arg-type]


@contextmanager
def all_aligned(
    files: Files, genome: Mapping[str, bytes], threads: int | None, genetic_code: int
) -> Iterator[Files]:
    """The same files, with temporary alignments in place of any raw ones."""
    if not any((raw := raw_files(files)).values()):
        yield files
        return
    with tempfile.TemporaryDirectory() as folder:
        for kind, paths in raw.items():
            outputs = [Path(folder, name) for name in alignment_names(kind, paths)]
            for path, output in zip(paths, outputs, strict=True):
                align(kind, AlignmentJob(path, genome, output, threads, genetic_code))
            files = with_alignments(files, kind, list(map(Aligned, paths, outputs)))
        yield files
