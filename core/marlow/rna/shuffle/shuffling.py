"""Writing shuffled controls of an alignment file."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from marlow.data.alignment import Block
from marlow.errors import MarlowError, file_error
from marlow.formats.alignment.maf import MAF_HEADER, format_block
from marlow.formats.files import FilePath, write_text
from marlow.formats.overwriting import check_outputs
from marlow.formats.staging import together
from marlow.parallel import bundled, ordered_map
from marlow.progress import progress
from marlow.rna.alignment.blocks import reference_first
from marlow.rna.alignment.encoding import decode, encode
from marlow.rna.shuffle.controls import (
    changed_fraction,
    derive_seed,
    dinucleotide_drift,
    shuffle_method,
    shuffles,
)

#: Rows times columns in one block. Shuffling takes some 60 bytes for each.
MAX_LETTERS = 20_000_000
#: Letters times replicates in one job: enough to pay for a worker, few enough to keep memory flat.
_JOB_LETTERS = 1 << 19

_log = logging.getLogger("marlow")


@dataclass
class ShuffleSummary:
    """What `shuffle` did."""

    blocks: int = 0
    #: Blocks of more than two rows, of which the method took only a pair.
    reduced: int = 0
    #: Shuffles that equal their block, mostly because nothing in it can move.
    unchanged: int = 0
    #: The fraction of a block's bases that a shuffle changed, on average.
    changed: float = 0.0
    #: The fraction of its dinucleotides that a shuffle's worst row lost: on average, and at most.
    drift: float = 0.0
    worst_drift: float = 0.0


class _Piece(NamedTuple):
    """Some replicates of one block."""

    number: int
    block: Block
    replicates: range

    def letters(self) -> int:
        return self.block.columns * len(self.block.rows) * len(self.replicates)


@together()
def shuffle(
    alignment: FilePath,
    output: FilePath,
    *,
    n: int,
    method: str = "auto",
    reference: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> ShuffleSummary:
    """Write `n` shuffles of each block of an alignment file as MAF, in the order of the input.

    `reference` is the species that leads each block; by default that of the file's first row.
    """
    shuffle_method(method)
    if n < 1:
        raise MarlowError(f"the number of shuffles must be at least 1, not {n}")
    check_outputs([output], [alignment], force)

    def work(job: list[_Piece]) -> list[tuple[_Piece, str, list[float], list[float], int]]:
        return [(piece, *_shuffle_piece(piece, method, seed)) for piece in job]

    summary = ShuffleSummary()
    pieces = _pieces(reference_first(alignment, reference), n, alignment)
    jobs = bundled(pieces, _Piece.letters, _JOB_LETTERS)
    with write_text(output) as stream, progress("Shuffling blocks") as advance:
        stream.write(MAF_HEADER)
        for results in ordered_map(work, jobs, threads, fork=True):
            for piece, text, changed, drift, rows in results:
                stream.write(text)
                summary.unchanged += changed.count(0)
                summary.changed += sum(changed)
                summary.drift += sum(drift)
                summary.worst_drift = max(summary.worst_drift, *drift)
                if piece.replicates.stop == n:
                    summary.blocks += 1
                    summary.reduced += len(piece.block.rows) > rows
                    advance()
    summary.changed /= summary.blocks * n
    summary.drift /= summary.blocks * n
    _log.info("Shuffled %d blocks: %.1f%% of bases changed", summary.blocks, 100 * summary.changed)
    if summary.worst_drift:
        _log.info(
            "Dinucleotide drift in a block's worst row: %.1f%% on average, %.1f%% at most",
            100 * summary.drift,
            100 * summary.worst_drift,
        )
    if summary.reduced:
        _log.warning(
            "%d blocks have more than two rows: wrote only the reference and one other",
            summary.reduced,
        )
    if summary.unchanged:
        _log.warning("%d shuffles equal their block, and are marked changed=0", summary.unchanged)
    return summary


def _pieces(blocks: Iterable[Block], n: int, path: FilePath) -> Iterator[_Piece]:
    """A long block's replicates are split, so that no piece is much larger than a job."""
    for number, block in enumerate(blocks, start=1):
        letters = block.columns * len(block.rows)
        if letters > MAX_LETTERS:
            cause = f"this block has {letters:,} letters, and a shuffle takes {MAX_LETTERS:,}"
            raise file_error(path, block.line, f"{cause} at most; cut it with `marlow extract`")
        step = max(_JOB_LETTERS // letters, 1)
        for first in range(0, n, step):
            yield _Piece(number, block, range(first, min(first + step, n)))


def _shuffle_piece(
    piece: _Piece, method: str, seed: int
) -> tuple[str, list[float], list[float], int]:
    """The replicates as MAF, each one's changed fraction and drift, and the rows they have."""
    number, block, replicates = piece
    kept = shuffle_method(method).rows(encode(block))
    source = Block(tuple(block.rows[index] for index in kept), block.line).without_empty_columns()
    real = encode(source)
    stream = derive_seed(seed, "control", number)
    controls = shuffles(real, method, stream, len(replicates), replicates.start)
    changed: list[float] = changed_fraction(real, controls).tolist()
    drift: list[float] = dinucleotide_drift(real, controls).tolist()
    text = "".join(
        format_block(
            (
                row._replace(letters=new.tobytes())
                for row, new in zip(source.rows, rows, strict=True)
            ),
            f"score=0 block={number} replicate={replicate + 1} "
            f"drift={lost:.3g} changed={fraction:.3g}",
        )
        for replicate, rows, fraction, lost in zip(
            replicates, decode(controls, source), changed, drift, strict=True
        )
    )
    return text, changed, drift, len(kept)
