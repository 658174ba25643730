"""The tracks of a run: what each is called, and its rows."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from marlow.data.sequences import UNKNOWN, coded
from marlow.evidence import marks as channels
from marlow.evidence.kinds import EvidenceFiles
from marlow.evidence.marks import Marks
from marlow.evidence.sources import GenomeEvidence
from marlow.formats.annotation.gff3_output import escape_value
from marlow.formats.files import read_lines

Form: TypeAlias = Literal["gff3", "bed", "bedgraph", "bam"]
Genome: TypeAlias = Mapping[str, bytes]

_STRANDS = ".+-"
#: Relatives are compared in windows of about half an exon.
_WINDOW = 50
_BLOCK = _WINDOW * 20_000


class Track(NamedTuple):
    title: str
    #: From the configuration's folder.
    file: str
    form: Form
    colour: str
    #: The attribute that labels a row of GFF3, if not its name.
    label: str = ""


class EvidenceTrack(NamedTuple):
    track: Track
    #: Sorted by start within each sequence. There may be none.
    rows: Callable[[GenomeEvidence, Genome], Iterator[str]]


def gff3_track(title: str, name: str, colour: str) -> Track:
    return Track(title, f"{name}.gff3.gz", "gff3", colour)


def feature_rows(path: Path) -> Iterator[str]:
    """Those of a GFF3 file of ours, but for any that would draw a bar over a whole sequence."""
    rows = (line for line in read_lines(path) if not line.startswith("#"))
    return (row for row in rows if row.split("\t", 3)[2] != "region")


def reads_track(file: str) -> Track:
    return Track(f"Alignments in {Path(file).name}", file, "bam", "#999999")


def evidence_tracks(files: EvidenceFiles) -> list[EvidenceTrack]:
    """Those that these files may give. The files of one kind are pooled, as for gene finding."""
    tracks = []

    def add(title: str, name: str, form: Form, colour: str, rows: Callable[..., object]) -> None:
        tracks.append(EvidenceTrack(Track(title, f"{name}.{form}.gz", form, colour), rows))  # type: ignore[arg-type]

    if files.transcripts:
        green = "#009e73"
        add("Coverage", "coverage", "bedgraph", green, partial(_graph, channels.TRANSCRIPT_EXONS))
        add("Junctions", "junctions", "bed", green, partial(_counted, channels.TRANSCRIPT_INTRONS))
        add("Transcripts", "transcripts", "bed", green, partial(_whole, channels.TRANSCRIPT_CHAINS))
    if files.proteins:
        add("Proteins", "proteins", "bed", "#d55e00", partial(_whole, channels.PROTEIN_CHAINS))
    if files.genes:
        exons = partial(_spans, channels.GENE_EXONS)
        add("Other tools' coding exons", "other-genes", "bed", "#cc79a7", exons)
    if files.alignments:
        add("Identity to relatives (%)", "relatives", "bedgraph", "#56b4e9", _identities)
    # A user's name for a track may be no name for a file. Only one of the two forms has rows.
    for number, name in enumerate(files.tracks, 1):
        for form in "bed", "bedgraph":
            add(name, f"track-{number}", form, "#e69f00", partial(_named, name, form))
    return tracks


def _marks(channel: str, evidence: GenomeEvidence, genome: Genome) -> Iterator[tuple[str, Marks]]:
    for seqid in genome:
        if marks := evidence.marks.get(seqid, {}).get(channel):
            yield seqid, marks


def _each(
    channel: str, evidence: GenomeEvidence, genome: Genome
) -> Iterator[tuple[str, int, int, float, int]]:
    for seqid, marks in _marks(channel, evidence, genome):
        for first in range(0, len(marks), _BLOCK):
            some = marks[first : first + _BLOCK]
            columns = (each.tolist() for each in (some.start, some.end, some.value, some.strand))
            yield from zip([seqid] * len(some), *columns, strict=True)


def _graph(channel: str, evidence: GenomeEvidence, genome: Genome) -> Iterator[str]:
    """The sum of the values, on both strands together."""
    for seqid, marks in _marks(channel, evidence, genome):
        for offset in range(0, length := len(genome[seqid]), _BLOCK):
            end = min(offset + _BLOCK, length)
            yield from _runs(seqid, marks.within(offset, end).depth(end - offset), offset, 1, end)


def _runs(seqid: str, values: np.ndarray, offset: int, step: int, end: int) -> Iterator[str]:
    """Rows of bedGraph, from a value for each `step` bases. Zeros are left out."""
    firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    edges = [*(offset + step * firsts).tolist(), end]
    runs = zip(edges, edges[1:], values[firsts].tolist(), strict=False)
    return (f"{seqid}\t{start}\t{stop}\t{value:g}\n" for start, stop, value in runs if value)


def _spans(channel: str, evidence: GenomeEvidence, genome: Genome) -> Iterator[str]:
    for seqid, start, end, _, strand in _each(channel, evidence, genome):
        yield f"{seqid}\t{start}\t{end}\t.\t0\t{_STRANDS[strand]}\n"


def _counted(channel: str, evidence: GenomeEvidence, genome: Genome) -> Iterator[str]:
    """Browsers show a feature's name, so that is its value."""
    for seqid, start, end, value, strand in _each(channel, evidence, genome):
        yield f"{seqid}\t{start}\t{end}\t{value:g}\t0\t{_STRANDS[strand]}\n"


def _whole(channel: str, evidence: GenomeEvidence, genome: Genome) -> Iterator[str]:
    """BED12. A transcript's name is how many alignments it stands for."""
    for seqid, marks in _marks(channel, evidence, genome):
        for chain in marks.chains():
            (start, end), name = chain.span, escape_value(chain.name) or f"{chain.value:g}"
            sizes = ",".join(str(last - first) for first, last in chain.exons)
            starts = ",".join(str(first - start) for first, _ in chain.exons)
            head = f"{seqid}\t{start}\t{end}\t{name}\t0\t{_STRANDS[chain.strand]}"
            yield f"{head}\t{start}\t{end}\t.\t{len(chain.exons)}\t{sizes}\t{starts}\n"


def _named(name: str, form: Form, evidence: GenomeEvidence, genome: Genome) -> Iterator[str]:
    """A user's track is a graph if it has values, and else features."""
    channel = channels.TRACK + name
    has_values = any((marks.value != 1).any() for _, marks in _marks(channel, evidence, genome))
    if has_values == (form == "bedgraph"):
        yield from (_graph if has_values else _spans)(channel, evidence, genome)


def _identities(evidence: GenomeEvidence, genome: Genome) -> Iterator[str]:
    """The share of each window's bases that a relative has too, as a mean over the relatives."""
    for seqid, letters in genome.items():
        for offset in range(0, len(letters), _BLOCK):
            end = min(offset + _BLOCK, len(letters))
            if evidence.projection and (rows := evidence.projection.informants(seqid, offset, end)):
                ours, firsts = coded(letters[offset:end]), np.arange(0, end - offset, _WINDOW)
                same = ((rows.bases == ours) & (ours < UNKNOWN)).mean(axis=0)
                shares = np.add.reduceat(same, firsts) / np.diff(firsts, append=len(same))
                yield from _runs(seqid, (100 * shares).round(), offset, _WINDOW, end)
