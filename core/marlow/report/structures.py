"""Laying out a consensus structure for the report's drawing."""

from typing import NamedTuple

_PAIRS = {"AU", "UA", "GC", "CG", "GU", "UG"}
_MARGIN = 12


class Base(NamedTuple):
    x: float
    y: float
    letter: str
    #: `loop`, `pair`, `covarying` or `broken`.
    kind: str


class Drawing(NamedTuple):
    view_box: str
    bases: list[Base]
    pairs: list[tuple[Base, Base]]


def lay_out(rows: tuple[str, ...], structure: str) -> Drawing:
    """The reference's letters at ViennaRNA's coordinates, marked by what all rows say of a pair."""
    import RNA

    points = RNA.naview_xy_coordinates(structure)[: len(structure)]
    partners = [number - 1 for number in RNA.ptable(structure)][1:]
    bases = []
    for column, (point, partner) in enumerate(zip(points, partners, strict=True)):
        seen = {row[column] + row[partner] for row in rows}
        kind = "broken" if seen - _PAIRS else "covarying" if len(seen) > 1 else "pair"
        place = round(point.X, 1), round(-point.Y, 1)
        bases.append(Base(*place, rows[0][column], "loop" if partner < 0 else kind))
    xs, ys = [base.x for base in bases], [base.y for base in bases]
    corner = min(xs) - _MARGIN, min(ys) - _MARGIN
    size = max(xs) + _MARGIN - corner[0], max(ys) + _MARGIN - corner[1]
    pairs = [(bases[left], bases[right]) for left, right in enumerate(partners) if left < right]
    return Drawing(" ".join(f"{value:.0f}" for value in (*corner, *size)), bases, pairs)
