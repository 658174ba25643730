"""Exceptions that have a row of their own, as Apollo, GENCODE and SGD write them."""

from collections import defaultdict
from collections.abc import Iterable

from marlow.data.annotation import Transcript, between
from marlow.data.cds_exceptions import SLIPPAGE, OtherException, Recoded
from marlow.data.genetic_code import codon_number
from marlow.formats.annotation.stated_cds import StatedCds
from marlow.formats.gff_row import GffRow

#: The amino acid of `transl_except`, by the row's type. Apollo does not say which it is,
#: and a frameshift has none.
READ_AS = {
    "stop_codon_read_through": "OTHER",
    "stop_codon_redefined_as_selenocysteine": "Sec",
    "stop_codon_redefined_as_pyrrolysine": "Pyl",
    "selenocysteine": "Sec",
    **{f"{way}_{n}_translational_frameshift": "" for way in ("plus", "minus") for n in (1, 2)},
}


def add_exception_rows(stated: Iterable[StatedCds], rows: Iterable[GffRow]) -> None:
    """Each holds for the CDS that go on past it. One that ends at such a codon stops there."""
    places = defaultdict(list)
    for row in rows:
        places[row.seqid, row.strand].append((row.span, READ_AS[row.type]))
    for cds in stated if places else ():
        for (start, end), residue in places.get((cds.seqid, cds.strand), ()):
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
