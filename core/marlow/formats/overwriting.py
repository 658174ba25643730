"""Which files may be replaced. Every command asks `check_outputs`, for a file or for a folder.

An output may replace a file only if that is empty, or provably as Marlow left it. The proof is the
journal's where a command holds a folder. A lone output has only itself to show.
"""

import os
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from marlow.errors import MarlowError, file_error
from marlow.formats.files import (
    STANDARD_INPUT,
    FilePath,
    fingerprint,
    input_path,
    is_dash,
    read_lines,
)
from marlow.formats.seals import has_intact_seal
from marlow.formats.staging import current_batch, writing

NOT_OURS = "Marlow did not write this, or it was edited"
_NAME = r">\S+\.g\d+\.t\d+( \[locus_tag=\w+\])?"
#: FASTA, MAF and tables have no seal, but a first line and a form of every other line.
_FORMS = {
    "change\told_id\tnew_id\thow\tbiotype\told_place\tnew_place": (
        r"(same|changed|split|merged|new|gone)(\t[^\t]*){6}"
    ),
    _NAME: rf"{_NAME}|[A-Za-z*]{{1,60}}",
    "##maf version=1": r"|s .*|a .* (aligned|changed)=[\d.e-]+( \w+=\S+)*",
    "block\tname\tstart\tend\tstrand\trows\tcolumns\tscore\tnote": r"\d+(\t[^\t]*){7}\t[a-z ]*",
}


def check_outputs(
    outputs: Iterable[FilePath | None],
    inputs: Iterable[FilePath | None],
    force: bool,
    wrote: Callable[[Path], bool] | None = None,
) -> None:
    """Stop unless these files may be written. `force` gives up what others wrote in them.

    `wrote` is their journal's word. In a batch they are checked again at its end, as the work may
    take hours.
    """
    paths, batch = list(filter(None, outputs)), current_batch.get()
    refuse_overwrite(paths, inputs)
    if batch and batch.journaled and not wrote:
        return  # The command that holds the folder asks for all that is written in it.
    check = partial(_require_replaceable, paths, None if force else wrote or _shows_it_is_ours)
    check()
    if batch and not wrote:
        batch.checks.append(check)


def _require_replaceable(paths: Sequence[FilePath], wrote: Callable[[Path], bool] | None) -> None:
    piped = batch.piped.values() if (batch := current_batch.get()) else ()
    for name in paths:
        require_writable(name)
        path = Path(name)
        if not wrote or is_dash(path) or not path.exists() or _is_empty(path):
            continue
        if not wrote(path):
            raise file_error(
                path, None, f"{NOT_OURS}; move it, choose another name, or use --force"
            )
        if piped and path.is_file() and fingerprint(path) in piped:
            raise file_error(path, None, "is also the piped input; choose another name")


def _is_empty(path: Path) -> bool:
    return path.is_file() and not path.stat().st_size


def _shows_it_is_ours(path: Path) -> bool:
    if not path.is_file():
        return True  # A device or a pipe is written to, never replaced.
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return [n for n in archive.namelist() if not n.endswith(".npy")] == ["model.json"]
        lines = (line.removesuffix("\n") for line in read_lines(path))
        if (first := next(lines, None)) is None:
            return True
        if form := next((_FORMS[start] for start in _FORMS if re.fullmatch(start, first)), None):
            return all(map(re.compile(form).fullmatch, lines))
        return has_intact_seal(path)
    except (MarlowError, OSError, zipfile.BadZipFile):
        return False


def refuse_overwrite(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None]) -> None:
    """Stop if an output is an input or another output, under any name. None is skipped."""
    sources = [os.fspath(input_path(path)) for path in inputs if path]
    if sources.count(STANDARD_INPUT) > 1:
        raise file_error("-", None, "only one input can come from standard input")
    taken = {_identity(path): "an input" for path in sources}
    for path in filter(None, outputs):
        if role := taken.get(identity := _identity("/dev/stdout" if is_dash(path) else path)):
            raise file_error(path, None, f"is also {role}; choose another name for the output")
        taken[identity] = "another output"


def require_writable(path: FilePath) -> None:
    """Stop now if an output could not be written once the work is done. Nothing is left behind."""
    if is_dash(path):
        return
    with writing(path):
        if Path(path).is_dir():
            raise file_error(path, None, "cannot write: it is a folder")
        if Path(path).exists() and not Path(path).is_file():
            return  # A device or a pipe.
        folder = next(each for each in Path(os.path.realpath(path)).parents if each.exists())
        for each, name in (Path(path), "it"), (folder, "its folder"):
            # The system would let root write anywhere, and anyone rename over a read-only file.
            if each.exists() and not (each.stat().st_mode & 0o222 and os.access(each, os.W_OK)):
                raise file_error(path, None, f"cannot write: {name} is read-only")
        tempfile.TemporaryFile(dir=folder).close()


def _identity(path: FilePath) -> object:
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
