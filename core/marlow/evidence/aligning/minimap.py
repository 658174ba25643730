"""minimap2's index, through its binding mappy."""

import tempfile
from collections.abc import Iterable
from typing import Any

from marlow.errors import file_error
from marlow.evidence.aligning.job import AlignmentJob
from marlow.formats.files import FilePath
from marlow.parallel import usable_cpus


def mappy_for(raw: FilePath) -> Any:
    """The module, which is an extra, or an error about the file that needs it."""
    try:
        import mappy
    except ImportError as error:
        cause = "aligning it needs the `align` extra: run `pip install mappy`"
        raise file_error(raw, None, f"{cause}, or give minimap2's alignment") from error
    return mappy


#: minimap2's own limit.
_LONGEST_SEQUENCE = 2**31 - 1


def indexed(sequences: Iterable[bytes], job: AlignmentJob, **options: object) -> Any:
    """A `mappy.Aligner`, which knows each sequence by its number."""
    mappy = mappy_for(job.raw)
    with tempfile.NamedTemporaryFile(suffix=".fa") as file:
        for number, letters in enumerate(sequences):
            if len(letters) > _LONGEST_SEQUENCE:
                cause = f"minimap2 cannot align to a sequence of over {_LONGEST_SEQUENCE:,} bases"
                raise file_error(job.raw, None, cause)
            file.writelines([b">%d\n" % number, letters or b"N", b"\n"])
        file.flush()
        return mappy.Aligner(file.name, n_threads=job.threads or usable_cpus(), **options)
