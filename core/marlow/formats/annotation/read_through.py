"""Exceptions that have a row of their own, as Apollo, GENCODE and SGD write them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from marlow.data.annotation import Interval, Transcript, between
from marlow.data.cds_exceptions import SLIPPAGE, OtherException, Recoded
from marlow.data.genetic_code import codon_number
from marlow.formats.annotation.stated_cds import StatedCds

#: The amino acid of `transl_except`, by the row's type. Apollo does not say which it is.
_READ_AS = {
    "stop_codon_read_through": "OTHER",
    "stop_codon_redefined_as_selenocysteine": "Sec",
    "stop_codon_redefined_as_pyrrolysine": "Pyl",
    "Selenocysteine": "Sec",
    **{f"{way}_{n}_translational_frameshift": "" for way in ("plus", "minus") for n in (1, 2)},
}
_ROW = re.compile(rf'\t"?({"|".join(_READ_AS)})"?\t(\d+)\t(\d+)\t[^\t]*\t"?([+-])'.encode())

#: Spans and amino acids, by sequence and strand.
ReadThrough = dict[tuple[str, str], list[tuple[Interval, str]]]


def read_through_rows(text: bytes) -> ReadThrough:
    found: ReadThrough = defaultdict(list)
    for row in _ROW.finditer(text):
        before = text[text.rfind(b"\n", 0, row.start()) + 1 : row.start()]
        place = unquote(before.partition(b"\t")[0].strip(b'"').decode()), row[4].decode()
        found[place].append(((int(row[2]) - 1, int(row[3])), _READ_AS[row[1].decode()]))
    return found


def add_read_through(stated: Iterable[StatedCds], rows: ReadThrough) -> None:
    """Recode each CDS that goes on past such a codon. An isoform that ends there stops there."""
    for cds in stated if rows else ():
        for (start, end), residue in rows.get((cds.seqid, cds.strand), ()):
            if not (cds.pieces[0][0] < start and end < cds.pieces[-1][1]):
                continue
            whole = Transcript("", tuple(cds.pieces), cds.phase)
            at = codon_number(Recoded(((start, end),), residue), cds.strand, whole, 0)
            if not residue:
                if any(min(gap) <= end and start <= max(gap) for gap in between(cds.pieces)):
                    cds.exceptions += (OtherException(SLIPPAGE),)
            elif at is not None:  # An intron may part the codon, and its row.
                codon = whole.stretch(cds.strand, cds.phase + 3 * at, cds.phase + 3 * at + 3)
                if (recoded := Recoded(tuple(codon), residue)) not in cds.exceptions:
                    cds.exceptions = recoded, *cds.exceptions
