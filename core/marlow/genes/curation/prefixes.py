"""IDs that say which genome they are of."""

from collections.abc import Iterable
from dataclasses import replace

from marlow.data.annotation import Gene


def prefixed(genes: Iterable[Gene], prefix: str | None) -> list[Gene]:
    """With the prefix, if there is one, and a dot before their IDs and their isoforms'."""
    if not prefix:
        return list(genes)
    return [
        replace(
            gene,
            id=f"{prefix}.{gene.id}",
            transcripts=tuple(replace(each, id=f"{prefix}.{each.id}") for each in gene.transcripts),
        )
        for gene in genes
    ]
