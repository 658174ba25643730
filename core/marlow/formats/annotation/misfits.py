"""Genes that the assembly contradicts, as when they were made for another version of it."""

import logging
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from marlow.data.annotation import Gene, Transcript
from marlow.data.genetic_code import coding_sequence, genetic_code, residues_of, start_codons
from marlow.formats.annotation.stated_cds import StatedCds
from marlow.formats.files import FilePath
from marlow.formats.sequence_names import some_names

MISFIT = "annotation does not fit the sequence"
#: Fewer genes may all be broken on purpose, as when a curator has marked a frameshift.
_FEWEST_TO_JUDGE = 5
#: A CDS that is further off its place takes in a stop, its own or a chance one.
_FARTHEST_SLIP = 60

log = logging.getLogger(__name__)


def is_misfit(
    cds: StatedCds, settled: Transcript, letters: bytes, table: int, ends: Sequence[bool | None]
) -> bool:
    """Whether it has a stop inside, or lacks a codon at an end, for no reason that its file gives.

    `ends` says whether the file has the 5' end open, and the 3' end; None if it would not say.
    """
    bases = coding_sequence(letters, cds.strand, settled)
    phase = 0 if bases.startswith(b"ATG") and not (ends[0] or cds.phase) else settled.phase
    residues = residues_of(bases, cds.strand, replace(settled, phase=phase), table, cds.circle)
    if "*" in residues[: (len(bases) - phase - 1) // 3]:
        return True
    starts = (not phase and residues[:1] == "M") or bases[:3].decode() in start_codons(table)
    stops = residues.endswith("*")
    places = (settled.cds[0][0], settled.cds[-1][1])[:: 1 if cds.strand == "+" else -1]
    return any(
        said is False and not (has_codon or _is_edge(letters, at))
        for said, has_codon, at in zip(ends, (starts, stops), places, strict=True)
    )


def has_slipped(transcript: Transcript, strand: str, letters: bytes, table: int) -> bool:
    """Whether it is whole a little way off. So is one real fragment in fifty, by chance."""
    cds = transcript.cds
    slips = range(max(-_FARTHEST_SLIP, -cds[0][0]), _FARTHEST_SLIP + 1)
    moved = (Transcript("", tuple((a + by, b + by) for a, b in cds)) for by in slips)
    return any(is_whole(each, strand, letters, table) for each in moved)


def is_whole(transcript: Transcript, strand: str, letters: bytes, table: int) -> bool:
    """Whether it runs from ATG to its first stop, as nearly all do."""
    bases = coding_sequence(letters, strand, transcript)
    starts = bases.startswith(b"ATG") and not transcript.partial5
    return starts and 3 * genetic_code(table).translate(bases).find("*") == len(bases) - 3


def _is_edge(letters: bytes, at: int) -> bool:
    """Whether a codon there could run off the sequence, or into unknown bases."""
    return not 3 <= at <= len(letters) - 3 or b"N" in letters[at - 3 : at + 3].upper()


def mostly_misfit(genes: Iterable[Gene]) -> bool:
    """Whether they seem made for another assembly."""
    misfit = [gene.misfit for gene in genes if gene.main.cds]
    return len(misfit) >= _FEWEST_TO_JUDGE and 2 * sum(misfit) > len(misfit)


def name_misfits(
    path: FilePath, misfits: Set[tuple[str, ...]], whole: Set[tuple[str, ...]]
) -> None:
    """Each is a gene, its sequence and its strand. The `whole` have an isoform that fits."""
    if lost := misfits - whole:
        log.warning(
            "%s: genes on %s do not translate: %s. Is the file for another version of the genome, "
            "or for another genetic code? `marlow validate` lists the faults",
            path,
            some_names({seqid for _, seqid, _ in lost}),
            some_names({gene for gene, _, _ in lost}),
        )
    if partly := misfits & whole:
        log.warning(
            "%s: some isoforms do not translate, though others do, of %s. "
            "A stop that is read through needs a transl_except",
            path,
            some_names({gene for gene, _, _ in partly}),
        )
