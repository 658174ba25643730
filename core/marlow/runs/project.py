"""Several genomes as one project. The first of close ones leads, and the others follow it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from marlow.errors import MarlowError, file_error
from marlow.formats.fasta import read_genome
from marlow.formats.json_values import restored
from marlow.formats.staging import staged
from marlow.formats.tables import write_table
from marlow.genes.matching.genome_words import share_in, sketch_of
from marlow.genes.matching.orthologues import Orthologues
from marlow.journal import Journal, Owner, checksum, holding, read_journal
from marlow.parallel import ordered_map, usable_cpus
from marlow.pipeline.engine import FAILS
from marlow.pipeline.keys import Keys, paths_in
from marlow.plugin.registry import version_of
from marlow.report.genomes import compared
from marlow.report.results import RunResults
from marlow.report.writing import HTML_REPORT, write_report
from marlow.runs.manifest import ORTHOLOGUES, OWN_FILES, SUMMARIES, write_manifest
from marlow.runs.project_genome import Finished, GenomeJob, method_of, with_whole_paths
from marlow.runs.step_file import GenomesFile

#: A genome follows one that has this share of its words, as at 3% of substitutions.
CLOSE = 0.5
#: Followers are annotated side by side on one machine while their bases add up to no more.
_AT_ONCE = 500_000_000

Results = TypeVar("Results")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Sketch:
    bases: int
    words: list[int]


@dataclass(frozen=True)
class _Role:
    """It outlasts a change to the order of the genomes."""

    #: Its place among the genomes that the folder has had, which is after its leader's.
    rank: int
    leader: str


class Project:
    """A checked run. Each genome's folder guards itself, so any list of genomes may use this."""

    def __init__(
        self,
        plan: GenomesFile,
        folder: Path,
        seed: int,
        threads: int | None,
        force: bool,
        run_file: Path | None = None,
    ) -> None:
        self._plan, self._folder, self._seed, self._force = plan, folder, seed, force
        self._threads, self._keys = threads or usable_cpus(), Keys()
        self._plans = {name: with_whole_paths(each) for name, each in plan.genomes.items()}
        named = paths_in([run_file, plan.genomes])
        self._inputs = {path: self._keys.checksum(path) for path in named}
        for path in (path for path, sha in self._inputs.items() if not sha and not path.is_dir()):
            raise file_error(path, None, "must be a readable file: with several genomes, no pipe")
        first = next(iter(plan.genomes.values())).genome.sequence
        self._owner = Owner("annotate GENOME...", run_file or first, "several genomes")
        self._files = [folder / name for name in (ORTHOLOGUES, *SUMMARIES)]
        self._failed: dict[str, str] = {}
        self._sketches: dict[str, _Sketch] = {}
        self._roles: dict[str, _Role] = {}

    def states(self) -> dict[str, str]:
        """A genome whose leader is yet to do has a single task."""
        journal = read_journal(self._folder, self._force)
        journal.require_own(self._owner, self._files, self._inputs)
        self._survey(journal, writing=False)
        states, jobs = {}, self._jobs(self._by_rank())
        for name, job in jobs.items():
            if job.leader and not self._is_finished(journal, jobs[job.leader[0]]):
                states[f"annotate {name}"] = "to do"
                continue
            try:
                states |= {f"{k} {name}": x for k, x in job.annotating(1).states().items()}
            except MarlowError as error:
                self._failed[name] = str(error)
        return states | {f"annotate {name}": FAILS + why for name, why in self._failed.items()}

    def carry_out(self) -> RunResults:
        inputs = list(self._inputs)
        with holding(self._folder, self._owner, self._files, self._force, inputs) as journal:
            self._survey(journal, writing=True)
            done: dict[str, None] = {}
            # Each round ends in leaders that fail or in followers that are done.
            while waiting := [name for name in self._by_rank() if name not in done]:
                jobs = self._jobs([*done, *waiting])
                ready = [jobs[name] for name in waiting if name in jobs]
                ready = [job for job in ready if not job.leader] or ready
                due = [job for job in ready if not self._is_finished(journal, job)]
                for job, result in zip(due, self._annotated(due), strict=True):
                    self._record(journal, job, result)
                done |= {job.name: None for job in ready if job.name not in self._failed}
            with journal.publishing(self._owner):
                return self._report(journal)

    def _survey(self, journal: Journal, *, writing: bool) -> None:
        keys = {
            name: self._keys.of(self._keys.checksum(each.genome.sequence))
            for name, each in self._plan.genomes.items()
        }
        for name, key in keys.items():
            if journal.has_finished(f"role {name}", ""):
                self._roles[name] = restored(_Role, journal.resume(f"role {name}"))
            if journal.has_finished(f"sketch {name}", key):
                self._sketches[name] = restored(_Sketch, journal.resume(f"sketch {name}"))
        new = {k: self._plan.genomes[k].genome.sequence for k in keys if k not in self._sketches}
        for name, path in new.items():
            try:
                self._sketches[name] = _sketch(path)
            except MarlowError as error:
                self._fail(name, str(error))
            else:
                if writing:
                    journal.finish(f"sketch {name}", keys[name], [], self._sketches[name])

    def _by_rank(self) -> list[str]:
        """Those that have not failed: the earlier ones as they came, and then the new as listed."""
        earlier = sorted(self._roles, key=lambda name: self._roles[name].rank)
        every = [*earlier, *(name for name in self._plans if name not in self._roles)]
        return [name for name in every if name not in self._failed]

    def _jobs(self, names: Sequence[str]) -> dict[str, GenomeJob]:
        """Each follows the leader that it had, or else the closest of those before it."""
        jobs: dict[str, GenomeJob] = {}
        leaders: dict[str, list[str]] = {}
        for name in names:
            plan, role = self._plans[name], self._roles.get(name)
            if role and role.leader in self._failed:  # Or a passing fault would change its genes.
                self._fail(name, f"it follows {role.leader}, which failed")
                continue
            words = self._sketches[name].words
            peers = leaders.setdefault(self._keys.of(method_of(plan)), [])
            shares = {each: share_in(words, self._sketches[each].words) for each in peers}
            close = [] if role and not role.leader else [x for x in peers if shares[x] >= CLOSE]
            leader = max(
                close, key=lambda x: (bool(role and role.leader == x), shares[x]), default=""
            )
            key = self._keys.of(plan, self._seed, leader and jobs[leader].key)
            job = GenomeJob(name, plan, self._folder.absolute(), self._seed, self._force, key)
            if leader:
                sequence = self._plans[leader].genome.sequence
                job = replace(job, leader=(leader, sequence, shares[leader]))
            else:
                peers.append(name)
            jobs[name] = job
        return jobs

    def _is_finished(self, journal: Journal, job: GenomeJob) -> bool:
        if not journal.has_finished(step := f"annotate {job.name}", job.key):
            return False
        files = journal.resume(step)["files"]
        return all(checksum(self._folder / job.name / name) == files[name] for name in files)

    def _annotated(self, jobs: list[GenomeJob]) -> Iterator[Finished | str | None]:
        """A leader shares out its chunks. A follower has few, so it goes to a worker whole."""
        if not (jobs and jobs[0].leader):
            return (job.carry_out(self._threads) for job in jobs)
        largest = max(self._sketches[job.name].bases for job in jobs)
        workers = max(min(self._threads, len(jobs), _AT_ONCE // largest), 1)
        work = partial(GenomeJob.carry_out, threads=self._threads // workers, quietly=True)
        return ordered_map(work, jobs, workers, fork=True)

    def _record(self, journal: Journal, job: GenomeJob, result: Finished | str | None) -> None:
        if not isinstance(result := result or job.carry_out(self._threads), Finished):
            return self._fail(job.name, str(result))
        last = restored(int, journal.resume("rank")) if journal.has_finished("rank", "") else 0
        if job.name not in self._roles or self._roles[job.name].leader != result.figures.leader:
            role = self._roles[job.name] = _Role(last + 1, result.figures.leader)
            journal.finish("rank", "", [], role.rank)
            journal.finish(f"role {job.name}", "", [], role)
        journal.finish(f"annotate {job.name}", job.key, [], result)
        log.info("%s: %d genes", job.name, result.prediction.genes)

    def _fail(self, name: str, cause: str) -> None:
        self._failed[name] = cause
        log.warning("%s is left out: %s", name, cause)

    def _report(self, journal: Journal) -> RunResults:
        orthologues, key, found = Orthologues(), "", dict[str, Finished]()
        for name in self._by_rank():
            own = restored(Finished, journal.resume(f"annotate {name}"))
            if not journal.has_finished(
                step := f"group {name}", key := self._keys.of(key, own.files)
            ):
                groups = orthologues.groups_of(own.members, own.figures.leader, self._threads)
                journal.finish(step, key, [], groups)
            orthologues.add(name, own.members, journal.resume(step))
            found[name] = replace(own, members=[])
        found = {name: found[name] for name in self._plans if name in found}
        cells = [orthologues.cells[name] for name in found]
        rows = (
            [f"OG{group + 1:06}", *(",".join(each.get(group, ())) for each in cells)]
            for group in range(len(orthologues))
        )
        write_table(self._folder / ORTHOLOGUES, ["group", *found], rows)
        made = {
            self._folder / name / file: sha
            for name in found
            for file, sha in found[name].files.items()
        }
        figures = {name: each.figures for name, each in found.items()}
        results = RunResults(
            title=self._plan.title,
            description=self._plan.description,
            version=version("marlow"),
            seed=self._seed,
            threads=self._threads,
            inputs=list(self._inputs),
            folder=self._folder,
            outputs=[
                *(path.relative_to(self._folder) for path in made),
                *map(Path, (ORTHOLOGUES, *OWN_FILES)),
            ],
            plugins={f"{each.kind} {each.name}": version_of(each) for each in self._plan.plugins},
            models=[],
            rna=[],
            genomes={name: {each.model: each.prediction} for name, each in found.items()},
            failed=self._failed,
            project=compared(figures, orthologues) if found else None,
        )
        made[self._folder / ORTHOLOGUES] = str(checksum(staged(self._folder / ORTHOLOGUES)))
        write_manifest(self._plan.in_full, results, self._inputs, made)
        write_report(results)
        return results


def _sketch(path: Path) -> _Sketch:
    lengths = [0]

    def sequences() -> Iterator[bytes]:
        for _, letters in read_genome(path):
            lengths.append(len(letters))
            yield letters

    words = sketch_of(sequences())
    return _Sketch(sum(lengths), words)


def unless_failed(results: Results) -> Results:
    """The error for genomes that have failed comes after the report."""
    if isinstance(results, RunResults) and results.failed:
        count = f"{len(results.failed)} of {len(results.failed) + len(results.genomes)} genomes"
        causes = "".join(f"\n  {name}: {cause}" for name, cause in results.failed.items())
        raise MarlowError(f"{count} failed; see {results.folder / HTML_REPORT}{causes}")
    return results
