"""Scanning genome alignments for structured RNA."""

import logging
import math
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from marlow.errors import MarlowError, file_error
from marlow.formats.files import FilePath, write_text
from marlow.parallel import ordered_map
from marlow.plugin.defaults import default_plugins
from marlow.plugin.registry import create
from marlow.progress import counted, progress
from marlow.rna.alignment.blocks import Source
from marlow.rna.scan.batches import Batches
from marlow.rna.scan.candidates import CandidateFinder, bar_for
from marlow.rna.scan.classes import classed
from marlow.rna.scan.conservation import Ranking
from marlow.rna.scan.loci import call_loci
from marlow.rna.scan.output import as_elements, write_loci, write_track
from marlow.rna.scan.results import MIN_CHANGED, ScanCounts, ScanResults, Windows
from marlow.rna.scan.tiling import MIN_COLUMNS, STEP, WINDOW, Tiling, stretches
from marlow.rna.scan.windows import WindowScorer
from marlow.rna.tool import RnaTool

LOCI_FILE, TRACK_FILE = "rna.gff3", "windows.bedgraph"
#: The second is untrained, and so a neutral judge of which regions are structured.
DEFAULT_TOOLS = default_plugins("scan_rna")
MAX_QVALUE, MAX_CONTROLS = 0.1, 100
#: The default second tool scores about this many windows, which is enough to compare regions.
_COMPARED_WINDOWS = 75_000
#: The bar and the ranks of conservation are set from about this many scores.
_SAMPLED_SCORES = 2_000_000

_log = logging.getLogger("marlow")


def scan(
    sources: Sequence[Source],
    output: FilePath,
    *,
    tool: str | RnaTool | Sequence[str | RnaTool] | None = None,
    known: Collection[str] = (),
    within: Sequence[str] = (),
    window: int = WINDOW,
    step: int = STEP,
    controls: int = 1,
    max_qvalue: float = MAX_QVALUE,
    seed: int = 0,
    threads: int | None = None,
) -> ScanResults:
    """Write the loci and the window scores of alignments to one reference into `output`.

    Of two tools, the first calls the loci and the second only scores windows.
    `known` has sequences of the reference, as its genome or an annotation names them.
    `within` keeps the blocks that touch some sequences or ranges.
    """
    chosen = DEFAULT_TOOLS if tool is None else [tool] if isinstance(tool, str | RnaTool) else tool
    tools = [create(RnaTool, each) if isinstance(each, str) else each for each in chosen]  # type: ignore[type-abstract]
    tiling = Tiling(window, step)
    _check(tools, tiling, controls, max_qvalue)
    outputs = Path(output, LOCI_FILE), Path(output, TRACK_FILE)

    counts = ScanCounts()
    with tempfile.TemporaryFile() as letters, tempfile.TemporaryFile() as spool:
        batches = Batches(stretches(sources, tiling, counts, known, within), tiling, letters)
        every = math.ceil(batches.windows / _COMPARED_WINDOWS) if tool is None else 1
        sequences = batches.sequences
        scorer = WindowScorer(tools, tiling, controls, seed, sequences, batches.divergence, every)
        sizes, sample = _score_windows(scorer, batches, spool, counts, threads)
        if not counts.windows:
            rows = f" in {tools[0].min_rows} rows" if tools[0].min_rows > 1 else ""
            needs = f"{MIN_COLUMNS} columns that are mostly bases{rows}"
            raise file_error(sources[0].path, None, f"nothing to scan: a window needs {needs}")
        windows = np.concatenate(sample)
        ranking = Ranking(np.sort(windows["conservation"]))
        bar = bar_for(windows, counts.windows // 2, ranking)
        finder = CandidateFinder(tools[0], tiling, seed, sequences, ranking, bar)
        spool.seek(0)
        scored = (np.frombuffer(spool.read(size), windows.dtype) for size in sizes)
        found = ordered_map(finder, zip(batches, scored, strict=True), threads, fork=True)
        found = counted("Scoring the best places in full", found, len(sizes))
        candidates = [each for some in found for each in some]
        windows = np.memmap(spool, windows.dtype, "r")
    ranked, threshold = call_loci(candidates, controls, max_qvalue)
    ranked = classed(tools[0], ranked, seed, threads)
    results = ScanResults(
        tools=tuple(each.name for each in tools),
        controls=controls,
        max_qvalue=max_qvalue,
        sequences=tuple(sequences),
        windows=windows,
        loci=[locus for locus in ranked if locus.qvalue <= max_qvalue],
        candidates=ranked,
        counts=counts,
        threshold=threshold,
        divergence=batches.divergence,
        usual_scores=tools[0].usual_scores(),
    )
    with write_text(outputs[0]) as gff3, write_text(outputs[1]) as bedgraph:
        write_loci(gff3, as_elements(results.loci))
        counts.bases = write_track(bedgraph, results)
    _summarise(results)
    return results


def _score_windows(
    scorer: WindowScorer,
    batches: Batches,
    spool: IO[bytes],
    counts: ScanCounts,
    threads: int | None,
) -> tuple[list[int], list[Windows]]:
    """Write every window to `spool`. Returns the bytes of each batch, and an even sample."""
    sizes, sample = [], []
    thinning = math.ceil(batches.windows * (1 + scorer.controls) / _SAMPLED_SCORES)
    with progress(f"Scanning windows with {scorer.tools[0].name}", batches.windows) as advance:
        for windows, sparse in ordered_map(scorer, enumerate(batches), threads, fork=True):
            sizes.append(spool.write(windows.tobytes()))
            sample.append(
                windows.reshape(-1, 2)[-(counts.windows // 2) % thinning :: thinning].flatten()
            )
            counts.windows += len(windows)
            counts.unshuffled += int((windows["changed"] < MIN_CHANGED).sum())
            counts.sparse += sparse
            advance(len(windows) + sparse)
    return sizes, sample


def _check(tools: list[RnaTool], tiling: Tiling, controls: int, max_qvalue: float) -> None:
    if not 1 <= len(tools) <= 2:
        raise MarlowError(f"a scan takes one or two tools, not {len(tools)}")
    for name, value, low, high in (
        ("the window", tiling.window, MIN_COLUMNS, min(tool.max_columns for tool in tools)),
        ("the step", tiling.step, 1, tiling.window),
        ("the number of controls", controls, 1, MAX_CONTROLS),
        ("the highest q-value", max_qvalue, 0, 1),
    ):
        if not low <= value <= high:
            raise MarlowError(f"{name} must be from {low} to {high}, not {value}")


def _summarise(results: ScanResults) -> None:
    counts, limit = results.counts, results.max_qvalue
    _log.info("%d loci at q <= %g, from %d windows", len(results.loci), limit, counts.windows)
    for count, what in (
        (counts.unshuffled, "windows could hardly be shuffled, and were never called"),
        (counts.sparse, "windows were skipped for gaps, unknown bases or too few rows"),
        (counts.short_blocks, f"blocks were skipped for having under {MIN_COLUMNS} columns"),
        (counts.blocks_without_reference, "blocks were skipped for lacking the reference"),
        (
            counts.repeated_bases,
            "bases were cut from blocks that overlap an earlier one of their species",
        ),
    ):
        if count:
            _log.info("%d %s", count, what)
    if not results.loci and results.best:
        advice = "more controls (--controls) can lower it where loci are few"
        _log.info("The best locus has q = %.2g; %s", results.best[0].qvalue, advice)
