"""Giving genes their locus tags."""

import re
from collections.abc import Iterable
from dataclasses import replace

from marlow.data.annotation import Gene
from marlow.formats.annotation.gff3_output import values_of, with_tags
from marlow.formats.gff_row import row_of


def locus_tag_of(gene: Gene) -> str:
    """Empty if it has none."""
    holders = gene.attributes, *(each.attributes for each in gene.transcripts)
    return next((tag for each in holders for tag in values_of(each.get("locus_tag", ()))), "")


class LocusTags:
    """Numbers the genes that have no tag, from past the highest number that is `taken`.

    A gene that has the ID of an `earlier` one gets that one's tag, if it has the prefix.
    """

    def __init__(
        self, prefix: str | None, taken: Iterable[str] = (), earlier: Iterable[Gene] = ()
    ) -> None:
        ours = re.compile(rf"{prefix}_(\d{{1,18}})", re.IGNORECASE)
        self._prefix = prefix
        self._earlier = {g.id: tag for g in earlier if ours.fullmatch(tag := locus_tag_of(g))}
        self._last = max(
            (int(found[1]) for found in map(ours.fullmatch, taken) if found), default=0
        )

    def tagged(self, gene: Gene) -> Gene:
        if not self._prefix or locus_tag_of(gene):
            return gene
        if not (name := self._earlier.pop(gene.id, None)):
            self._last += 1
            name = f"{self._prefix}_{self._last:06}"
        tag = {"locus_tag": [name]}
        rows = [row if row_of(row).parents else _with(row, tag) for row in gene.rows]
        return replace(gene, attributes={**gene.attributes, **tag}).with_rows(rows)


def _with(row: str, tag: dict[str, list[str]]) -> str:
    place, _, tags = row.rpartition("\t")
    return f"{place}\t{with_tags(tags.rstrip().rstrip(';'), tag)}\n"
