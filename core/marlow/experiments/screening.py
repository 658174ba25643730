"""The RNA screen of `annotate`: one scan of all its alignments."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from marlow.data.annotation import Gene
from marlow.errors import file_error
from marlow.evaluation.known_rnas import KnownRnas
from marlow.evidence.anchoring import AlignmentFile, fits
from marlow.experiments.rna_scan import OUTPUTS, scan_and_report
from marlow.formats.alignment.axt import TARGET
from marlow.formats.annotation.gff3_merging import Element
from marlow.formats.files import FilePath, write_text
from marlow.report.results import RnaScreen
from marlow.report.writing import HTML_REPORT
from marlow.rna.alignment.blocks import Source
from marlow.rna.scan.output import as_elements, write_loci
from marlow.rna.scan.scanning import LOCI_FILE
from marlow.rna.scan.tiling import Tiling, count_windows

#: Roughly, with the default tool and one control.
WINDOWS_PER_CPU_SECOND = 7000
_FOLDER = "rna"
SCREEN_OUTPUTS = (LOCI_FILE, *(f"{_FOLDER}/{name}" for name in OUTPUTS))
_SKIP = "--no-rna skips the RNA screen"

log = logging.getLogger(__name__)


class Screen(NamedTuple):
    """Alignments that have been found fit to scan."""

    sources: list[Source]
    sequences: set[str]
    windows: int


def plan_screen(
    alignments: Sequence[FilePath], genome: Mapping[str, bytes], *, quietly: bool = False
) -> Screen:
    """Check the alignments and, unless `quietly`, say how long they will take."""
    sources = [_source(path, genome) for path in alignments]
    by_sequence = count_windows(sources, Tiling(), genome)
    windows = by_sequence.total()
    if windows and not quietly:
        log.info("After the genes, the RNA screen will take %s; %s", _cost(windows), _SKIP)
    elif not quietly:
        log.warning("%s: its blocks are too short to screen for RNA", alignments[0])
    return Screen(sources, set(by_sequence), windows)


def screen(
    plan: Screen,
    folder: Path,
    annotation: Path,
    genes: Sequence[Gene],
    genome: Mapping[str, bytes],
    seed: int,
    threads: int | None,
    rnas: Sequence[Gene] = (),
) -> tuple[RnaScreen, list[Element]]:
    """Scan into a folder of its own. The report calls the `genes` by their file, `annotation`.

    A locus on one of the `rnas` names it and its family.
    """
    log.info("The genes are found. The RNA screen takes %s", _cost(plan.windows))
    compared = annotation if any(gene.seqid in plan.sequences for gene in genes) else None
    found, _ = scan_and_report(
        plan.sources,
        folder / _FOLDER,
        compared,
        genes,
        sequences=genome,
        seed=seed,
        threads=threads,
    )
    loci = with_known_genes(as_elements(found.loci), rnas)
    with write_text(folder / LOCI_FILE) as stream:
        write_loci(stream, loci)
    first, page = Path(str(plan.sources[0].path)), f"{_FOLDER}/{HTML_REPORT}"
    return RnaScreen(first, page, found.counts.windows, found.max_qvalue, len(loci)), loci


def with_known_genes(loci: Sequence[Element], rnas: Sequence[Gene]) -> list[Element]:
    """A locus on some of the `rnas` names them and their families."""
    # Pseudogenes and ribozymes are known families too, though their types name no class of RNA.
    genes = {each.id: (gene, each) for gene in rnas for each in gene.transcripts}
    known = KnownRnas(
        replace(gene, transcripts=(replace(each, type="ncRNA"),)) for gene, each in genes.values()
    )
    found, places = [], [(gene.seqid, gene.extent) for gene, _ in loci]
    for locus, numbers in zip(loci, known.under(places), strict=True):
        under = [genes[known.rnas[n].name] for n in numbers]
        families = sorted({name for _, each in under for name in each.attributes.get("family", ())})
        named = {"known_family": families, "known_gene": [gene.id for gene, _ in under]}
        found.append(locus.tagged({tag: values for tag, values in named.items() if values}))
    return found


def _source(path: FilePath, genome: Mapping[str, bytes]) -> Source:
    if Path(path).is_fifo():
        raise file_error(path, None, f"a pipe cannot be read for both genes and RNA; {_SKIP}")
    file = AlignmentFile(path, genome)
    next(iter(file), None)  # By its first block, it knows which species is the genome.
    if file.source.species and not file.reference and file.source.species != TARGET:
        raise file_error(
            path, None, f"in axt the genome must be the first row of each pair; {_SKIP}"
        )
    return Source(path, file.source, partial(fits, genome))


def _cost(windows: int) -> str:
    minutes = windows / WINDOWS_PER_CPU_SECOND / 60
    time = f"about {minutes:,.0f} CPU-minutes" if minutes >= 1.5 else "a CPU-minute or less"
    return f"{time} ({windows:,} windows)"
