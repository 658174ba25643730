"""Outside programs as ncRNA tools."""

import os
import re
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from marlow.api import RNA_ALPHABET, Codes, MarlowError, RnaTool

_PLACEHOLDER = "{alignment}"
_QUOTED_CHARACTERS = 300


class External(RnaTool):
    """The score that an outside program prints for each alignment."""

    name: ClassVar[str] = "external"

    command: list[str] = Field(
        min_length=1,
        description="The program and its arguments. {alignment} stands for a temporary file; "
        "without it the alignment comes on standard input.",
    )
    pattern: str = Field(description="A regular expression whose one group is the score.")
    format: Literal["clustal", "fasta", "maf", "stockholm"] = Field(
        default="clustal", description="How the alignment is written."
    )
    negate: bool = Field(default=False, description="For programs whose lower scores are better.")
    timeout: float = Field(default=60, gt=0, le=86_400, description="Seconds for one alignment.")

    @field_validator("command")
    @classmethod
    def _is_runnable(cls, command: list[str]) -> list[str]:
        if not command[0] or any("\0" in word for word in command):
            raise ValueError("must start with a program's name and hold no NUL character")
        return command

    @field_validator("pattern")
    @classmethod
    def _has_one_group(cls, pattern: str) -> str:
        try:
            groups = re.compile(pattern).groups
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from error
        if groups != 1:
            raise ValueError(f"needs one group in brackets, around the score, but has {groups}")
        return pattern

    def score(self, alignments: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
        scores = np.array([self._score_in(self._output_for(each)) for each in alignments])
        return -scores if self.negate else scores

    def _output_for(self, alignment: Codes) -> str:
        # Files, not pipes: a child that the program leaves behind cannot keep us waiting on them.
        with TemporaryDirectory(prefix="marlow-") as folder:
            source, out, err = (Path(folder, each) for each in (f"in.{self.format}", "out", "err"))
            _write_alignment(alignment, source, self.format)
            status = self._run(source, out, err)
            output, complaint = (path.read_text("utf-8", "replace") for path in (out, err))
        if status:
            how = f"exited with status {status}" if status > 0 else f"died of signal {-status}"
            raise self._error(f"{how}; it printed {_ending(complaint or output)}")
        return output

    def _run(self, source: Path, out: Path, err: Path) -> int:
        words = [word.replace(_PLACEHOLDER, str(source)) for word in self.command]
        feed = source if words == self.command else Path(os.devnull)
        with feed.open("rb") as stdin, out.open("wb") as stdout, err.open("wb") as stderr:
            try:
                process = subprocess.Popen(
                    words, stdin=stdin, stdout=stdout, stderr=stderr, process_group=0
                )
            except OSError as error:
                advice = "is it installed, executable and on the PATH?"
                raise self._error(f"could not be started ({error.strerror}); {advice}") from error
        try:
            return process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            raise self._error(f"was stopped at its timeout of {self.timeout:g} s") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _score_in(self, output: str) -> float:
        match = re.search(self.pattern, output, re.MULTILINE)
        if not match:
            raise self._error(f"printed no match for '{self.pattern}', but {_ending(output)}")
        text = match[1] or ""
        try:
            return float(text)
        except ValueError:
            raise self._error(f"gave a score that is no number: {_ending(text)}") from None

    def _error(self, cause: str) -> MarlowError:
        return MarlowError(f"ncRNA tool '{self.name}': the program '{self.command[0]}' {cause}")


class RnazProgram(External):
    """The SVM decision value of the original RNAz, which must be installed."""

    name: ClassVar[str] = "rnaz-program"
    min_rows: ClassVar[int] = 2

    command: list[str] = Field(
        default=["RNAz", "-d", "-n"], min_length=1, description="The program and its arguments."
    )
    pattern: str = Field(
        default=r"SVM decision value:\s*(\S+)", description="Where the score is in its output."
    )


def _write_alignment(alignment: Codes, path: Path, file_format: str) -> None:
    """Rows are named by number, so that a program cannot tell a control from a real alignment."""
    from Bio import AlignIO
    from Bio.Align import MultipleSeqAlignment
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    records = []
    for number, letters in enumerate(np.frombuffer(RNA_ALPHABET, np.uint8)[alignment], start=1):
        row = Seq(letters.tobytes())
        size = {"srcSize": len(row) - row.count("-")} if file_format == "maf" else {}
        records.append(SeqRecord(row, f"row{number}", description="", annotations={**size}))
    AlignIO.write(MultipleSeqAlignment(records), path, file_format)


def _ending(text: str) -> str:
    return repr(text.strip()[-_QUOTED_CHARACTERS:]) if text.strip() else "nothing"
