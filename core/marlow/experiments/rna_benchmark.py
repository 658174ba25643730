"""Judging ncRNA tools by how well they tell real alignments from shuffles of them."""

import csv
import logging
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from marlow.data.alignment import Block
from marlow.errors import MarlowError, file_error
from marlow.evaluation.evaluator import Evaluator, Results
from marlow.formats.files import FilePath, write_text
from marlow.formats.rows import spreadsheet_text
from marlow.journal import holding_output
from marlow.parallel import ordered_map
from marlow.plugin.defaults import default_plugins
from marlow.plugin.registry import Kind, create, version_of
from marlow.progress import counted
from marlow.report.results import BenchmarkResults, ToolWork
from marlow.report.writing import HTML_REPORT, JSON_REPORT, write_report
from marlow.rna.alignment.blocks import reference_first
from marlow.rna.alignment.encoding import GAP_CODE, UNKNOWN_CODE, Codes, best_rows, encode
from marlow.rna.benchmark.labels import Label, labelled
from marlow.rna.benchmark.scores import BenchmarkScores, Controls
from marlow.rna.scoring import TOO_FEW_ROWS, TOO_LONG
from marlow.rna.shuffle.controls import (
    automatic_method,
    changed_fraction,
    derive_seed,
    dinucleotide_counts,
    dinucleotide_drift,
    shuffles,
)
from marlow.rna.tool import RnaTool, checked_scores

PANEL = default_plugins("benchmark_tools")
RNA_EVALUATORS = default_plugins("benchmark_evaluators")
METHODS = ("auto", "column")
DEFAULT_ROWS = 6
DEFAULT_CONTROLS, MAX_CONTROLS = 100, 10_000
SCORES = "scores.tsv"
OUTPUTS = (SCORES, JSON_REPORT, HTML_REPORT)

_log = logging.getLogger("marlow")


class _Case(NamedTuple):
    """A real alignment, cut down to the rows that are used."""

    number: int
    name: str
    label: Label
    codes: Codes

    @property
    def method(self) -> str:
        return automatic_method(len(self.codes))


@dataclass(frozen=True)
class _Measured:
    """One block. Arrays run over the real alignment and then each method's controls."""

    #: Of shape (tools, alignments).
    scores: NDArray[np.float64]
    changed: NDArray[np.float64]
    drift: NDArray[np.float64]
    dinucleotides: NDArray[np.uint16]
    cpu_seconds: list[float]


@holding_output("rna benchmark", OUTPUTS)
def benchmark(
    alignment: FilePath,
    output: FilePath,
    *,
    classes: FilePath | None = None,
    tools: Sequence[str | RnaTool] = PANEL,
    evaluators: Sequence[str | Evaluator] = RNA_EVALUATORS,
    n: int = DEFAULT_CONTROLS,
    rows: int = DEFAULT_ROWS,
    sample: int | None = None,
    held_out: bool = False,
    reference: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> BenchmarkResults:
    """Score each block, and `n` controls of it from each shuffle. Write the scores and a report.

    `classes` is a table of each block's class and family. `held_out` keeps only the families that
    the shipped tools were not trained on, and `sample` then draws that many of the blocks.
    A block keeps at most `rows` rows: the reference, and those aligned to most of it.
    """
    panel = _plugins(RnaTool, tools)  # type: ignore[type-abstract]
    judges = _plugins(Evaluator, evaluators)  # type: ignore[type-abstract]
    if not panel:
        raise MarlowError("a benchmark needs at least one tool")
    if not 1 <= n <= MAX_CONTROLS:
        raise MarlowError(f"the number of controls must be from 1 to {MAX_CONTROLS:,}, not {n}")
    if rows < 2:
        raise MarlowError(f"a block must keep at least 2 rows, not {rows}")
    if sample is not None and sample < 1:
        raise MarlowError(f"the sample must hold at least 1 block, not {sample}")
    folder, inputs = Path(output), [Path(path) for path in (alignment, classes) if path]
    blocks = labelled(reference_first(alignment, reference), classes)
    cases, left_out = _choose(blocks, panel, rows, held_out, sample, seed)
    reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.items())
    if not cases:
        raise file_error(alignment, None, f"no block is left to benchmark: {reasons}")
    if left_out:
        _log.info("Blocks left out: %s", reasons)
    if seen := sum(case.label.open_to_training for case in cases):
        _log.warning("%d blocks are of families that trained tools may know; see --held-out", seen)

    each = ordered_map(partial(_measure, panel, n, seed), cases, threads, fork=True)
    measured = list(counted("Scoring blocks and their controls", each, len(cases)))
    names = [tool.name for tool in panel]
    _write_scores(folder / SCORES, names, cases, measured, n)
    scores = _gather(names, cases, measured, seed)
    drifts = np.mean([each.drift[1:] for each in measured], axis=0).reshape(-1, n).mean(axis=1)
    verdicts = {judge.name: judge.evaluate(Results(rna=scores)) for judge in judges}
    results = BenchmarkResults(
        title=f"ncRNA benchmark of {Path(alignment).name}",
        version=version("marlow"),
        seed=seed,
        inputs=inputs,
        folder=folder,
        blocks=len(cases),
        families=int(scores.families.max()) + 1,
        left_out=dict(left_out),
        open_to_training=seen,
        controls=n,
        changed={method: float(each.changed.mean()) for method, each in scores.controls.items()},
        drift=dict(zip(scores.controls, drifts.tolist(), strict=True)),
        tools=[
            ToolWork(
                name=tool.name,
                package=version_of(tool),
                options=tool.model_dump(mode="json"),
                unscored=int(np.isinf(scores.real[tool.name]).sum()),
                cpu_seconds=sum(each.cpu_seconds[index] for each in measured),
            )
            for index, tool in enumerate(panel)
        ],
        evaluations={name: verdict for name, verdict in verdicts.items() if verdict},
    )
    write_report(results)
    return results


def _plugins(kind: type[Kind], entries: Sequence[str | Kind]) -> list[Kind]:
    entries = [entries] if isinstance(entries, str) else entries
    plugins = [create(kind, entry) if isinstance(entry, str) else entry for entry in entries]
    for name, count in Counter(plugin.name for plugin in plugins).items():
        if count > 1:
            raise MarlowError(f"the {kind.kind} '{name}' is named twice")
    return plugins


def _choose(
    blocks: Iterable[tuple[Block, Label]],
    tools: Sequence[RnaTool],
    rows: int,
    held_out: bool,
    sample: int | None,
    seed: int,
) -> tuple[list[_Case], Counter[str]]:
    """The blocks to use, which are the same for every tool, and why the others are left out."""
    cases, left_out = [], Counter[str]()
    longest = min(tool.max_columns for tool in tools)
    for number, (block, label) in enumerate(blocks, start=1):
        if held_out and not label.family:
            raise MarlowError(f"cannot tell if block {number} is held out: give it a 'family'")
        codes = encode(block)
        codes = codes[best_rows(codes, rows)]
        has_base = codes != GAP_CODE
        codes = codes[np.ix_(has_base.any(axis=1), has_base.any(axis=0))]
        if held_out and not label.held_out:
            left_out["not held out"] += 1
        elif len(codes) < 2 or not has_base[0].any():
            left_out[TOO_FEW_ROWS] += 1
        elif codes.shape[1] > longest:
            left_out[TOO_LONG] += 1
        else:
            cases.append(_Case(number, block.rows[0].name, label, np.ascontiguousarray(codes)))
    if sample is not None and sample < len(cases):
        left_out["not sampled"] = len(cases) - sample
        drawn = sorted(cases, key=lambda case: derive_seed(seed, "sample", case.number))[:sample]
        cases = sorted(drawn, key=lambda case: case.number)
    return cases, left_out


def _controls(case: _Case, n: int) -> list[tuple[str, int]]:
    """The method and the replicate of each of a block's controls."""
    return [(method, i) for method in (case.method, *METHODS[1:]) for i in range(n)]


def _measure(tools: Sequence[RnaTool], n: int, seed: int, case: _Case) -> _Measured:
    """A tool gets one batch, and nothing in it says which alignment is the real one."""
    stream = derive_seed(seed, "control", case.number)
    batch = np.concatenate(
        [[case.codes], *(shuffles(case.codes, way, stream, n) for way in METHODS)]
    )
    seeds = [derive_seed(seed, "score", case.number)]
    seeds += [derive_seed(seed, f"score {way}", case.number, i) for way, i in _controls(case, n)]
    scores, seconds = np.full((len(tools), len(batch)), np.nan), []
    for index, tool in enumerate(tools):
        started = time.thread_time()
        if tool.takes(len(case.codes)):
            scores[index] = checked_scores(tool, batch.copy(), seeds)
        seconds.append(time.thread_time() - started)
    scores[~np.isfinite(scores)] = np.nan
    changed, drift = changed_fraction(case.codes, batch), dinucleotide_drift(case.codes, batch)
    dinucleotides = dinucleotide_counts(batch[:, :1])[:, 0].astype(np.uint16)
    return _Measured(scores, changed, drift, dinucleotides, seconds)


def _identity(codes: Codes) -> float:
    """The mean over pairs of rows. Columns where both have a gap do not count."""
    one, other = (codes[rows] for rows in np.triu_indices(len(codes), 1))
    matches = ((one == other) & (one < UNKNOWN_CODE)).sum(axis=1)
    return float(np.mean(matches / ((one != GAP_CODE) | (other != GAP_CODE)).sum(axis=1)))


def _gather(
    tools: Sequence[str], cases: Sequence[_Case], measured: Sequence[_Measured], seed: int
) -> BenchmarkScores:
    scores = np.nan_to_num(np.stack([each.scores for each in measured], axis=1), nan=-np.inf)
    changed = np.stack([each.changed for each in measured])
    dinucleotides = np.stack([each.dinucleotides for each in measured])
    parts = np.split(np.arange(1, changed.shape[1]), len(METHODS))
    used = {case.method for case in cases}
    methods = METHODS if len(used) > 1 else (*used, *METHODS[1:])
    # Where no family is given, copies of one sequence are still not independent.
    keys = [
        case.label.family or case.codes[0, case.codes[0] != GAP_CODE].tobytes() for case in cases
    ]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return BenchmarkScores(
        classes=np.array([case.label.rna_class for case in cases]),
        families=np.array([numbers[key] for key in keys]),
        identity=np.array([_identity(case.codes) for case in cases]),
        dinucleotides=dinucleotides[:, 0],
        real=dict(zip(tools, scores[:, :, 0], strict=True)),
        controls={
            method: Controls(
                dict(zip(tools, scores[:, :, part], strict=True)),
                changed[:, part],
                dinucleotides[:, part],
            )
            for method, part in zip(methods, parts, strict=True)
        },
        seed=seed,
    )


def _write_scores(
    path: Path, tools: Sequence[str], cases: Sequence[_Case], measured: Sequence[_Measured], n: int
) -> None:
    header = ["block", "name", "class", "family", "identity", "shuffle", "replicate", "changed"]
    with write_text(path) as stream:
        table = csv.writer(stream, delimiter="\t", lineterminator="\n")
        table.writerow([*header, "drift", *tools])
        for case, each in zip(cases, measured, strict=True):
            texts = map(spreadsheet_text, (case.name, *case.label))
            about: list[Any] = [case.number, *texts, f"{_identity(case.codes):.3f}"]
            kinds = [("real", 0), *((method, i + 1) for method, i in _controls(case, n))]
            for kind, changed, drift, row in zip(
                kinds, each.changed, each.drift, each.scores.T.tolist(), strict=True
            ):
                cells = (repr(score).replace("nan", "NaN") for score in row)
                table.writerow([*about, *kind, f"{changed:.3f}", f"{drift:.3f}", *cells])
