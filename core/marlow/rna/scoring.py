"""Scoring each block of an alignment file with an ncRNA tool."""

import csv
import logging
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np

from marlow.data.alignment import Block
from marlow.errors import file_error
from marlow.formats.alignment.biopython import ALIGNMENTS, blocks_of
from marlow.formats.files import FilePath, write_text
from marlow.formats.genomes import path_of
from marlow.formats.overwriting import check_outputs
from marlow.formats.rows import spreadsheet_text
from marlow.formats.staging import together
from marlow.parallel import bundled, ordered_map
from marlow.plugin.defaults import default_plugins
from marlow.plugin.registry import create
from marlow.progress import progress
from marlow.rna.alignment.blocks import reference_first
from marlow.rna.alignment.encoding import encode
from marlow.rna.shuffle.controls import derive_seed
from marlow.rna.tool import RnaTool, checked_scores, in_batches

[DEFAULT_TOOL] = default_plugins("score_rna")
TOO_LONG, UNDEFINED = "too long", "undefined"
TOO_FEW_ROWS, TOO_MANY_ROWS = "too few rows", "too many rows"
#: Letters in one job: enough to fill the folding kernel's lanes, and done soon after Ctrl-C.
_JOB_LETTERS = 4800

_log = logging.getLogger("marlow")


@dataclass
class ScoreSummary:
    """What `score` did."""

    blocks: int = 0
    #: The number of blocks without a score, by the note that says why.
    unscored: Counter[str] = field(default_factory=Counter)


class BlockScore(NamedTuple):
    """A row of the table. Its place is the reference row's on the forward strand, from 1."""

    block: int
    name: str
    start: int | None
    end: int | None
    strand: str
    rows: int
    columns: int
    #: NaN if there is none, and `note` then says why.
    score: float
    note: str


@overload
def score(alignment: Any, output: FilePath, **options: Any) -> ScoreSummary: ...
@overload
def score(alignment: Any, output: None = None, **options: Any) -> list[BlockScore]: ...
@together()  # type: ignore[misc]
def score(
    alignment: Any,
    output: FilePath | None = None,
    *,
    tool: str | RnaTool = DEFAULT_TOOL,
    reference: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> ScoreSummary | list[BlockScore]:
    """Write a table with a row for each block of a MAF or axt file, in the order of the input.

    Without `output`, return the rows. `alignment` may also be one or more of Biopython's.
    `reference` is the species that leads each block; by default that of the file's first row.
    """
    scorer = create(RnaTool, tool) if isinstance(tool, str) else tool  # type: ignore[type-abstract]
    path = path_of(alignment)
    check_outputs([output], [path], force)

    summary = ScoreSummary()
    blocks = enumerate(reference_first(path or blocks_of(alignment), reference), start=1)
    jobs = bundled(blocks, lambda each: each[1].columns * len(each[1].rows), _JOB_LETTERS)
    scored = ordered_map(partial(_score_job, scorer, seed), jobs, threads, fork=True)
    if output is None:
        return list(chain.from_iterable(scored))
    with write_text(output) as stream, progress(f"Scoring blocks with {scorer.name}") as advance:
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow(BlockScore._fields)
        for number, name, *cells, value, note in chain.from_iterable(scored):
            summary.blocks += 1
            if note:
                summary.unscored[note] += 1
            text = "NaN" if note else f"{value:.4f}"
            table.writerow((number, spreadsheet_text(name), *cells, text, note))
            advance()
        if summary.unscored[TOO_LONG] == summary.blocks:
            cause = (
                f"every block is longer than {scorer.name}'s limit, {scorer.max_columns} columns"
            )
            raise file_error(path or ALIGNMENTS, None, cause)
    for note, count in summary.unscored.items():
        _log.warning("%d of %d blocks have no score: %s", count, summary.blocks, note)
    return summary


def _score_job(tool: RnaTool, seed: int, job: list[tuple[int, Block]]) -> list[BlockScore]:
    """The table's lines for some numbered blocks."""
    verdicts = {number: (np.nan, _obstacle(tool, block)) for number, block in job}
    fit = {n: (encode(x), derive_seed(seed, "score", n)) for n, x in job if not verdicts[n][1]}
    scores = in_batches(partial(checked_scores, tool), list(fit.values()))
    for number, value in zip(fit, scores.tolist(), strict=True):
        verdicts[number] = (value, "") if np.isfinite(value) else (np.nan, UNDEFINED)
    return [BlockScore(number, *_describe(block), *verdicts[number]) for number, block in job]


def _obstacle(tool: RnaTool, block: Block) -> str:
    """Why the tool cannot score it; empty if it can."""
    if block.columns > tool.max_columns:
        return TOO_LONG
    if len(block.rows) < tool.min_rows:
        return TOO_FEW_ROWS
    return "" if tool.takes(len(block.rows)) else TOO_MANY_ROWS


def _describe(block: Block) -> tuple[str, int | None, int | None, str, int, int]:
    row = block.rows[0]
    start = row.forward_start
    first, last = (None, None) if start is None else (start + 1, start + row.size)
    return row.name, first, last, row.strand, len(block.rows), block.columns
