"""Drawings as compact text, which `templates/drawer.js` unpacks."""

import base64
import json
import zlib
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from marlow.data.annotation import Interval
from marlow.formats.json_values import plain_values
from marlow.report.lanes import Lane
from marlow.report.locus_drawing import LocusDrawing, Shape

#: A profile is kept as steps below its top, so many to a halving. That is within 4%.
_STEPS = 10


def packed(values: object) -> str:
    """Deflated JSON in Base64, which has no character that means anything to HTML."""
    # A step's genes may have NumPy's numbers for coordinates.
    text = json.dumps(
        values,
        separators=(",", ":"),
        check_circular=False,
        ensure_ascii=False,
        default=plain_values,
    )
    return base64.b64encode(zlib.compress(text.encode(errors="replace"), 5)).decode()


def drawing_values(drawing: LocusDrawing) -> dict[str, Any]:
    """In columns, as like values side by side compress best."""
    corners = np.array([drawing.start, *(end for end, _ in drawing.bins)])
    pieces = [_pieces(shape) for shape in drawing.shapes]
    about = ("gene", "label", "biotype", "strand", "row")
    return {
        "title": drawing.title,
        "seqid": drawing.seqid,
        "corners": _steps(corners),
        "bins": [count for _, count in drawing.bins],
        "shapes": [[getattr(shape, name) for shape in drawing.shapes] for name in about],
        "pieces": _chains([[piece[:2] for piece in own] for own in pieces], corners),
        "chances": [[piece[2] for piece in own] for own in pieces],
        "lanes": [_lane(each, corners) for each in drawing.lanes],
    }


def _steps(numbers: NDArray[np.intp]) -> list[int]:
    return [*numbers[:1].tolist(), *(numbers[1:] - numbers[:-1]).tolist()]


def _chains(chains: Sequence[Sequence[Interval]], corners: NDArray[np.intp]) -> list[list[int]]:
    """How many spans each has; then each end as its nearest corner, and its distance from that.

    Most isoforms, junctions and proteins end where exons do, which then costs next to nothing.
    """
    if not chains:
        return [[], [], []]
    ends = np.fromiter(chain.from_iterable(chain.from_iterable(chains)), np.intp)
    nearest = np.searchsorted((corners[1:] + corners[:-1]) // 2, ends)
    return [[*map(len, chains)], _steps(nearest), (ends - corners[nearest]).tolist()]


def _pieces(shape: Shape) -> list[tuple[int, int, int]]:
    """With their probabilities in percent. An untranslated piece has -1."""
    coding = [(start, end, round(100 * chance)) for start, end, chance in shape.coding]
    return sorted(coding + [(start, end, -1) for start, end in shape.untranslated])


def _lane(lane: Lane, corners: NDArray[np.intp]) -> dict[str, Any]:
    profile = np.array(lane.profile)
    levels, some = np.zeros(len(profile), int), profile > 0
    levels[some] = 1 + np.maximum(np.rint(_STEPS * np.log2(lane.top / profile[some])), 0)
    junctions = sorted(lane.junctions, key=lambda each: (each.predicted, each.start))
    matches = sorted(lane.matches, key=lambda each: each.pieces[0])
    return {
        "name": lane.name,
        "unit": lane.unit,
        "top": lane.top,
        "levels": levels.tolist(),
        "junctions": _chains([[(each.start, each.end)] for each in junctions], corners),
        "counts": [each.count for each in junctions],
        "predicted": [int(each.predicted) for each in junctions],
        "matches": _chains([each.pieces for each in matches], corners),
        "names": [each.name for each in matches],
    }
