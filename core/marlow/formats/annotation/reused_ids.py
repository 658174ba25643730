"""Telling apart the genes that a file gives one name."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate, pairwise

from marlow.data.annotation import Interval, length_of
from marlow.data.cds_exceptions import TransSpliced
from marlow.data.genetic_code import genetic_code, spliced
from marlow.formats.annotation.gff3_output import SOURCE
from marlow.formats.annotation.stated_cds import StatedCds

#: With nothing else to go by, a gap parts two genes if it holds other genes of its strand, and is
#: longer than this and than so many of the file's longest sure intron.
_FAR_BASES, _FAR_INTRONS = 5_000, 10


def split_transcripts(
    stated: list[StatedCds], genome: Mapping[str, bytes], table: int
) -> list[StatedCds]:
    """Cut each CDS where one protein ends and another of the same name begins."""
    unsure = [cds for cds in stated if cds.seqid not in genome and not cds.start_codon]
    far = set() if all(cds.mrnas for cds in unsure) else _far_gaps(unsure)
    found: list[StatedCds] = []
    for cds in stated:
        if len(cds.mrnas) == 1 or cds.trans:
            found.append(cds)
            continue
        cuts = set(_cuts_between_mrnas(cds))
        if not (cds.mrnas or cds.pseudo or any(each.cause for each in cds.exceptions)):
            cuts.update(_cuts_at_codon_rows(cds))
            if cds.seqid in genome:
                cuts.update(_cuts_at_stops(cds, genome[cds.seqid], cds.table or table))
            elif far:
                cuts.update(n for n, gap in _codon_gaps(cds) if (cds.seqid, gap) in far)
        found += _cut(cds, sorted(cuts)) if cuts else [cds]
    _part_strands(found, genome)
    return found


def _cuts_between_mrnas(cds: StatedCds) -> Iterator[int]:
    """A cut is the number of pieces to its left."""
    for left, right in pairwise(cds.mrnas):
        cut = bisect_left(cds.pieces, (right[0], 0))
        if left[1] <= right[0] and 0 < cut < len(cds.pieces):
            yield cut


def _cuts_at_codon_rows(cds: StatedCds) -> Iterator[int]:
    """Where the rows of a second start codon, or of a second stop codon, begin or end a gene."""
    opening, closing = (cds.start_codon, cds.stop_codon)[:: 1 if cds.strand == "+" else -1]
    if max(length_of(rows) for rows in (opening, closing)) < 6 and not (
        opening and closing and closing[0] < opening[0]
    ):
        return
    starts, ends = _whole_codons(opening), _whole_codons(closing)
    lefts = {place for codon in starts for place in (codon[0], codon[1])}
    rights = {place for codon in ends for place in (codon[0], codon[1])}
    for cut, (left, right) in enumerate(pairwise(cds.pieces), 1):
        if left[1] in rights or right[0] in lefts:
            yield cut


def _whole_codons(rows: list[Interval]) -> list[Interval]:
    """Those that no intron parts."""
    return [(start, end) for start, end in rows if end - start == 3]


def _codon_gaps(cds: StatedCds) -> Iterator[tuple[int, Interval]]:
    """The gaps between pieces that fall between two codons, each after its cut."""
    lengths = [end - start for start, end in cds.pieces]
    total = sum(lengths)
    for cut, before in enumerate(accumulate(lengths[:-1]), 1):
        if ((before if cds.strand == "+" else total - before) - cds.phase) % 3 == 0:
            yield cut, (cds.pieces[cut - 1][1], cds.pieces[cut][0])


def _cuts_at_stops(cds: StatedCds, letters: bytes, table: int) -> Iterator[int]:
    """Where a stop codon, inside a piece's end or just after it, faces a start codon."""
    code = genetic_code(table)
    for cut, (left, right) in _codon_gaps(cds):
        sides = [spliced(letters, [(max(at - 3, 0), at + 3)], cds.strand) for at in (left, right)]
        ending, beginning = sides[:: 1 if cds.strand == "+" else -1]
        starts = beginning[3:] == b"ATG" or (table == 11 and beginning[4:] == b"TG")
        if starts and "*" in code.translate(ending) and not cds.exceptions:
            yield cut


def _far_gaps(stated: list[StatedCds]) -> set[tuple[str, Interval]]:
    ends = defaultdict(list)
    for cds in stated:
        ends[cds.seqid, cds.strand].append(cds.pieces[-1][1])
    for places in ends.values():
        places.sort()
    longest, crowded = 0, []
    for cds in stated:
        places = ends[cds.seqid, cds.strand]
        doubtful = set() if cds.mrnas else {gap for _, gap in _codon_gaps(cds)}
        for (_, start), (end, _) in pairwise(cds.pieces):
            if (start, end) in doubtful and bisect_right(places, start) < bisect_left(places, end):
                crowded.append((cds.seqid, (start, end)))
            else:
                longest = max(longest, end - start)
    far = max(_FAR_BASES, _FAR_INTRONS * longest)
    return {(seqid, gap) for seqid, gap in crowded if gap[1] - gap[0] > far}


def _cut(cds: StatedCds, cuts: list[int]) -> Iterator[StatedCds]:
    borders = [(cds.pieces[cut - 1][1] + cds.pieces[cut][0]) // 2 for cut in cuts]

    def dealt(spans: list[Interval]) -> list[list[Interval]]:
        hands: list[list[Interval]] = [[] for _ in range(len(cuts) + 1)]
        for span in spans:
            hands[bisect_right(borders, (span[0] + span[1]) // 2)].append(span)
        return hands

    exons, mrnas = dealt(cds.exons), dealt(cds.mrnas)
    starts, stops = dealt(cds.start_codon), dealt(cds.stop_codon)
    for n, (first, last) in enumerate(pairwise([0, *cuts, len(cds.pieces)])):
        pieces = cds.pieces[first:last]
        phases = cds.piece_phases[first:last]
        own_id = (cds.piece_ids or {}).get(pieces[0])
        yield replace(
            cds,
            id=own_id or (f"{cds.id}_{n + 1}" if n else cds.id),
            reused_id="" if own_id else cds.id,
            pieces=pieces,
            phase=max(phases[0 if cds.strand == "+" else -1], 0) if phases else 0,
            piece_phases=phases,
            open_left=cds.open_left and n == 0,
            open_right=cds.open_right and n == len(cuts),
            start_codon=starts[n],
            stop_codon=stops[n],
            exons=exons[n],
            mrnas=mrnas[n],
            probability=None,
        )


def _part_strands(stated: list[StatedCds], genome: Mapping[str, bytes]) -> None:
    """One name on both strands is a trans-spliced gene, unless each strand has its own start."""
    namesakes = defaultdict(list)
    for cds in stated:
        if cds.has_namesake:
            namesakes[cds.seqid, cds.reused_id or cds.id].append(cds)
    for (seqid, name), parts in namesakes.items():
        letters = genome.get(seqid, b"")
        apart = all(
            cds.start_codon or spliced(letters, cds.pieces, cds.strand)[:3] == b"ATG"
            for cds in parts
        )
        for n, cds in enumerate(parts):
            cds.trans = None if apart else TransSpliced()
            if apart and len(parts) > 1:
                cds.id, cds.reused_id = f"{name}_{n + 1}" if n else name, name


def split_genes(stated: list[StatedCds]) -> set[str]:
    """Rename namesakes that neither overlap nor lie in one gene row. Returns their old names."""
    namesakes = defaultdict(list)
    for cds in stated:
        if cds.gene and not cds.trans and cds.source != SOURCE:
            namesakes[cds.seqid, cds.gene].append(cds)
    loci: Counter[tuple[str, str]] = Counter()
    for key, isoforms in namesakes.items():
        if len(isoforms) == 1 or _in_one_gene_row(isoforms):
            continue
        reach, strand = 0, ""
        for cds in sorted(isoforms, key=lambda cds: (cds.strand, _extent(cds))):
            start, end = _extent(cds)
            if cds.strand != strand or start >= reach:
                loci[key] += 1
                reach, strand = end, cds.strand
            reach = max(reach, end)
            if loci[key] > 1:
                cds.gene = f"{cds.gene}_{loci[key]}"
    return {name for (_, name), count in loci.items() if count > 1}


def _in_one_gene_row(isoforms: list[StatedCds]) -> bool:
    first = isoforms[0]
    start, end = first.gene_spans[0] if first.gene_spans else (0, 0)
    return all(
        cds.strand == first.strand
        and start <= cds.pieces[0][0] < end
        and cds.gene_spans == first.gene_spans
        for cds in isoforms
    )


def _extent(cds: StatedCds) -> Interval:
    left, right = cds.pieces[0][0], cds.pieces[-1][1]
    around = [span for span in cds.gene_spans + cds.mrnas if span[0] < right and left < span[1]]
    spans = [(left, right), *cds.exons, *around]
    return min(start for start, _ in spans), max(end for _, end in spans)
