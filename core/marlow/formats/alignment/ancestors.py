"""Rows that an aligner inferred from the rest. Each would count as a very close species."""

import re
from collections.abc import Callable

from marlow.data.alignment import Block, Row

_ANCESTOR = re.compile(
    r"(?:Anc\d+(?:refChr\d+)?|[Aa]ncestor[_\d]*|[Aa]ncestral(?:_sequences?)?)(?:\.|$)"
    r"|(.+)\.\1refChr\d+$"  # Cactus, where the tree names its inner nodes.
    r"|[^.]+\.Ancestor_\d+_\d+$"  # Ensembl, where a node is named after its descendants.
    r"|_MINIGRAPH_\."  # Minigraph-Cactus's graph is made of the other rows too.
)


def is_ancestor(row: Row) -> bool:
    return bool(_ANCESTOR.match(row.name))


def without_ancestors(block: Block, keep: Callable[[Row], bool]) -> Block:
    """The block as if only the ancestors to `keep` had been aligned. It may have no rows left."""
    rows = tuple(row for row in block.rows if not is_ancestor(row) or keep(row))
    if len(rows) == len(block.rows):
        return block
    return block._replace(rows=rows).without_empty_columns()
