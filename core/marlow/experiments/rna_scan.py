"""A scan from end to end: its loci, their comparison with an annotation, and the report."""

from collections.abc import Collection, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from marlow.evaluation.known_rnas import KnownRnas, recall
from marlow.evaluation.region_comparison import compare_regions
from marlow.evaluation.utr_agreement import compare_tools
from marlow.formats.alignment.reference_rows import Reference
from marlow.formats.annotation.reading import read_some_genes
from marlow.formats.files import FilePath
from marlow.formats.overwriting import refuse_overwrite
from marlow.formats.sequence_names import require_shared_names
from marlow.journal import holding_output
from marlow.report.results import PlacedLocus, ScanReport
from marlow.report.writing import HTML_REPORT, JSON_REPORT, write_report
from marlow.rna.alignment.blocks import placed_blocks
from marlow.rna.scan.region_map import NO_REGION, REGIONS, RegionMap
from marlow.rna.scan.results import Locus, Places, ScanResults
from marlow.rna.scan.scanning import LOCI_FILE, TRACK_FILE, scan

OUTPUTS = (LOCI_FILE, TRACK_FILE, JSON_REPORT, HTML_REPORT)


@holding_output("rna scan", OUTPUTS)
def scan_rna(
    alignment: FilePath,
    output: FilePath,
    *,
    annotation: FilePath | None = None,
    force: bool = False,
    **options: Any,
) -> ScanResults:
    """Write an alignment's loci, its window scores and a report into the folder `output`.

    With an `annotation` (GFF3, GTF, refFlat or genePred) the report compares regions and gives
    the recall of known RNAs. The `options` are `tool` (one or two), `reference`, `window`, `step`,
    `controls`, `max_qvalue`, `seed` and `threads`.
    """
    return scan_and_report(alignment, output, annotation, **options)[0]


def scan_and_report(
    alignment: FilePath,
    output: FilePath,
    annotation: FilePath | None,
    *,
    reference: str | Reference | None = None,
    sequences: Collection[str] = (),
    seed: int = 0,
    **options: Any,
) -> tuple[ScanResults, ScanReport]:
    inputs = [Path(path) for path in (alignment, annotation) if path]
    refuse_overwrite([Path(output, name) for name in OUTPUTS], inputs)
    transcripts = read_some_genes(annotation) if annotation else []
    regions, known = RegionMap(transcripts) if annotation else None, KnownRnas(transcripts)
    sequences = {*sequences, *(each.seqid for each in transcripts)}
    if regions and Path(alignment).is_file():  # A pipe can be read only once.
        require_annotated(alignment, reference, str(annotation), regions.sequences)

    found = scan(alignment, output, reference=reference, known=sequences, seed=seed, **options)
    if regions:
        require_shared_names(str(alignment), found.sequences, str(annotation), regions.sequences)
    evaluations = {
        "Known RNAs": recall(found, known),
        "Real and shuffled scores": compare_regions(found, regions),
        "Two tools in UTRs": regions and compare_tools(found, regions),
    }
    report = ScanReport(
        title=f"Structured RNA in {Path(alignment).name}",
        version=version("marlow"),
        seed=seed,
        inputs=inputs,
        folder=Path(output),
        outputs=[LOCI_FILE, TRACK_FILE],
        tools=found.tools,
        controls=found.controls,
        max_qvalue=found.max_qvalue,
        counts=found.counts,
        loci=len(found.loci),
        best=[PlacedLocus(locus, _lies_in(locus, regions, known)) for locus in found.best],
        evaluations={name: each for name, each in evaluations.items() if each},
    )
    write_report(report)
    return found, report


def require_annotated(
    alignment: FilePath, reference: str | Reference | None, source: str, sequences: Iterable[str]
) -> None:
    """Refuse an alignment with none of the `sequences`. Reading stops at the first of them."""
    wanted, seen = set(sequences), set()
    for placed in placed_blocks(alignment, reference, wanted):
        if placed.sequence in wanted:
            return
        seen.add(placed.sequence)
    require_shared_names(str(alignment), seen - {""}, source, wanted)


def _lies_in(locus: Locus, regions: RegionMap | None, known: KnownRnas) -> str:
    if rnas := [known.rnas[n] for n in known.under([locus])[0]]:
        return f"{rnas[0].rna_class} {rnas[0].name}"
    if not regions:
        return ""
    start, end = (np.full(2, position) for position in locus.best_window)
    both = Places([locus.sequence], np.zeros(2, np.intp), start, end, np.array([1, -1], np.int8))
    return next((REGIONS[each] for each in regions.locate(both)[0] if each != NO_REGION), "")
