"""Annotating one genome by a list of steps: `marlow annotate`, and run files like its own."""

import hashlib
import logging
import tempfile
from dataclasses import dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path

from marlow.data.annotation import Annotation
from marlow.errors import file_error
from marlow.evidence.aligning.raw_files import raw_files
from marlow.formats.annotation.gff3_merging import beside
from marlow.formats.files import FilePath
from marlow.formats.genomes import RECORDS, GenomeSource, genome_entries, path_of
from marlow.formats.overwriting import refuse_overwrite, require_writable
from marlow.genes.assembly.preparation import Assembly
from marlow.genes.lifting.source import LIFTED_FROM
from marlow.genes.model.trained import Model
from marlow.journal import Owner
from marlow.pipeline.engine import Engine
from marlow.pipeline.keys import Keys, paths_in
from marlow.pipeline.step import Shared, Task
from marlow.report.results import AnnotationReport
from marlow.report.writing import HTML_REPORT, JSON_REPORT, write_report
from marlow.runs.step_file import StepFile

RUN_FILE = "run.yaml"

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class AnnotatedGenome(Annotation):
    """The genes from `annotate`, with the model, the report and the loci of the RNA screen."""

    model: Model | None = field(default=None, compare=False)
    report: AnnotationReport | None = field(default=None, compare=False)
    rna: Annotation = field(default_factory=Annotation, compare=False)
    #: The RNA genes that were carried over, those of known families, and the long non-coding.
    rna_genes: Annotation = field(default_factory=Annotation, compare=False)
    pseudogenes: Annotation = field(default_factory=Annotation, compare=False)


def annotate_one(
    plan: StepFile, genome: GenomeSource, output: FilePath | None, threads: int | None, force: bool
) -> AnnotationReport | AnnotatedGenome:
    """Into the folder `output`, or else in memory."""
    seed = plan.seed
    if output is not None:
        return Annotating(plan, Path(output), seed, threads, force, genome=genome).carry_out()
    with tempfile.TemporaryDirectory() as folder:
        job = Annotating(plan, Path(folder), seed, threads, force, genome=genome)
        report = job.carry_out(written=False)
    values = job.shared.values
    rna = Annotation([each.gene.with_rows([each.row()]) for each in values.get("rna loci", ())])
    genes = values.get("genes", Annotation())
    parts = {each.name: getattr(genes, each.name) for each in fields(Annotation) if each.init}
    parts["comments"] = values.get("written genes", genes).comments
    known = values.get("rnas", Annotation())
    lifted = [gene for gene in values.get("kept rnas", ()) if LIFTED_FROM in gene.attributes]
    dead, rnas = ([g for g in lifted if (g.biotype == "pseudogene") == x] for x in (True, False))
    found = beside([*known, *values.get("lnc rnas", ())], rnas)
    parts["rna_genes"] = replace(known, genes=[*rnas, *found])
    parts["pseudogenes"] = replace(genes, genes=[*dead, *values.get("pseudogenes", ())])
    annotated = AnnotatedGenome(**parts, model=values.get("model"), report=report, rna=rna)
    return annotated._on(values["genome"].sequences)


class Annotating:
    """A checked run of a step file. The folder belongs to the genome, whichever file names it."""

    def __init__(
        self,
        plan: StepFile,
        folder: Path,
        seed: int,
        threads: int | None,
        force: bool,
        *,
        genome: "GenomeSource | None" = None,
        run_file: Path | None = None,
    ) -> None:
        self._plan, keys, steps = plan, Keys(), plan.chosen
        genome = plan.genome.sequence if genome is None else genome
        self._name = Path(path_of(genome) or RECORDS)
        evidence = {key: value for key, value in plan.genome if key != "sequence"}
        files = [self._name] if path_of(genome) else []
        self._inputs = [*files, *paths_in([evidence, steps], models=False)]
        inputs = self._named = [*files, *paths_in([evidence, steps, run_file])]
        self._saved = folder / RUN_FILE
        self._is_saved = bool(run_file and run_file.resolve() == self._saved.resolve())
        summaries = [folder / JSON_REPORT, folder / HTML_REPORT]
        summaries += [] if self._is_saved else [self._saved]
        self._summaries = summaries
        refuse_overwrite(summaries, inputs)
        require_writable(summaries[0])

        # Each kind is a value of its own, so that its alignment outlasts changes to the others.
        found = raw_files(plan.genome.evidence())
        raw = {f"raw {kind}": paths for kind, paths in found.items() if paths}
        assembly = Assembly.of(genome_entries(genome))
        if not any(assembly.sequences.values()):
            raise file_error(self._name, None, "holds no bases")
        self.shared = Shared(folder, seed, threads)
        self.shared.values |= {"genome": assembly, "evidence": plan.genome.evidence(), **raw}
        self.shared.options |= plan.options
        content, exactly = _checksums(assembly)
        self.engine = Engine(
            [Task.of(step) for step in steps],
            self.shared,
            owner=Owner("annotate", self._name, content),
            inputs=inputs,
            summaries=summaries,
            keys=keys,
            given={"genome": exactly, "evidence": evidence, **raw},
            force=force,
        )

    @property
    def files(self) -> list[Path]:
        """Those that it has written."""
        return [*(path for each in self.engine.made.values() for path in each), *self._summaries]

    def states(self) -> dict[str, str]:
        return {task.name: self.engine.state(task) for task in self.engine.tasks}

    def carry_out(self, *, written: bool = True) -> AnnotationReport:
        """Until all is done, the folder keeps its earlier results."""
        report = self.engine.carry_out(lambda: self._report(written), at_once=True)
        if written:
            log.info("The report is %s", report.folder / HTML_REPORT)
        return report

    def _report(self, written: bool) -> AnnotationReport:
        plan, shared, made = self._plan, self.shared, self.engine.made
        paths = [path for task in sorted(made, key=lambda t: t.computes) for path in made[task]]
        genes = shared.values.get("genes", Annotation())
        report = AnnotationReport(
            title=plan.title if "title" in plan.model_fields_set else f"Genes of {self._name.name}",
            version=version("marlow"),
            seed=shared.seed,
            inputs=self._inputs,
            folder=shared.folder,
            outputs=[path.name for path in paths if path.parent == shared.folder and written],
            genetic_code=genes.genetic_code,
            genes=len(genes),
            evaluations=shared.sections,
            foreign=dict(shared.values["genome"].foreign),
            description=plan.description,
            **shared.facts,
        )
        if written:
            write_report(report, shared.values.get("atlas"), self._named)
            if not self._is_saved:
                plan.write(self._saved, shared.seed)
        return report


def _checksums(assembly: Assembly) -> tuple[str, str]:
    """One that holds however the file is ordered or masked, and one that does not."""
    content, exactly = hashlib.sha256(), hashlib.sha256()
    exactly.update(
        repr([list(assembly.sequences), assembly.foreign, *assembly.headers.items()]).encode()
    )
    for name, letters in sorted(assembly.sequences.items()):
        content.update(f">{name}\n".encode())
        content.update(letters.upper())
        exactly.update(letters + b">")
    return content.hexdigest(), exactly.hexdigest()
