"""Cutting the alignments of features out of a genome alignment."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import NamedTuple
from urllib.parse import quote

from marlow.errors import file_error
from marlow.formats.alignment.maf import MAF_HEADER, format_block
from marlow.formats.annotation.regions import Region, read_regions
from marlow.formats.files import FilePath, write_text
from marlow.formats.overwriting import check_outputs
from marlow.formats.sequence_names import require_shared_names
from marlow.formats.staging import together
from marlow.rna.alignment.blocks import placed_blocks
from marlow.rna.alignment.cutting import Piece, cut, longest_join, turned

_log = logging.getLogger("marlow")


class ExtractSummary(NamedTuple):
    """How many features were aligned from end to end, in part, and not at all."""

    whole: int
    partial: int
    missing: int


@together()
def extract(
    alignment: FilePath,
    regions: FilePath,
    output: FilePath,
    *,
    types: Collection[str] = (),
    reference: str | None = None,
    force: bool = False,
) -> ExtractSummary:
    """Write a MAF block for each aligned feature of a BED or GFF3 file, on the feature's strand.

    Each `a` line has the feature's `name` and `type`, percent-encoded, and the fraction `aligned`.
    """
    check_outputs([output], [alignment, regions], force)
    features = read_regions(regions, types.split(",") if isinstance(types, str) else types)
    pieces: dict[Region, list[Piece]] = defaultdict(list)
    for feature, piece in _pieces(alignment, reference, features, regions):
        pieces[feature].append(piece)
    if not pieces:
        raise file_error(regions, None, f"no feature is aligned in {alignment}")
    whole = partial = 0
    with write_text(output) as stream:
        stream.write(MAF_HEADER)
        for feature in filter(pieces.__contains__, features):
            rows, covered = longest_join(pieces[feature])
            fraction = covered / (feature.end - feature.start)
            whole += fraction == 1
            partial += fraction < 1
            name, kind = (quote(text, safe="():") for text in (feature.name, feature.type))
            attributes = f"score=0 name={name} type={kind} aligned={fraction:.6g}"
            stream.write(format_block(turned(rows) if feature.strand == "-" else rows, attributes))
    summary = ExtractSummary(whole, partial, len(features) - whole - partial)
    _log.info("Features: %d whole, %d only partly aligned, %d missing", *summary)
    return summary


def _pieces(
    alignment: FilePath, species: str | None, features: list[Region], regions: FilePath
) -> Iterator[tuple[Region, Piece]]:
    """Each overlap of a feature and a block, on the forward strand. Blocks come in any order."""
    by_sequence: dict[str, list[Region]] = defaultdict(list)
    for feature in sorted(set(features)):
        by_sequence[feature.seqid].append(feature)
    reach = {
        seqid: list(accumulate((feature.end for feature in listed), max))
        for seqid, listed in by_sequence.items()
    }
    names: set[str] = set()
    for block, seqid, start, end in placed_blocks(alignment, species, reach):
        if not seqid:
            continue
        row = block.rows[0]
        names.add(seqid)
        if seqid not in reach:
            continue
        listed = by_sequence[seqid]
        first = bisect_right(reach[seqid], start)
        last = bisect_left(listed, end, key=lambda feature: feature.start)
        if hits := [f for f in listed[first:last] if max(f.start, start) < min(f.end, end)]:
            rows = turned(block.rows) if row.strand == "-" else block.rows
            parts = cut(rows, [(hit.start, hit.end) for hit in hits])
            yield from ((hit, part) for hit, part in zip(hits, parts, strict=True) if len(part) > 1)
    require_shared_names(str(alignment), names, str(regions), by_sequence)
