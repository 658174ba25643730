"""Writing shuffled controls of an alignment file."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from marlow.errors import MarlowError, unknown_name
from marlow.formats.alignment import Block
from marlow.formats.files import FilePath, write_text
from marlow.formats.maf import MAF_HEADER, format_block
from marlow.formats.overwriting import refuse_overwrite
from marlow.parallel import ordered_map
from marlow.progress import progress
from marlow.rna.blocks import reference_first
from marlow.rna.controls import changed_fraction, derive_seed, pair_shuffles
from marlow.rna.encoding import decode, encode, pair_rows

METHODS = ("pair",)
#: Columns times replicates in one job: enough to pay for a thread, few enough to keep memory flat.
_JOB_COLUMNS = 1 << 18

_log = logging.getLogger("marlow")


@dataclass
class ShuffleSummary:
    """What `shuffle` did."""

    blocks: int = 0
    #: Blocks of more than two rows, of which only a pair was written.
    reduced: int = 0
    #: Shuffles that equal their block, because none of its columns found a partner.
    unchanged: int = 0
    #: The fraction of a block's bases that a shuffle changed, on average.
    changed: float = 0.0


class _Piece(NamedTuple):
    """Some replicates of one block."""

    number: int
    block: Block
    replicates: range


def shuffle(
    alignment: FilePath,
    output: FilePath,
    *,
    n: int,
    method: str = "pair",
    reference: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> ShuffleSummary:
    """Write `n` shuffles of each block of a MAF or axt file as MAF, in the order of the input.

    `reference` is the species that leads each block; by default that of the file's first row.
    """
    if method not in METHODS:
        raise MarlowError(unknown_name("shuffle method", method, METHODS))
    if n < 1:
        raise MarlowError(f"the number of shuffles must be at least 1, not {n}")
    refuse_overwrite([output], [alignment])

    def work(job: list[_Piece]) -> list[tuple[_Piece, str, list[float]]]:
        return [(piece, *_shuffle_piece(piece, seed)) for piece in job]

    summary = ShuffleSummary()
    jobs = _jobs(reference_first(alignment, reference), n)
    with write_text(output) as stream, progress("Shuffling blocks") as advance:
        stream.write(MAF_HEADER)
        for results in ordered_map(work, jobs, threads):
            for piece, text, changed in results:
                stream.write(text)
                summary.unchanged += changed.count(0)
                summary.changed += sum(changed)
                if piece.replicates.stop == n:
                    summary.blocks += 1
                    summary.reduced += len(piece.block.rows) > 2
                    advance()
    summary.changed /= summary.blocks * n
    _log.info("Shuffled %d blocks: %.1f%% of bases changed", summary.blocks, 100 * summary.changed)
    if summary.reduced:
        _log.warning(
            "%d blocks have more than two rows: wrote only the reference and one other",
            summary.reduced,
        )
    if summary.unchanged:
        _log.warning("%d shuffles equal their block, and are marked changed=0", summary.unchanged)
    return summary


def _jobs(blocks: Iterable[Block], n: int) -> Iterator[list[_Piece]]:
    """Jobs of about equal size: small blocks share one, and a long block's replicates are split."""
    job, size = [], 0
    for number, block in enumerate(blocks, start=1):
        step = max(_JOB_COLUMNS // block.columns, 1)
        for first in range(0, n, step):
            replicates = range(first, min(first + step, n))
            job.append(_Piece(number, block, replicates))
            size += block.columns * len(replicates)
            if size >= _JOB_COLUMNS:
                yield job
                job, size = [], 0
    yield job


def _shuffle_piece(piece: _Piece, seed: int) -> tuple[str, list[float]]:
    """The replicates as MAF, and the fraction of bases that each changed."""
    number, block, replicates = piece
    codes = encode(block)
    kept = pair_rows(codes)
    pair, real = Block(tuple(block.rows[index] for index in kept), block.line), codes[kept]
    stream = derive_seed(seed, "control", number)
    shuffles = pair_shuffles(real, stream, len(replicates), replicates.start)
    changed: list[float] = changed_fraction(real, shuffles).tolist()
    text = "".join(
        format_block(
            (row._replace(letters=new.tobytes()) for row, new in zip(pair.rows, rows, strict=True)),
            f"score=0 block={number} replicate={replicate + 1} changed={fraction:.3g}",
        )
        for replicate, rows, fraction in zip(
            replicates, decode(shuffles, pair), changed, strict=True
        )
    )
    return text, changed
