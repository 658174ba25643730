"""The step that writes what genome browsers open."""

import json
from collections.abc import Iterator
from itertools import chain

from marlow.evidence.aligning.raw_files import alignment_names
from marlow.formats.annotation.gff3_output import GFF3_HEADER
from marlow.formats.files import write_text
from marlow.formats.indexed import index_suffix, write_indexed_genome, write_indexed_rows
from marlow.formats.staging import staged
from marlow.pipeline.step import Run, Step
from marlow.report.browsers.configurations import GENOME, Indexed, igv_genome, jbrowse_configuration
from marlow.report.browsers.tracks import (
    Track,
    evidence_tracks,
    feature_rows,
    gff3_track,
    reads_track,
)

FOLDER, IGV, JBROWSE = "browser", "igv.json", "jbrowse.json"
_GENES = gff3_track("Genes", "genes", "#0072b2")._replace(label="ID")
_TRANSPOSONS = gff3_track("Transposons", "transposons", "#777777")


class Browser(Step):
    """Write the genome, the genes and the evidence as indexed tracks, for IGV and JBrowse 2."""

    name = "browser"
    needs = ("genome",)
    uses = (
        "gene file",
        "merged file",
        "transposon file",
        "evidence",
        "marks",
        "raw transcripts",
        "aligned transcripts",
    )

    def outputs(self, run: Run) -> list[str]:
        evidence = evidence_tracks(run.evidence) if "evidence" in run else []
        tracks = [_GENES, _TRANSPOSONS, *(each.track for each in evidence)]
        endings = "", index_suffix(run.genome.sequences)
        names = [IGV, JBROWSE, GENOME, f"{GENOME}.fai", f"{GENOME}.gzi"]
        names += [track.file + ending for track in tracks for ending in endings]
        return [f"{FOLDER}/{name}" for name in names]

    def compute(self, run: Run) -> None:
        genome, folder, tracks = run.genome.sequences, run.folder / FOLDER, []
        write_indexed_genome(genome, folder / GENOME)
        suffix = index_suffix(genome)
        for track, rows in _tracks(run):
            if first := next(rows, None):
                is_gff = track.form == "gff3"
                lines = chain([GFF3_HEADER] * is_gff, [first], rows)
                write_indexed_rows(lines, folder / track.file, suffix, gff=is_gff)
                tracks.append(Indexed(track, suffix))
        if "aligned transcripts" in run:
            names = alignment_names("transcripts", run["raw transcripts"])
            tracks += [Indexed(reads_track(f"../aligned/{name}"), ".csi") for name in names]
        for name, configuration in (IGV, igv_genome), (JBROWSE, jbrowse_configuration):
            with write_text(folder / name) as stream:
                stream.write(json.dumps(configuration(run.genome.lengths, tracks), indent=2) + "\n")


def _tracks(run: Run) -> Iterator[tuple[Track, Iterator[str]]]:
    genes = run.get("merged file") or run.get("gene file")
    for track, path in (_GENES, genes), (_TRANSPOSONS, run.get("transposon file")):
        if path:
            yield track, feature_rows(staged(path))
    if "marks" in run and "evidence" in run:
        for track, rows in evidence_tracks(run.evidence):
            yield track, rows(run.marks, run.genome.sequences)
