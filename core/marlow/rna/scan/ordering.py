"""An alignment in the order of its reference, with each of the reference's bases once."""

import json
from collections.abc import Collection, Iterator

from marlow.data.alignment import Row
from marlow.formats.alignment.reference_rows import Reference
from marlow.formats.files import FilePath
from marlow.rna.alignment.blocks import placed_blocks
from marlow.rna.alignment.cutting import Piece, cut, turned
from marlow.rna.scan.results import ScanCounts
from marlow.rna.scan.scratch import scratch_database

# Through an index, so that the letters are not copied again to be sorted.
_ORDER = "sequence, start, stop DESC, depth DESC"


def ordered_pieces(
    alignment: FilePath, species: str | Reference | None, counts: ScanCounts, known: Collection[str]
) -> Iterator[tuple[str, Piece]]:
    """Each block's sequence and its rows on the forward strand, less what an earlier one covers.

    Of blocks that start together, the longest comes first, and then the one with most rows.
    """

    def records() -> Iterator[tuple[object, ...]]:
        for block, sequence, start, end in placed_blocks(alignment, species, known):
            if not sequence:
                counts.blocks_without_reference += 1
                continue
            rows = turned(block.rows) if block.rows[0].strand == "-" else block.rows
            fields, letters = [row[:-1] for row in rows], b" ".join(row.letters for row in rows)
            yield sequence, start, end, len(rows), json.dumps(fields), letters

    with scratch_database() as database:
        database.execute("CREATE TABLE blocks (sequence, start, stop, depth, fields, letters)")
        database.executemany("INSERT INTO blocks VALUES (?,?,?,?,?,?)", records())
        database.execute(f"CREATE INDEX places ON blocks ({_ORDER})")
        current, reached = "", 0
        for sequence, start, end, _, fields, letters in database.execute(
            f"SELECT * FROM blocks ORDER BY {_ORDER}, rowid"
        ):
            if sequence != current:
                current, reached = sequence, 0
            counts.repeated_bases += max(min(reached, end) - start, 0)
            if end > reached:
                rows = zip(json.loads(fields), letters.split(), strict=True)
                piece = tuple(Row._make([*each, text]) for each, text in rows)
                yield sequence, cut(piece, [(reached, end)])[0] if start < reached else piece
                reached = end
