"""Cutting the alignments of features out of a genome alignment."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import quote

from marlow.data.places import PlaceIndex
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
    features = sorted(set(features))
    places = PlaceIndex((each.seqid, (each.start, each.end)) for each in features)
    known, names = {each.seqid for each in features}, set[str]()
    for block, seqid, start, end in placed_blocks(alignment, species, known):
        names.add(seqid)
        if hits := [features[number] for number in places.overlapping(seqid, start, end)]:
            rows = turned(block.rows) if block.rows[0].strand == "-" else block.rows
            parts = cut(rows, [(hit.start, hit.end) for hit in hits])
            yield from ((hit, part) for hit, part in zip(hits, parts, strict=True) if len(part) > 1)
    require_shared_names(str(alignment), names - {""}, str(regions), known)
