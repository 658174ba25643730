"""The table of what became of each source gene."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from marlow.data.annotation import Gene
from marlow.formats.files import FilePath
from marlow.formats.tables import write_table
from marlow.genes.lifting.carrying import Outcome
from marlow.genes.lifting.source import EXTRA_COPY, LIFTED_FROM

DISPLACED = "a kept gene has its place, or it has been deleted"
_COLUMNS = (
    "source biotype fate reason id sequence start end strand "
    "source_isoforms isoforms coverage identity protein_identity"
)


def write_fates(
    path: FilePath, outcomes: Sequence[Outcome], genes: Iterable[Gene]
) -> list[Outcome]:
    """With the `genes` as later steps have left them. Returns the outcomes that it lists."""
    final = {_key(gene): gene for gene in genes if LIFTED_FROM in gene.attributes}
    listed = []
    for each in outcomes:
        if not each.gene or (gene := final.get(_key(each.gene))):
            listed.append(replace(each, gene=each.gene and gene))
        elif each.fate != "copy":
            listed.append(Outcome(each.placement, "lost", reason=DISPLACED))
    write_table(path, _COLUMNS.split(), map(_row, listed))
    return listed


def _key(gene: Gene) -> tuple[str, ...]:
    return gene.seqid, *gene.attributes[LIFTED_FROM], *gene.attributes.get(EXTRA_COPY, ())


def _row(outcome: Outcome) -> list[str | float]:
    source, found, gene = outcome.placement.source, outcome.placement.found, outcome.gene
    place: list[str | float] = [""] * 5
    if gene:
        place = [gene.id, gene.seqid, gene.extent[0] + 1, gene.extent[1], gene.strand]
    shares = (found.coverage, found.identity) if found else (None, None)
    return [
        *(source.id, source.biotype, outcome.fate, outcome.reason, *place),
        *(len(source.transcripts), len(gene.transcripts) if gene else 0),
        *("" if share is None else f"{share:.3f}" for share in (*shares, outcome.identity)),
    ]
