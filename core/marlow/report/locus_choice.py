"""Which loci the report draws: those that the user names, or else a few telling ones."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from marlow.data.annotation import Gene
from marlow.data.places import region_of
from marlow.errors import MarlowError
from marlow.formats.sequence_names import some_names

#: More bases than this leave exons too thin to see.
WIDEST = 1_000_000
_GENE_ID = re.compile(r"((.+)\.g[1-9]\d*)(?:\.t1)?")

log = logging.getLogger(__name__)


class Place(NamedTuple):
    """A stretch to draw, zero-based and half-open."""

    title: str
    seqid: str
    start: int
    end: int


def parse_locus(text: str, genome: Mapping[str, bytes], *, any_id: bool = False) -> Place | str:
    """The place that SEQ:START-END means, or an ID: a predicted gene's, unless `any_id`."""
    text = text.strip()
    if (gene := _GENE_ID.fullmatch(text)) and gene[2] in genome:
        return gene[1]
    if not (region := region_of(text)):
        if any_id:
            return text
        raise MarlowError(
            f"cannot draw '{text}': expected SEQ:START-END or a gene ID such as SEQ.g1, "
            f"where SEQ is one of {some_names(genome)}"
        )
    seqid, start, end = region
    if seqid not in genome:
        raise MarlowError(f"cannot draw '{text}': the genome has only {some_names(genome)}")
    if not 0 <= start < end <= len(genome[seqid]):
        bases = len(genome[seqid])
        raise MarlowError(f"cannot draw '{text}': expected 1 <= START <= END <= {bases:,}")
    if end - start > WIDEST:
        raise MarlowError(f"cannot draw '{text}': a drawing holds {WIDEST:,} bases at most")
    return Place("Chosen region", seqid, start, end)


def choose_loci(
    wanted: Sequence[Place | str], genes: Sequence[Gene], genome: Mapping[str, bytes]
) -> tuple[list[Place], list[str]]:
    """The places to draw, and the wanted IDs that no gene has."""
    if not wanted:
        telling = _telling(genes).items()
        return [around(gene, f"{gene.id}, {why}", genome) for gene, why in telling], []
    by_id = {gene.id: gene for gene in genes}
    places, missing = [], []
    for each in wanted:
        if isinstance(each, Place):
            places.append(each)
        elif each in by_id:
            places.append(around(by_id[each], each, genome))
        else:
            missing.append(each)
            log.warning("Cannot draw %s: no predicted gene has that ID", each)
    return places, missing


def around(gene: Gene, title: str, genome: Mapping[str, bytes]) -> Place:
    """The gene and its flanks, as far as its sequence is known to reach."""
    start, end = gene.span
    flank = max(300, (end - start) // 4)
    end = min(end + flank, len(genome[gene.seqid])) if gene.seqid in genome else end + flank
    return Place(title, gene.seqid, max(start - flank, 0), end)


def _telling(genes: Sequence[Gene]) -> dict[Gene, str]:
    if not genes:
        return {}
    scored = [gene for gene in genes if gene.main.probability is not None]
    ranked = sorted(scored or genes, key=lambda gene: gene.main.probability or 0)
    return {
        ranked[len(ranked) // 2]: "of median probability",
        max(genes, key=lambda gene: len(gene.main.introns)): "with the most exons",
        ranked[0]: "the least probable",
    }
