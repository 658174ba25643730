"""Scoring each block of an alignment file with an ncRNA tool."""

import csv
import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from marlow.errors import MarlowError, file_error
from marlow.formats.alignment import Block
from marlow.formats.files import FilePath, write_text
from marlow.formats.overwriting import refuse_overwrite
from marlow.parallel import ordered_map
from marlow.plugin.registry import create
from marlow.progress import progress
from marlow.rna.blocks import reference_first
from marlow.rna.controls import derive_seed
from marlow.rna.encoding import Codes, encode
from marlow.rna.tool import RnaTool

DEFAULT_TOOL = "learned"
COLUMNS = ("block", "name", "start", "end", "strand", "rows", "columns", "score", "note")
TOO_LONG, TOO_FEW_ROWS, UNDEFINED = "too long", "too few rows", "undefined"

_log = logging.getLogger("marlow")


@dataclass
class ScoreSummary:
    """What `score` did."""

    blocks: int = 0
    #: The number of blocks without a score, by the note that says why.
    unscored: Counter[str] = field(default_factory=Counter)


def score(
    alignment: FilePath,
    output: FilePath,
    *,
    tool: str | RnaTool = DEFAULT_TOOL,
    reference: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> ScoreSummary:
    """Write a table with a row for each block of a MAF or axt file, in the order of the input.

    `reference` is the species that leads each block; by default that of the file's first row.
    """
    scorer = create(RnaTool, tool) if isinstance(tool, str) else tool  # type: ignore[type-abstract]
    refuse_overwrite([output], [alignment])

    def work(job: tuple[int, Block]) -> tuple[Block, float, str]:
        number, block = job
        return block, *_score_block(scorer, block, derive_seed(seed, "score", number))

    summary = ScoreSummary()
    jobs = enumerate(reference_first(alignment, reference), start=1)
    with write_text(output) as stream, progress(f"Scoring blocks with {scorer.name}") as advance:
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow(COLUMNS)
        for block, value, note in ordered_map(work, jobs, threads):
            summary.blocks += 1
            if note:
                summary.unscored[note] += 1
            table.writerow(
                (summary.blocks, *_describe(block), "NaN" if note else f"{value:.4f}", note)
            )
            advance()
        if summary.unscored[TOO_LONG] == summary.blocks:
            cause = (
                f"every block is longer than {scorer.name}'s limit, {scorer.max_columns} columns"
            )
            raise file_error(alignment, None, cause)
    for note, count in summary.unscored.items():
        _log.warning("%d of %d blocks have no score: %s", count, summary.blocks, note)
    return summary


def _score_block(tool: RnaTool, block: Block, seed: int) -> tuple[float, str]:
    """A score, or NaN and a note that says why there is none."""
    if block.columns > tool.max_columns:
        return math.nan, TOO_LONG
    if len(block.rows) < tool.min_rows:
        return math.nan, TOO_FEW_ROWS
    scores = checked_scores(tool, encode(block)[np.newaxis], [seed])
    return float(scores[0]), "" if np.isfinite(scores[0]) else UNDEFINED


def checked_scores(tool: RnaTool, batch: Codes, seeds: Sequence[int]) -> NDArray[np.float64]:
    """What a tool makes of a batch."""
    scores = np.asarray(tool.score(batch, seeds))
    if scores.shape != (len(batch),):
        raise MarlowError(f"the ncRNA tool '{tool.name}' did not return one score per alignment")
    return scores


def spreadsheet_text(text: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _describe(block: Block) -> tuple[str | int, ...]:
    """The reference row's place on the forward strand, from 1 as in GFF3, and the shape."""
    row = block.rows[0]
    start = row.forward_start
    span = ("", "") if start is None else (start + 1, start + row.size)
    return spreadsheet_text(row.name), *span, row.strand, len(block.rows), block.columns
