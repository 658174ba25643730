"""minimap2's index, through its binding mappy."""

import tempfile
from collections.abc import Iterable
from typing import Any

from marlow.errors import file_error
from marlow.evidence.aligning.job import AlignmentJob
from marlow.parallel import usable_cpus


def indexed(sequences: Iterable[bytes], job: AlignmentJob, **options: object) -> Any:
    """A `mappy.Aligner`, which knows each sequence by its number."""
    try:
        import mappy
    except ImportError as error:
        cause = "aligning it needs mappy: pip install 'marlow[align]'"
        raise file_error(job.raw, None, f"{cause}, or give minimap2's alignment") from error
    with tempfile.NamedTemporaryFile(suffix=".fa") as file:
        for number, letters in enumerate(sequences):
            file.writelines([b">%d\n" % number, letters or b"N", b"\n"])
        file.flush()
        return mappy.Aligner(file.name, n_threads=job.threads or usable_cpus(), **options)
