"""Writing the two files of the report."""

from marlow.formats.files import write_text
from marlow.report import comparison, crossval_summary, genomes
from marlow.report.cells import Estimate, format_cell
from marlow.report.charts import draw
from marlow.report.results import (
    AnnotationReport,
    BenchmarkResults,
    CrossvalResults,
    RunResults,
    ScanReport,
    as_json,
)
from marlow.report.structures import lay_out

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
) -> None:
    """Write a page that needs no other file and runs no script, and the same results as JSON."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    with write_text(results.folder / JSON_REPORT) as stream:
        print(as_json(results), file=stream)
    templates = Environment(
        loader=PackageLoader("marlow.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(format_cell=format_cell, draw=draw)
    templates.globals["lay_out"] = lay_out
    templates.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    page = templates.get_template(_TEMPLATES[type(results)]).render(
        run=results,
        title=results.title,
        comparison=comparison,
        summary=crossval_summary,
        genomes=genomes,
    )
    with write_text(results.folder / HTML_REPORT) as stream:
        stream.write(page)
