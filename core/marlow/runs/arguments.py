"""`marlow.annotate`, whose arguments stand for a run file of one genome or of several."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast, overload

from pydantic import ValidationError

from marlow.errors import MarlowError
from marlow.evidence.kinds import OPTIONS
from marlow.evidence.sources import Evidence
from marlow.formats.files import FilePath, is_dash
from marlow.formats.genomes import RECORDS, GenomeSource, path_of
from marlow.plugin.defaults import default_plugins
from marlow.plugin.validation import first_problem
from marlow.report.results import AnnotationReport, RunResults
from marlow.runs.annotating import AnnotatedGenome, annotate_one
from marlow.runs.common_keys import Common, Sequenced
from marlow.runs.genome_names import named_genomes
from marlow.runs.project import Project, unless_failed
from marlow.runs.step_file import NO_FILE, OF_ONE_GENOME, GenomesFile, StepFile

Genomes: TypeAlias = Sequence[Path] | list[str] | tuple[str, ...] | Mapping[str, FilePath]
Form = TypeVar("Form", bound=Common)


@overload
def annotate(genome: Genomes, output: FilePath, **options: Any) -> RunResults: ...
@overload
def annotate(genome: GenomeSource, output: FilePath, **options: Any) -> AnnotationReport: ...
@overload
def annotate(genome: GenomeSource, output: None = None, **options: Any) -> AnnotatedGenome: ...
def annotate(
    genome: "GenomeSource | Genomes",
    output: FilePath | None = None,
    *,
    evidence: Evidence | None = None,
    skip: str | Sequence[str] = (),
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
    **options: Any,
) -> AnnotationReport | AnnotatedGenome | RunResults:
    """Write a genome's genes, its RNA screen and a report into the folder `output`.

    Without `output`, return the genes. `genome` is a FASTA file or Biopython's records. With a
    list of files, or files by name, each gets a folder in `output`, beside their orthologues.
    `skip` names steps to leave out. The `options` are those of the steps, such as `model`,
    `start_from`, `config`, `genetic_code`, `draw`, `rna`, `gtf` and `locus_tag`; `marlow plugins`
    lists them. `force` replaces the results of another genome, and files that are not Marlow's.
    """
    if output is not None and is_dash(output):
        raise MarlowError("annotate writes a folder; for standard output, use `predict -o -`")
    keys = {key: value for key, value in options.items() if value is not None}
    keys |= {"skip": skip, "seed": seed}
    files = list(genome.values()) if isinstance(genome, Mapping) else genome
    if not (isinstance(files, list | tuple) and files and all(map(path_of, files))):
        source = cast("GenomeSource", genome)
        keys["genome"] = Sequenced.of(path_of(source) or NO_FILE, evidence)
        return annotate_one(_plan(StepFile, keys), source, output, threads, force)
    if output is None:
        raise MarlowError("several genomes need a folder: give `output` too")
    given = [key for key in OPTIONS if getattr(evidence, key, None)]
    if own := [*given, *filter(keys.get, OF_ONE_GENOME)]:
        raise MarlowError(
            f"'{own[0]}' can be of one genome only; "
            "give it under each of `genomes` in a run file, for `marlow run`"
        )
    paths = [Path(cast(FilePath, each)) for each in files]
    named = genome if isinstance(genome, Mapping) else named_genomes(paths, Path(output))
    keys["genomes"] = {name: {"sequence": path} for name, path in named.items()}
    plan = _plan(GenomesFile, {"title": "Genomes and their orthologues", **keys})
    return unless_failed(Project(plan, Path(output), seed, threads, force).carry_out())


def find_repeats(genome: GenomeSource, output: FilePath, **options: Any) -> AnnotationReport:
    """Write a genome's library of repeats, their copies and the masked genome into a folder.

    The `options` are those of `annotate` that bear on repeats, with `threads` and `force`.
    """
    if output is None or is_dash(output):
        raise MarlowError("the repeats need a folder")
    title = f"Repeats of {Path(path_of(genome) or RECORDS).name}"
    return annotate(genome, output, steps=list(default_plugins("repeats")), title=title, **options)


def _plan(form: type[Form], keys: dict[str, Any]) -> Form:
    try:
        return form.model_validate(keys)
    except ValidationError as error:
        problem = first_problem(error, form)
        named = problem._replace(location=[k for k in problem.location if isinstance(k, str)][-1:])  # type: ignore[arg-type]
        raise MarlowError(str(named)) from error
