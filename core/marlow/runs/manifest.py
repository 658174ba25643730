"""The manifest: what went into a run, and what came out."""

from collections.abc import Mapping
from pathlib import Path

from marlow.formats.files import write_text
from marlow.journal import JOURNAL
from marlow.report.results import RunResults, as_json
from marlow.report.writing import HTML_REPORT, JSON_REPORT

MANIFEST, FORMAT = "manifest.json", 1
SUMMARIES = MANIFEST, JSON_REPORT, HTML_REPORT
ORTHOLOGUES = "orthologues.tsv"
OWN_FILES = *SUMMARIES, JOURNAL


def write_manifest(
    config: object,
    results: RunResults,
    inputs: Mapping[Path, str | None],
    outputs: Mapping[Path, str | None],
) -> None:
    """Files come with their checksums. It holds no times, so equal runs give equal manifests."""
    manifest = {
        "format": FORMAT,
        "marlow": results.version,
        "seed": results.seed,
        "plugins": results.plugins,
        "inputs": {str(path.absolute()): sha for path, sha in inputs.items()},
        "config": config,
        "outputs": {
            path.relative_to(results.folder).as_posix(): sha for path, sha in outputs.items()
        },
        "failed": results.failed,
    }
    with write_text(results.folder / MANIFEST) as stream:
        print(as_json(manifest), file=stream)
