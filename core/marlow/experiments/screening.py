"""The RNA screen of `annotate`: a scan of each alignment, and their loci in one file."""

import logging
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from marlow.data.annotation import Attributes, Gene
from marlow.errors import file_error
from marlow.evaluation.known_rnas import KnownRnas
from marlow.evidence.anchoring import AlignmentFile
from marlow.experiments.rna_scan import OUTPUTS, scan_and_report
from marlow.formats.alignment.axt import TARGET
from marlow.formats.alignment.reference_rows import Reference
from marlow.formats.files import FilePath, write_text
from marlow.report.results import RnaScreen
from marlow.report.writing import HTML_REPORT
from marlow.rna.scan.output import write_loci
from marlow.rna.scan.results import Locus, ScanCounts
from marlow.rna.scan.scanning import LOCI_FILE
from marlow.rna.scan.tiling import Tiling, stretches

#: Roughly, with the default tool and one control.
WINDOWS_PER_CPU_SECOND = 1700
_SKIP = "--no-rna skips the RNA screen"

log = logging.getLogger(__name__)


class Screen(NamedTuple):
    """An alignment that has been found fit to scan."""

    alignment: FilePath
    reference: Reference
    sequences: set[str]
    windows: int


def screen_outputs(alignments: int) -> list[str]:
    """Every file that the screen of so many alignments writes."""
    scans = [f"{_scan_folder(index)}/{name}" for index in range(alignments) for name in OUTPUTS]
    return [LOCI_FILE, *scans]


def plan_screens(alignments: Sequence[FilePath], genome: Mapping[str, bytes]) -> list[Screen]:
    """Check each alignment, and say how long they will take. One without windows is left out."""
    screens = [plan for path in alignments if (plan := _plan(path, genome)).windows]
    if screens:
        log.info("After the genes, the RNA screen will take %s; %s", _cost(screens), _SKIP)
    return screens


def screen(
    screens: Sequence[Screen],
    folder: Path,
    annotation: Path,
    genes: Sequence[Gene],
    genome: Mapping[str, bytes],
    seed: int,
    threads: int | None,
    rnas: Sequence[Gene] = (),
) -> list[RnaScreen]:
    """Scan each alignment into a folder of its own, with `genes` as written in `annotation`.

    A locus on one of the `rnas` names it and its family.
    """
    log.info("The genes are found. The RNA screen takes %s", _cost(screens))
    results, loci = [], []
    for index, (alignment, reference, sequences, _) in enumerate(screens):
        name = _scan_folder(index)
        compared = annotation if any(gene.seqid in sequences for gene in genes) else None
        found, _report = scan_and_report(
            alignment,
            folder / name,
            compared,
            reference=reference,
            sequences=genome,
            seed=seed,
            threads=threads,
        )
        own = [locus for locus in found.loci if locus.sequence in genome]
        loci += own
        page = f"{name}/{HTML_REPORT}"
        results.append(
            RnaScreen(Path(str(alignment)), page, found.counts.windows, found.max_qvalue, len(own))
        )
    with write_text(folder / LOCI_FILE) as stream:
        loci = distinct_loci(loci)
        write_loci(stream, loci, _known_families(loci, rnas))
    return results


def _known_families(loci: Sequence[Locus], rnas: Sequence[Gene]) -> list[Attributes]:
    # Pseudogenes and ribozymes are known families too, though their types name no class of RNA.
    genes = {each.id: (gene, each) for gene in rnas for each in gene.transcripts}
    known = KnownRnas(
        replace(gene, transcripts=(replace(each, type="ncRNA"),)) for gene, each in genes.values()
    )
    under = ([genes[known.rnas[n].name] for n in numbers] for numbers in known.under(loci))
    return [
        {
            "known_family": sorted(
                {n for _, each in some for n in each.attributes.get("family", ())}
            ),
            "known_gene": [gene.id for gene, _ in some],
        }
        for some in under
    ]


def distinct_loci(loci: Sequence[Locus]) -> list[Locus]:
    """The surest first, less those that overlap a surer one: several alignments find one RNA."""
    kept = []
    taken: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for locus in sorted(loci, key=lambda each: (each.qvalue, -each.score)):
        spans, span = taken[locus.sequence], (locus.start, locus.end)
        at = bisect(spans, span)
        neighbours = spans[max(at - 1, 0) : at + 1]
        if not any(start < locus.end and locus.start < end for start, end in neighbours):
            spans.insert(at, span)
            kept.append(locus)
    return kept


def _scan_folder(index: int) -> str:
    return f"rna-{index + 1}" if index else "rna"


def _plan(path: FilePath, genome: Mapping[str, bytes]) -> Screen:
    if Path(path).is_fifo():
        raise file_error(path, None, f"a pipe cannot be read for both genes and RNA; {_SKIP}")
    file, tiling = AlignmentFile(path, genome), Tiling()
    next(iter(file), None)  # By its first block, it knows which species is the genome.
    if file.source.species and not file.reference and file.source.species != TARGET:
        raise file_error(
            path, None, f"in axt the genome must be the first row of each pair; {_SKIP}"
        )
    sequences, windows = set(), 0
    for stretch in stretches(path, file.source, tiling, ScanCounts(), genome):
        sequences.add(stretch.sequence)
        windows += tiling.windows_in(stretch)
    if not windows:
        log.warning("%s: its blocks are too short to screen for RNA", path)
    return Screen(path, file.source, sequences, windows)


def _cost(screens: Sequence[Screen]) -> str:
    windows = sum(each.windows for each in screens)
    minutes = windows / WINDOWS_PER_CPU_SECOND / 60
    time = f"about {minutes:,.0f} CPU-minutes" if minutes >= 1.5 else "a CPU-minute or less"
    return f"{time} ({windows:,} windows)"
