"""The user's evidence files, and reading them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from marlow.evidence.kinds import EvidenceFiles, Kind
from marlow.evidence.local import NO_EVIDENCE, LocalEvidence
from marlow.evidence.marks import TRACK, Marks
from marlow.evidence.pooling import Source, pooled
from marlow.evidence.verdicts import Vetting

if TYPE_CHECKING:
    from marlow.evidence.projection import Projection


@dataclass(frozen=True)
class Evidence(EvidenceFiles):
    """Files of evidence about one genome."""

    def read(
        self, genome: Mapping[str, bytes], threads: int | None = None, genetic_code: int = 1
    ) -> "GenomeEvidence":
        """Read every file, and check it against the genome. Raw sequences are aligned first."""
        from marlow.evidence.aligning.raw_files import all_aligned

        with all_aligned(self, genome, threads, genetic_code) as aligned:
            return aligned._read(genome, genetic_code)

    def _read(self, genome: Mapping[str, bytes], genetic_code: int) -> "GenomeEvidence":
        files: list[Source] = []
        projection = None
        if self.kinds - {"alignments"}:
            from marlow.evidence.mark_files import read_sources

            files = read_sources(self, genome, genetic_code)
        if self.alignments:
            from marlow.evidence.projection import project

            projection = project(genome, self.alignments, self.tree)
        return GenomeEvidence(self.kinds, pooled(files), projection, tuple(files))


@dataclass(frozen=True, eq=False)
class GenomeEvidence:
    """Evidence that has been read."""

    kinds: frozenset[Kind] = frozenset()
    #: By sequence, then by channel; sorted by start.
    marks: Mapping[str, Mapping[str, Marks]] = field(default_factory=dict)
    projection: "Projection | None" = None
    #: What each file gave to `marks`.
    files: tuple[Source, ...] = ()
    #: How far it can be trusted, once it has been measured against genes.
    vetting: Vetting | None = None

    def kinds_on(self, seqid: str) -> frozenset[Kind]:
        """The kinds that say anything about a sequence."""
        found = {channel.partition(".")[0] for channel in self.marks.get(seqid, {})}
        if self.projection and self.projection.covers(seqid):
            found.add("alignments")
        return self.kinds.intersection(found)

    def sources(self, kind: Kind) -> set[str]:
        """The names of the informants, or of the tracks. Other kinds have no names."""
        if kind == "alignments" and self.projection:
            return set(self.projection.species)
        channels = {channel for each in self.marks.values() for channel in each if kind == "tracks"}
        return {channel.removeprefix(TRACK) for channel in channels if channel.startswith(TRACK)}

    def local(
        self, seqid: str, start: int, end: int, species: Collection[str] | None = None
    ) -> LocalEvidence:
        """What bears on one stretch of a sequence, with all informants or only these `species`."""
        if not self.kinds:
            return NO_EVIDENCE
        marks = {name: each.within(start, end) for name, each in self.marks.get(seqid, {}).items()}
        rows = self.projection.informants(seqid, start, end, species) if self.projection else None
        return LocalEvidence(marks, rows)
