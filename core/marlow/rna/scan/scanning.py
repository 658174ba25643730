"""Scanning a genome alignment for structured RNA."""

import logging
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from marlow.errors import MarlowError, file_error
from marlow.formats.alignment.reference_rows import Reference
from marlow.formats.files import FilePath, write_text
from marlow.formats.overwriting import refuse_overwrite, require_writable
from marlow.parallel import bundled, ordered_map
from marlow.plugin.defaults import default_plugins
from marlow.plugin.registry import create
from marlow.progress import progress
from marlow.rna.scan.loci import LocusCaller
from marlow.rna.scan.output import write_loci, write_track
from marlow.rna.scan.results import MIN_CHANGED, ScanCounts, ScanResults, window_record
from marlow.rna.scan.scratch import scratch_database
from marlow.rna.scan.tiling import MIN_COLUMNS, Tiling, stretches
from marlow.rna.scan.windows import BATCH_WINDOWS, WindowScorer
from marlow.rna.tool import RnaTool

LOCI_FILE, TRACK_FILE = "rna.gff3", "windows.bedgraph"
#: The second is untrained, and so a neutral judge of which regions are structured.
DEFAULT_TOOLS = default_plugins("scan_rna")
MAX_CONTROLS = 100
_BEST_LOCI = 12

_log = logging.getLogger("marlow")


def scan(
    alignment: FilePath,
    output: FilePath,
    *,
    tool: str | RnaTool | Sequence[str | RnaTool] = DEFAULT_TOOLS,
    reference: str | Reference | None = None,
    known: Collection[str] = (),
    window: int = 75,
    step: int = 30,
    controls: int = 1,
    max_qvalue: float = 0.1,
    seed: int = 0,
    threads: int | None = None,
) -> ScanResults:
    """Write the loci and the window scores of an alignment into the folder `output`.

    Of two tools, the first calls the loci and the second only scores windows.
    `known` has sequences of the reference, as its genome or an annotation names them.
    """
    tools = [
        create(RnaTool, each) if isinstance(each, str) else each  # type: ignore[type-abstract]
        for each in ([tool] if isinstance(tool, str | RnaTool) else tool)
    ]
    tiling = Tiling(window, step)
    _check(tools, tiling, controls, max_qvalue)
    outputs = Path(output, LOCI_FILE), Path(output, TRACK_FILE)
    refuse_overwrite(outputs, [alignment])
    for path in outputs:
        require_writable(path)

    counts = ScanCounts()
    sequences: dict[str, int] = {}
    found = stretches(alignment, reference, tiling, counts, known)
    jobs = enumerate(bundled(found, tiling.windows_in, BATCH_WINDOWS))
    scorer = WindowScorer(tools, tiling, controls, seed)
    with scratch_database() as database, tempfile.TemporaryFile() as spool:
        caller = LocusCaller(database, controls)
        with progress(f"Scanning windows with {tools[0].name}") as advance:
            for batch in ordered_map(scorer, jobs, threads, fork=True):
                caller.add(batch.candidates)
                numbers = [sequences.setdefault(name, len(sequences)) for name in batch.sequences]
                batch.windows["sequence"] = np.take(numbers, batch.windows["sequence"])
                spool.write(batch.windows.tobytes())
                counts.windows += len(batch.windows)
                counts.unshuffled += int((batch.windows["changed"] < MIN_CHANGED).sum())
                counts.sparse += batch.sparse
                advance(len(batch.windows))
        if not counts.windows:
            needs = f"{MIN_COLUMNS} columns and {tools[0].min_rows} rows that are mostly bases"
            raise file_error(alignment, None, f"nothing to scan: a window needs {needs}")
        ranked = caller.call(max_qvalue, _BEST_LOCI)
        spool.flush()
        windows = np.memmap(spool, window_record(len(tools), controls), "r")
    names, best = tuple(each.name for each in tools), ranked[:_BEST_LOCI]
    loci = [locus for locus in ranked if locus.qvalue <= max_qvalue]
    results = ScanResults(
        names, controls, max_qvalue, tuple(sequences), windows, loci, best, counts
    )
    with write_text(outputs[0]) as gff3, write_text(outputs[1]) as bedgraph:
        write_loci(gff3, loci)
        counts.bases = write_track(bedgraph, results)
    _summarise(results)
    return results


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
        (counts.repeated_bases, "bases were cut from blocks that overlap an earlier one"),
    ):
        if count:
            _log.info("%d %s", count, what)
    if not results.loci and results.best:
        advice = "more controls (--controls) can lower it where loci are few"
        _log.info("The best locus has q = %.2g; %s", results.best[0].qvalue, advice)
