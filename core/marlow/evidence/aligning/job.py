"""What an aligner is given."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from marlow.formats.files import FilePath
from marlow.formats.unpacking import COMPRESSED

#: What the genome is called in its alignment with a relative.
REFERENCE = "reference"
#: Below this identity a protein's splice sites are mostly guesses.
MIN_PROTEIN_IDENTITY = 0.4
#: The search for proteins sees no further past a window, and hardly an intron is longer.
LONGEST_POSSIBLE_INTRON = 500_000
_SUFFIXES = ".fa", ".fna", ".fas", ".fsa", ".fasta", *COMPRESSED
_ENDINGS = re.compile(f"({'|'.join(map(re.escape, _SUFFIXES))})+$", re.IGNORECASE)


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
    #: None leaves it to the aligner.
    longest_intron: int | None = None
    min_protein_identity: float = MIN_PROTEIN_IDENTITY


def relative_name(path: FilePath) -> str:
    """A related genome's species is named after its file."""
    species = re.sub(r"[^\w-]", "_", _ENDINGS.sub("", Path(path).name))
    return "relative" if species in ("", REFERENCE) else species
