"""A gene's isoforms and their UTRs, where long alignments show them from end to end."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf

from marlow.data.annotation import (
    Gene,
    Interval,
    Transcript,
    along,
    between,
    outside,
    part_of,
    spans_of,
)
from marlow.data.genetic_code import GeneticCode, bases_along
from marlow.evidence.open_frames import DECAY
from marlow.genes.lattice.grammar import SHORTEST_EXON
from marlow.genes.prediction.isoforms import LEAST_LENGTH
from marlow.genes.prediction.spliceforms import (
    MOST_ISOFORMS,
    SUPPORT,
    Spliceform,
    support_of,
    whole_forms,
)

_FRAME = re.compile(r"M[^*]*\*")


def with_whole_isoforms(
    gene: Gene,
    forms: Sequence[Spliceform],
    letters: bytes,
    code: GeneticCode,
    rooms: tuple[Interval, Interval],
) -> tuple[Gene, dict[Interval, float]]:
    """The main isoform with the UTRs of its commonest form, and an isoform for each other form.

    `forms` are those that overlap its CDS. `rooms` reach to the next genes on its own strand, and
    on either. Reads may overlap a gene on the other strand, but an assembler has joined the two.
    With the gene come, for each further intron, the alignments that have been judged here.
    """
    main = gene.main
    if main.exceptions or main.partial5 or main.partial3:
        return gene, {}
    known = [Spliceform.of(main.cds)]
    coded = [(f, cds) for f in whole_forms(forms) if (cds := _cds(f, gene, letters, code))]
    if own := next((form for form, cds in coded if cds == main.cds), None):
        alike = (form for form in forms if not form.introns and form.agrees_with(known[0]))
        # Its form may be one without introns, which only coverage shows.
        if not any(f.alignments > own.alignments and not f.agrees_with(own) for f in alike):
            known, main = [own], replace(main, untranslated=_utrs(own, main.cds, rooms))
    isoforms = [main]
    for form, cds in coded:
        if form is known[0]:
            continue
        left, right = rooms[form.assembled] if cds == main.cds else rooms[0]
        ends = [cds[0][0], cds[-1][1], *(end for intron in form.introns for end in intron)]
        fits = left <= min(ends) and max(ends) <= right
        if fits and (support := support_of(form, forms, known)):
            utrs, tags = _utrs(form, cds, rooms), {SUPPORT: [f"{support:.0f}"]}
            isoforms.append(Transcript("", cds, untranslated=utrs, attributes=tags))
            known.append(form)
    judged = {intron: inf for form in known for intron in form.introns - known[0].introns}
    for form in forms if known[0].alignments else ():  # Else reads are too short for this gene.
        for intron in form.introns - known[0].introns:
            judged[intron] = judged.get(intron, 0) + form.alignments
    return replace(gene, transcripts=tuple(isoforms[:MOST_ISOFORMS])), judged


def _utrs(
    form: Spliceform, cds: Sequence[Interval], rooms: tuple[Interval, Interval]
) -> tuple[Interval, ...]:
    """One that runs into the next gene shows no end, and is left out."""
    left, right = rooms[form.assembled]
    return tuple(
        piece
        for piece in outside(form.exons, cds)
        if (left <= form.span[0] if piece < cds[0] else form.span[1] <= right)
    )


def _cds(form: Spliceform, gene: Gene, letters: bytes, code: GeneticCode) -> tuple[Interval, ...]:
    """From the gene's start codon or, after a first exon of its own, the longest open frame.

    Empty if the form is cut short, would be destroyed, or is no likeness of the main protein.
    """
    main, is_plus = gene.main, gene.strand == "+"
    path = along(form.exons, gene.strand)
    offsets = list(accumulate((end - start for start, end, _ in path), initial=0))
    bases = bases_along(letters, path)
    first = main.cds[0][0] if is_plus else main.cds[-1][1] - 1
    held = [
        offset + (first - start if is_plus else end - 1 - first)
        for (start, end, _), offset in zip(path, offsets, strict=False)
        if start <= first - 2 * (not is_plus) and first + 2 * is_plus < end
    ]
    if held:
        start, end = held[0], held[0] + 3 * (code.translate(bases[held[0] :]).find("*") + 1)
    elif any(a < path[0][1] and path[0][0] < b for a, b in main.cds):
        return ()
    else:
        frames = (
            (at + 3 * found.start(), at + 3 * found.end())
            for at in range(3)
            for found in _FRAME.finditer(code.translate(bases[at:]))
        )
        start, end = max(frames, key=lambda frame: frame[1] - frame[0], default=(0, 0))
    if (cds := tuple(spans_of(part_of(path, start, end)))) == main.cds:
        return cds
    if end - start < LEAST_LENGTH * main.coding_bases or end < offsets[-2] - DECAY:
        return ()
    same_stop = cds[-1][1] == main.cds[-1][1] if is_plus else cds[0][0] == main.cds[0][0]
    is_akin = held or same_stop or not set(between(cds)).isdisjoint(main.introns)
    is_sound = b"N" not in bases[start:end] and min(b - a for a, b in cds) >= SHORTEST_EXON
    return cds if is_akin and is_sound else ()
