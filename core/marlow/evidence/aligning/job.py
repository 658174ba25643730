"""What an aligner is given."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from marlow.formats.files import FilePath


class AlignmentJob(NamedTuple):
    #: The user's file of sequences.
    raw: FilePath
    genome: Mapping[str, bytes]
    #: To be written in a format that the same option reads. It is a scratch file already.
    output: Path
    #: The output must not depend on it.
    threads: int | None
    #: NCBI's number.
    genetic_code: int = 1
