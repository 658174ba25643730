"""The manifest: what went into a run, and what came out."""

from collections.abc import Mapping
from pathlib import Path

from marlow.formats.files import write_text
from marlow.journal import checksum
from marlow.report.results import RunResults, as_json
from marlow.runs.run_file import RunFile

MANIFEST, FORMAT = "manifest.json", 1


def write_manifest(
    plan: RunFile, results: RunResults, inputs: Mapping[Path, str | None], outputs: list[Path]
) -> None:
    """Write the manifest. It holds no times, so equal runs give equal manifests."""
    config = plan.model_dump(mode="json", exclude={"models", "trained_models", "output", "seed"})
    for key, models in [("models", plan.models), ("trained_models", plan.trained_models)]:
        config[key] = {model.name: model.config.model_dump(mode="json") for model in models}
    manifest = {
        "format": FORMAT,
        "marlow": results.version,
        "seed": results.seed,
        "plugins": results.plugins,
        "inputs": {str(path.absolute()): sha for path, sha in inputs.items()},
        "config": config,
        "outputs": {
            path.relative_to(results.folder).as_posix(): checksum(path) for path in outputs
        },
        "failed": results.failed,
    }
    with write_text(results.folder / MANIFEST) as stream:
        print(as_json(manifest), file=stream)
