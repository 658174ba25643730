"""A scan from end to end: its loci, their comparison with an annotation, and the report."""

from collections.abc import Collection, Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from marlow.data.annotation import Gene
from marlow.evaluation.known_rnas import KnownRnas, recall
from marlow.evaluation.region_comparison import compare_regions
from marlow.evaluation.sensitivity import sensitivity
from marlow.evaluation.utr_agreement import compare_tools
from marlow.formats.annotation.reading import read_some_genes
from marlow.formats.files import FilePath, fingerprint, paths_of
from marlow.formats.sequence_names import require_shared_names
from marlow.journal import holding_output
from marlow.report.results import PlacedLocus, ScanReport
from marlow.report.writing import HTML_REPORT, JSON_REPORT, write_report
from marlow.rna.alignment.blocks import Source
from marlow.rna.scan.output import write_candidates
from marlow.rna.scan.region_map import NO_REGION, REGIONS, RegionMap
from marlow.rna.scan.results import Locus, ScanResults, StrandedSpans
from marlow.rna.scan.scanning import LOCI_FILE, TRACK_FILE, scan

CANDIDATES_FILE = "candidates.tsv"
OUTPUTS = (LOCI_FILE, CANDIDATES_FILE, TRACK_FILE, JSON_REPORT, HTML_REPORT)


@holding_output("rna scan", OUTPUTS)
def scan_rna(
    alignment: FilePath | Sequence[FilePath],
    output: FilePath,
    *,
    annotation: FilePath | None = None,
    reference: str | None = None,
    force: bool = False,
    **options: Any,
) -> ScanResults:
    """Write an alignment's loci, its window scores and a report into the folder `output`.

    Several alignments to one `reference` are scanned as one. With an `annotation` (GFF3, GTF,
    refFlat or genePred) the report compares regions and gives the recall of known RNAs. The
    `options` are `tool` (one or two), `window`, `step`, `controls`, `max_qvalue`, `seed` and
    `threads`.
    """
    sources = [Source(path, reference) for path in paths_of(alignment)]
    return scan_and_report(sources, output, annotation, **options)[0]


def scan_and_report(
    sources: Sequence[Source],
    output: FilePath,
    annotation: FilePath | None,
    genes: Sequence[Gene] = (),
    *,
    sequences: Collection[str] = (),
    seed: int = 0,
    **options: Any,
) -> tuple[ScanResults, ScanReport]:
    """`genes` are those of the `annotation`, if they are at hand."""
    inputs = [each for each in (*(source.path for source in sources), annotation) if each]
    sources = _distinct(sources)
    alignments = [Path(source.path) for source in sources]
    transcripts = (genes or read_some_genes(annotation)) if annotation else []
    regions, known = RegionMap(transcripts) if annotation else None, KnownRnas(transcripts)
    sequences = {*sequences, *(each.seqid for each in transcripts)}
    if regions and all(path.is_file() for path in alignments):  # A pipe can be read only once.
        require_annotated(sources, str(annotation), regions.sequences)

    found = scan(sources, output, known=sequences, seed=seed, **options)
    if regions:
        require_shared_names(
            str(alignments[0]), found.sequences, str(annotation), regions.sequences
        )
    lies_in = _lying_in(found.candidates, regions, known)
    write_candidates(Path(output, CANDIDATES_FILE), found, lies_in)
    evaluations = {
        "What the scan could find": sensitivity(found),
        "Known RNAs": recall(found, known),
        "Real and shuffled scores": compare_regions(found, regions),
        "Two tools in UTRs": regions and compare_tools(found, regions),
    }
    more = f" and {len(alignments) - 1} more" * (len(alignments) > 1)
    report = ScanReport(
        title=f"Structured RNA in {Path(str(sources[0].path)).name}{more}",
        version=version("marlow"),
        seed=seed,
        inputs=[Path(str(each)) for each in inputs],  # What was aligned prints as its raw file.
        folder=Path(output),
        outputs=[LOCI_FILE, CANDIDATES_FILE, TRACK_FILE],
        tools=found.tools,
        controls=found.controls,
        max_qvalue=found.max_qvalue,
        counts=found.counts,
        loci=len(found.loci),
        best=list(map(PlacedLocus, found.best, lies_in)),
        evaluations={name: each for name, each in evaluations.items() if each},
    )
    write_report(report)
    return found, report


def require_annotated(sources: Sequence[Source], annotation: str, sequences: Iterable[str]) -> None:
    """Refuse alignments with none of the `sequences`. Reading stops at the first of them."""
    wanted, seen = set(sequences), set()
    for source in sources:
        for placed in source.placed(wanted):
            if placed.sequence in wanted:
                return
            seen.add(placed.sequence)
    require_shared_names(str(sources[0].path), seen - {""}, annotation, wanted)


def _distinct(sources: Sequence[Source]) -> list[Source]:
    """A file that is named twice, or given beside its copy, would count as two species."""
    firsts: dict[object, Source] = {}
    for source in sources:
        content = len(sources) > 1 and fingerprint(source.path)
        firsts.setdefault(content or Path(source.path).resolve(), source)
    return list(firsts.values())


def _lying_in(loci: Sequence[Locus], regions: RegionMap | None, known: KnownRnas) -> list[str]:
    """The known RNA, or else the kind of region on either strand, that each locus lies in."""
    if not (regions and loci):
        return [""] * len(loci)
    names, sequence = np.unique([locus.sequence for locus in loci], return_inverse=True)
    start, end = np.array([(locus.start, locus.end) for locus in loci]).T
    plus, minus = (
        regions.locate(
            StrandedSpans(names.tolist(), sequence, start, end, np.full(len(loci), sign, np.int8))
        )[0]
        for sign in (1, -1)
    )
    kinds = np.where(plus == NO_REGION, minus, plus)
    found = ["" if kind == NO_REGION else REGIONS[kind] for kind in kinds]
    for number, rnas in enumerate(known.under([locus.place for locus in loci])):
        if rnas:
            found[number] = f"{known.rnas[rnas[0]].rna_class} {known.rnas[rnas[0]].name}"
    return found
