"""Carrying out a run file."""

from collections import deque
from importlib.metadata import version
from pathlib import Path

from marlow.errors import file_error
from marlow.experiments.rna_scan import require_annotated
from marlow.formats.fasta import read_genome
from marlow.formats.files import FilePath
from marlow.formats.overwriting import refuse_overwrite
from marlow.formats.regions import read_regions
from marlow.formats.transcript_models import read_transcript_models
from marlow.formats.yaml_file import load_yaml
from marlow.genes.evaluation import evaluate
from marlow.parallel import usable_cpus
from marlow.pipeline.layout import Layout
from marlow.pipeline.run_file import RunFile
from marlow.pipeline.steps import Steps
from marlow.plugin.base import Plugin
from marlow.plugin.registry import version_of
from marlow.report.results import RunResults
from marlow.report.writing import HTML_REPORT, JSON_REPORT, write_report
from marlow.rna.blocks import reference_first
from marlow.rna.labels import labelled
from marlow.rna.selection import blocks_within

_CONFIGS = Path(__file__).parents[1] / "configs"
DEMO = _CONFIGS / "demo" / "run.yaml"


def demo(output: FilePath = "marlow-demo", *, threads: int | None = None) -> RunResults:
    """Run the shipped run file on the bundled piece of Zymoseptoria tritici."""
    return run(DEMO, output, threads=threads)


def run(
    run_file: FilePath,
    output: FilePath | None = None,
    *,
    data: FilePath | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> RunResults:
    """Check a run file and its inputs, do what it says, and write a report.

    `output` (a folder) and `seed` take the place of the run file's own. `data` is the folder
    that it calls $DATA. `run_file` may be the name of a shipped one.
    """
    if not Path(run_file).is_file():
        shipped = {path.stem: path for path in (_CONFIGS / "runs").glob("*.yaml")}
        run_file = shipped.get(str(run_file), run_file)
    plan = load_yaml(run_file, RunFile, data=data)
    folder = plan.output if output is None else Path(output)
    if folder is None:
        raise file_error(run_file, None, "no folder to write to: add 'output: DIR', or use -o DIR")
    layout, inputs = Layout(folder), [Path(run_file), *plan.inputs]
    refuse_overwrite(layout.outputs(plan), inputs)
    _read_through(plan)
    _prepare(layout, plan)

    steps = Steps(plan, layout, plan.seed if seed is None else seed, threads or usable_cpus())
    alignments, tools = (plan.rna.alignments, plan.rna.tools) if plan.rna else ([], [])
    models = [steps.find_genes(model) for model in plan.gene_models]
    results = RunResults(
        title=plan.title,
        description=plan.description,
        version=version("marlow"),
        seed=steps.seed,
        threads=steps.threads,
        inputs=inputs,
        folder=folder,
        outputs=[path.relative_to(folder) for path in layout.outputs(plan)],
        plugins={f"{each.kind} {each.name}": version_of(each) for each in _plugins(plan)},
        models=models,
        rna=[steps.score_rna(alignment, tool) for alignment in alignments for tool in tools],
        rna_benchmarks={each.name: steps.benchmark_rna(each) for each in plan.rna_benchmarks},
        rna_scans={each.name: steps.scan_rna(each, models) for each in plan.rna_scans},
    )
    write_report(results)
    return results


def _read_through(plan: RunFile) -> None:
    """Read the inputs of later steps now, so that a bad one does not cost a training."""
    if (genome := plan.genome) and genome.reference:
        evaluate(
            genome.reference,
            genome.reference,
            genome=genome.sequence,
            evaluators=[],
            genetic_code=plan.genetic_code(plan.gene_models[0]),
        )
    elif genome:
        deque(read_genome(genome.sequence), maxlen=0)
    for part in filter(None, [plan.genome, plan.training]):
        if (evidence := part.evidence()).kinds:
            evidence.read(dict(read_genome(part.sequence)))
    for alignment in plan.rna.alignments if plan.rna else []:
        deque(reference_first(alignment, None), maxlen=0)
    for each in plan.rna_benchmarks:
        deque(labelled(reference_first(each.alignment, each.reference), each.classes), maxlen=0)
        if each.extract:
            read_regions(each.extract.annotation, each.extract.types)
    for scan in plan.rna_scans:
        deque(blocks_within(scan.alignment, scan.reference, scan.within), maxlen=0)
        if scan.annotation:
            names = (each.seqid for each in read_transcript_models(scan.annotation))
            require_annotated(scan.alignment, scan.reference, str(scan.annotation), names)
        elif genome:
            names = (name for name, _ in read_genome(genome.sequence))
            require_annotated(scan.alignment, scan.reference, str(genome.sequence), names)


def _prepare(layout: Layout, plan: RunFile) -> None:
    """Make the folders, and remove an earlier report, which would describe other outputs."""
    try:
        for path in layout.outputs(plan):
            path.parent.mkdir(parents=True, exist_ok=True)
        for report in (HTML_REPORT, JSON_REPORT):
            (layout.folder / report).unlink(missing_ok=True)
    except OSError as error:
        raise file_error(layout.folder, None, f"cannot write: {error.strerror}") from error


def _plugins(plan: RunFile) -> list[Plugin]:
    plugins: list[Plugin] = []
    for model in plan.gene_models:
        plugins += [*model.config.features, model.config.trainer]
    if plan.genome and (plan.genome.reference or plan.genome.transcripts):
        plugins += plan.evaluators
    for each in plan.rna_benchmarks:
        plugins += [*each.tools, *each.evaluators]
    plugins += [tool for scan in plan.rna_scans for tool in scan.tools]
    return [*plugins, *(plan.rna.tools if plan.rna else [])]
