"""The steps that align and read evidence. An aligner is not redone for another kind of file."""

from typing import ClassVar

from pydantic import Field

from marlow.evidence.aligning.job import LONGEST_POSSIBLE_INTRON, MIN_PROTEIN_IDENTITY, AlignmentJob
from marlow.evidence.aligning.raw_files import Aligned, align, alignment_names, with_alignments
from marlow.evidence.kinds import Kind
from marlow.evidence.sources import Evidence
from marlow.formats.staging import writing
from marlow.pipeline.step import Run, Step
from marlow_plugins.steps.common import Share

_INDEX = ".csi"
_KINDS: tuple[Kind, ...] = ("transcripts", "proteins", "alignments")
#: What a step that calls `aligned_evidence` uses.
ALIGNED = tuple(f"aligned {kind}" for kind in _KINDS)


def aligned_evidence(run: Run) -> Evidence:
    """The run's files, with alignments in place of raw sequences."""
    evidence = run.evidence
    for kind, value in zip(_KINDS, ALIGNED, strict=True):
        if value in run:
            evidence = with_alignments(evidence, kind, run[value])
    return evidence


class _Align(Step):
    of: ClassVar[Kind]

    def is_idle(self, run: Run) -> bool:
        return f"raw {self.of}" not in run

    def outputs(self, run: Run) -> list[str]:
        return self._alignments(run)

    def _alignments(self, run: Run) -> list[str]:
        return [f"aligned/{name}" for name in alignment_names(self.of, run[f"raw {self.of}"])]

    def compute(self, run: Run) -> None:
        for raw, name in zip(run[f"raw {self.of}"], self._alignments(run), strict=True):
            align(self.of, self._job(run, raw, name))

    def _job(self, run: Run, raw: str, name: str) -> AlignmentJob:
        return AlignmentJob(raw, run.genome.sequences, run.new_file(name), run.threads)

    def apply(self, run: Run, result: None) -> None:
        files = map(run.file, self._alignments(run))
        run[f"aligned {self.of}"] = list(map(Aligned, run[f"raw {self.of}"], files))


class _AlignSpliced(_Align):
    #: By default it follows the genome's size for transcripts, and is 200 kb for proteins.
    longest_intron: int | None = Field(None, ge=1000, le=LONGEST_POSSIBLE_INTRON)

    def _job(self, run: Run, raw: str, name: str) -> AlignmentJob:
        return super()._job(run, raw, name)._replace(longest_intron=self.longest_intron)


class AlignTranscripts(_AlignSpliced):
    """Align the transcripts and reads that are given as FASTA, FASTQ or unaligned BAM."""

    name, of = "align-transcripts", "transcripts"
    needs, gives = ("genome", "raw transcripts"), ("aligned transcripts",)

    def outputs(self, run: Run) -> list[str]:
        return [name + ending for name in self._alignments(run) for ending in ("", _INDEX)]

    def compute(self, run: Run) -> None:
        from marlow.evidence.aligning.transcripts import write_index

        super().compute(run)
        for name in self._alignments(run):
            with writing(index := run.new_file(name + _INDEX)):
                write_index(run.file(name), index)


class AlignProteins(_AlignSpliced):
    """Align the proteins that are given as FASTA."""

    name, of = "align-proteins", "proteins"
    needs, gives = ("genome", "raw proteins", "genetic code"), ("aligned proteins",)

    #: Alignments with a smaller share of the same residues are dropped.
    min_protein_identity: Share = MIN_PROTEIN_IDENTITY

    def _job(self, run: Run, raw: str, name: str) -> AlignmentJob:
        job, identity = super()._job(run, raw, name), self.min_protein_identity
        return job._replace(genetic_code=run["genetic code"], min_protein_identity=identity)


class AlignRelatives(_Align):
    """Align the related genomes that are given as FASTA."""

    name, of = "align-relatives", "alignments"
    needs, gives = ("genome", "raw alignments"), ("aligned alignments",)


class ReadEvidence(Step):
    """Read the evidence files, and lay them along the genome."""

    name = "read-evidence"
    needs = ("genome", "evidence")
    uses = (*ALIGNED, "genetic code")
    gives = ("marks",)

    def apply(self, run: Run, result: None) -> None:
        table = run.get("genetic code", 1)
        run.marks = aligned_evidence(run).read(run.genome.sequences, run.threads, table)
