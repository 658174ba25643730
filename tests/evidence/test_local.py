import numpy as np

from marlow.evidence.informants import UNALIGNED, Informants
from marlow.evidence.local import NO_EVIDENCE, LocalEvidence, laid_out
from marlow.evidence.marks import Marks

ROWS = Informants("a", ("b",), np.uint8([[0, 1, 1, 5]]), np.uint8([[2, 0, 0, 0]]))
LOCAL = LocalEvidence(
    {"proteins.exon": Marks.of([0], [3], 1), "tracks.a.b": Marks.of([1], [2])}, ROWS
)


def test_kinds_are_withheld_separately():
    assert list(LOCAL.without({"tracks"}).marks) == ["proteins.exon"]
    assert LOCAL.without({"tracks"}).informants is ROWS
    assert LOCAL.without({"alignments"}).informants is None


def test_mirroring():
    mirrored = LOCAL.mirrored(4)
    exon = mirrored.marks["proteins.exon"]
    assert (exon.start[0], exon.end[0], exon.strand[0]) == (1, 4, -1)
    assert mirrored.informants.bases.tolist() == [[5, 2, 2, 3]]
    assert mirrored.informants.inserted.tolist() == [[0, 0, 2, 0]]


def test_parts_lie_at_their_offsets():
    whole = laid_out([LOCAL, NO_EVIDENCE, LOCAL], [0, 4, 6], 10)
    assert whole.marks["proteins.exon"].start.tolist() == [0, 6]
    assert whole.informants.bases.tolist() == [[0, 1, 1, 5, UNALIGNED, UNALIGNED, 0, 1, 1, 5]]
    assert whole.informants.inserted.nonzero()[1].tolist() == [0, 6]
