"""An isoform as an alignment lays it on the genome: whole, or as a guide for mending it."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import chain
from operator import add

from marlow.data.annotation import (
    Attributes,
    Interval,
    Transcript,
    along,
    between,
    joined,
    length_of,
    outside,
)
from marlow.data.cds_exceptions import LONGEST_BREAK, CdsException, Edited, Frameshift, Recoded
from marlow.data.genetic_code import GeneticCode, spliced
from marlow.formats.annotation.exception_tags import text_of
from marlow.formats.annotation.insdc_words import location, placed
from marlow.genes.lattice.states import Site
from marlow.genes.lifting.alignment import Alignment
from marlow.genes.lifting.source import ANTICODON

#: An alignment may end so many bases short of an exon's end, if they differ.
_FRAYED = 15
#: The first and last base of each kind's motif, from the site.
_MOTIF: dict[Site | None, Interval] = {
    Site.START: (0, 3),
    Site.STOP: (-3, 0),
    Site.DONOR: (0, 2),
    Site.ACCEPTOR: (-2, 0),
}
_USUAL: dict[Site | None, tuple[bytes, ...]] = {
    Site.START: (b"ATG",),
    Site.DONOR: (b"GT", b"GC"),
    Site.ACCEPTOR: (b"AG",),
}
#: What the table says has gone.
_LOST = {
    Site.START: "start codon",
    Site.STOP: "stop codon",
    Site.DONOR: "splice site",
    Site.ACCEPTOR: "splice site",
}
UNALIGNED, FRAMESHIFT, INNER_STOP = "unaligned end or exon", "frameshift", "inner stop"


@dataclass(frozen=True)
class Guide:
    """What is left of an isoform's coding sequence, on the genome's forward strand."""

    #: Stretches without a gap, each with the bases of a codon that lie before its 5' end.
    blocks: tuple[tuple[int, int, int], ...] = ()
    #: The sites that have kept their motifs: each one's `Site`, and its place.
    sites: tuple[tuple[int, int], ...] = ()
    #: Those that have kept both.
    introns: tuple[Interval, ...] = ()
    #: For each indel that shifts the frame, the bases that a `Break` would pass over.
    shifts: tuple[Interval, ...] = ()

    @property
    def span(self) -> Interval:
        return min(self.blocks)[0], max(end for _, end, _ in self.blocks)

    def joined(self, other: "Guide") -> "Guide":
        return Guide(*map(add, astuple(self), astuple(other)))


@dataclass(frozen=True)
class Projection:
    #: With the source's ID, and only those attributes that have moved with its bases. Unless it is
    #: whole, it has exons and no CDS.
    isoform: Transcript
    #: Why the CDS cannot stay as it is.
    faults: tuple[str, ...] = ()
    guide: Guide = Guide()


def projected(
    isoform: Transcript, alignment: Alignment, codes: tuple[GeneticCode, GeneticCode]
) -> Projection:
    """`codes` are those of the source and of the genome."""
    exons = alignment.target.outward(_exons(isoform, alignment))
    bare = Transcript(isoform.id, untranslated=exons, type=isoform.type)
    if not isoform.cds:
        rna = replace(bare, partial5=isoform.partial5, partial3=isoform.partial3)
        return Projection(replace(rna, attributes=_anticodon(isoform, alignment)))
    cds = alignment.source.inward(isoform.cds)
    kinds = _kinds(cds, isoform)
    ends = [
        _site(alignment, kind, at, n % 2 == 0, codes[1])
        for n, (kind, at) in enumerate(zip(kinds, chain(*cds), strict=True))
    ]
    faults = [
        UNALIGNED if kind is None or at is None else _LOST[kind]
        for kind, (at, has_motif) in zip(kinds, ends, strict=True)
        if not has_motif
    ]
    places = [at for at, _ in ends if at is not None]
    new = list(zip(places[::2], places[1::2], strict=False))
    if UNALIGNED not in faults:
        faults += _faults_of_frame(isoform, alignment, cds, new, codes)
    if faults:
        kept = [at if has_motif else None for at, has_motif in ends]
        guide = _guide(alignment, cds, isoform.phase, kinds, kept)
        return Projection(bare, tuple(dict.fromkeys(faults)), guide)
    there = alignment.target.outward(new)
    exceptions = tuple(_moved(each, isoform, there, alignment) for each in isoform.exceptions)
    whole = replace(
        isoform,
        cds=there,
        exceptions=exceptions,
        probability=None,
        exon_probabilities=(),
        attributes={},
    )
    return Projection(with_utrs(whole, exons))


def with_utrs(isoform: Transcript, exons: Sequence[Interval]) -> Transcript:
    """With what these exons have beyond each end of its CDS, if that end lies in one of them."""
    first, last = isoform.cds[0][0], isoform.cds[-1][1]
    left, right = (any(a <= at <= b for a, b in exons) for at in (first, last))
    pieces = (p for p in outside(exons, isoform.cds) if (left if p[0] < first else right))
    return replace(isoform, untranslated=tuple(pieces))


def _anticodon(rna: Transcript, alignment: Alignment) -> Attributes:
    """At its new place, if it has the same bases there. tRNAscan-SE states only those."""
    if not (stated := text_of(rna.attributes, ANTICODON)):
        return {}
    if not (found := next(placed(stated), None)):
        return {ANTICODON: [stated]}
    spans, residue = alignment.source.inward(found[0]), found[1]
    is_inside = spans[0][0] >= 0 and spans[-1][1] <= len(alignment.partner)
    if not is_inside or length_of(spans) != 3 or alignment.matches(spans) != (3, 3):
        return {}
    there = joined(
        (at, at + 1) for span in spans for at in alignment.partner[slice(*span)].tolist()
    )
    place = location(along(alignment.target.outward(there), alignment.target.strand))
    bases = spliced(alignment.target_letters, there, "+").lower().decode()
    return {ANTICODON: [f"(pos:{place}{f',aa:{residue}' * bool(residue)},seq:{bases})"]}


def _kinds(cds: Sequence[Interval], isoform: Transcript) -> list[Site | None]:
    """The site at each end of each piece. A cut end and a frameshift have none."""
    kinds = [None if isoform.partial5 else Site.START]
    for start, end in between(cds):
        kinds += [Site.DONOR, Site.ACCEPTOR] if end - start > LONGEST_BREAK else [None, None]
    return [*kinds, None if isoform.partial3 else Site.STOP]


def _site(
    alignment: Alignment, kind: Site | None, at: int, opens: bool, code: GeneticCode | None = None
) -> tuple[int | None, bool]:
    """Where the end of an exon is in the target, and whether it has its own motif or a usual one.

    A gap right beside it may have been put on either side, so both are asked.
    """
    inward = 1 if opens else -1
    first, last = _MOTIF.get(kind, (0, 0))
    own, nearest = alignment.source_letters[max(at + first, 0) : at + last], None
    for reach in inward * _FRAYED, -inward * LONGEST_BREAK:
        if (place := alignment.border(at, reach)) is not None:
            motif = alignment.target_letters[max(place + first, 0) : place + last]
            if motif == own or motif in _USUAL.get(kind, ()):
                return place, True
            if kind == Site.STOP and code and code.is_stop(motif):
                return place, True
            nearest = place if nearest is None else nearest
    return nearest, False


def _faults_of_frame(
    isoform: Transcript,
    alignment: Alignment,
    old: Sequence[Interval],
    new: Sequence[Interval],
    codes: tuple[GeneticCode, GeneticCode],
) -> list[str]:
    """What the source has already, such as a selenocysteine, is no fault while it stays put."""
    gaps = zip(between(old), between(new), strict=True)
    if any(a >= b for a, b in new) or any(
        d - c <= LONGEST_BREAK < b - a for (a, b), (c, d) in gaps
    ):
        return [UNALIGNED]
    ours, theirs = (
        code.translate(spliced(letters, cds, "+")[isoform.phase :])[:-1]
        for code, letters, cds in zip(
            codes, (alignment.source_letters, alignment.target_letters), (old, new), strict=True
        )
    )
    is_plain = not isoform.exceptions and "*" not in ours
    if (length_of(new) - length_of(old)) % 3 or not (is_plain or _shape(old) == _shape(new)):
        return [FRAMESHIFT]
    if all(ours[at : at + 1] == "*" for at in _stops(theirs)):
        return []
    shifts = any((length_of([a]) - length_of([b])) % 3 for a, b in zip(old, new, strict=True))
    return [FRAMESHIFT if shifts else INNER_STOP]


def _shape(spans: Sequence[Interval]) -> list[int]:
    return [end - start for start, end in spans]


def _stops(residues: str) -> Iterator[int]:
    at = -1
    while (at := residues.find("*", at + 1)) >= 0:
        yield at


def _moved(
    exception: CdsException, old: Transcript, cds: Sequence[Interval], alignment: Alignment
) -> CdsException:
    """To a CDS whose pieces have the same lengths."""
    pairs = list(zip(alignment.source.inward(old.cds), alignment.target.inward(cds), strict=True))

    def there(span: Interval) -> Interval:
        [(start, end)] = alignment.source.inward([span])
        shift = next((new[0] - a for (a, b), new in pairs if start <= b), 0)
        return alignment.target.outward([(start + shift, end + shift)])[0]

    match exception:
        case Frameshift(gap):
            step = 1 if alignment.source.strand == alignment.target.strand else -1
            gaps = dict(zip(between(old.cds), between(cds)[::step], strict=True))
            return replace(exception, gap=gaps.get(gap) or there(gap))
        case Recoded(codon):
            return replace(exception, codon=tuple(sorted(map(there, codon))))
        case Edited():  # The stated protein holds only for the source's bases.
            if alignment.matches([span for span, _ in pairs])[1] < old.coding_bases:
                return replace(exception, protein="")
    return exception


def _exons(isoform: Transcript, alignment: Alignment) -> list[Interval]:
    """As far as they are aligned. A UTR ends at an intron that has lost a splice site."""
    exons, found = alignment.source.inward(isoform.exons), list[Interval]()
    cds = alignment.source.inward(isoform.cds)
    for n, (start, end) in enumerate(exons):
        left, joins_left = _site(alignment, Site.ACCEPTOR if n else None, start, True)
        right, joins_right = _site(alignment, Site.DONOR if exons[n + 1 :] else None, end, False)
        if left is None or right is None:
            [rows] = (alignment.partner[start:end] >= 0).nonzero()
            if len(rows):
                first, last = alignment.partner[start + rows[[0, -1]]].tolist()
                left, right = first if left is None else left, last + 1 if right is None else right
        if cds and not joins_left and n:
            if start > cds[-1][1] - 1:
                break
            found = found if start > cds[0][0] else []
        if left is not None and right is not None and left < right:
            found.append((left, right))
        if cds and not joins_right and exons[n + 1 :]:
            if end >= cds[-1][1]:
                break
            found = found if end > cds[0][0] else []
    return _out_of_gaps(joined(found, LONGEST_BREAK + 1), alignment.target_letters)


def _out_of_gaps(exons: list[Interval], letters: bytes) -> list[Interval]:
    """A frayed end is placed by the aligned bases near it, but no transcript ends in a gap."""
    if exons:
        start, end = exons[0]
        exons[0] = end - len(letters[start:end].lstrip(b"N")), end
        start, end = exons[-1]
        exons[-1] = start, start + len(letters[start:end].rstrip(b"N"))
    return [(start, end) for start, end in exons if start < end]


def _guide(
    alignment: Alignment,
    cds: Sequence[Interval],
    phase: int,
    kinds: Sequence[Site | None],
    places: Sequence[int | None],
) -> Guide:
    blocks, shifts, before, outward = [], [], -phase, alignment.target.outward
    for exon in cds:
        last = None  # Where the last whole codon ends.
        for ours, theirs, length in alignment.blocks(exon):
            [span], own = outward([(theirs, theirs + length)]), (before + ours - exon[0]) % 3
            blocks.append((*span, own))
            if last and theirs - last < _FRAYED and (gap := (theirs - own - last) % 3):
                shifts.append((last, last + gap))
            last = theirs + length - (own + length) % 3
        before += exon[1] - exon[0]
    sites = (
        (int(kind), outward([(at, at)])[0][0])
        for kind, at in zip(kinds, places, strict=True)
        if kind is not None and at is not None
    )
    introns = zip(kinds[1::2], places[1::2], places[2::2], strict=False)
    whole = ((a, b) for kind, a, b in introns if kind and a and b and b - a > LONGEST_BREAK)
    return Guide(tuple(blocks), tuple(sites), outward(whole), outward(shifts))
