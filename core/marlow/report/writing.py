"""Writing the two files of the report."""

from collections.abc import Sequence
from pathlib import Path

from marlow.formats.files import write_text
from marlow.report import comparison, crossval_summary, genomes
from marlow.report.atlas import Atlas
from marlow.report.explorer import Explorer
from marlow.report.pages import render
from marlow.report.results import (
    AnnotationReport,
    BenchmarkResults,
    CrossvalResults,
    RunResults,
    ScanReport,
    as_json,
)

HTML_REPORT = "report.html"
JSON_REPORT = "report.json"
_TEMPLATES = {
    RunResults: "report.html",
    CrossvalResults: "crossval.html",
    BenchmarkResults: "benchmark.html",
    ScanReport: "scan.html",
    AnnotationReport: "annotation.html",
}


def write_report(
    results: RunResults | CrossvalResults | BenchmarkResults | ScanReport | AnnotationReport,
    atlas: Atlas | None = None,
    paths: Sequence[Path] = (),
) -> None:
    """Write a page that needs no other file, and the same results as JSON.

    The `atlas` is for the page alone. `paths` are what its text may name besides the inputs.
    """
    with write_text(results.folder / JSON_REPORT) as stream:
        print(as_json(results), file=stream)
    loci = results.loci if isinstance(results, AnnotationReport) else []
    page = render(
        _TEMPLATES[type(results)],
        [*results.inputs, results.folder, *paths],
        run=results,
        title=results.title,
        explorer=Explorer.of(loci, atlas) if loci or (atlas and atlas.genes) else None,
        comparison=comparison,
        summary=crossval_summary,
        genomes=genomes,
    )
    with write_text(results.folder / HTML_REPORT) as stream:
        stream.write(page)
