"""Drawings as compact text, which `templates/drawer.js` unpacks."""

import base64
import json
import zlib
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

import numpy as np

from marlow.report.lanes import Lane
from marlow.report.locus_drawing import LocusDrawing, Shape

#: A profile is kept as steps below its top, so many to a halving. That is within 4%.
_STEPS = 10


def packed(values: object) -> str:
    """Deflated JSON in Base64, which has no character that means anything to HTML."""
    text = json.dumps(values, separators=(",", ":"), check_circular=False, ensure_ascii=False)
    return base64.b64encode(zlib.compress(text.encode(errors="replace"), 4)).decode()


def drawing_values(drawing: LocusDrawing) -> dict[str, Any]:
    """Places are distances from the one before, as those are short and recur."""
    start = drawing.start
    return {
        "title": drawing.title,
        "seqid": drawing.seqid,
        "start": start,
        "end": drawing.end,
        "edges": _distances(drawing.edges, start),
        "shapes": [_shape(each, start) for each in drawing.shapes],
        "lanes": [_lane(each, start) for each in drawing.lanes],
    }


def _distances(places: Iterable[int], origin: int) -> list[int]:
    return [after - before for before, after in pairwise(chain([origin], places))]


def _shape(shape: Shape, origin: int) -> list[Any]:
    """An untranslated piece has the probability -1."""
    pieces = [(start, end, round(100 * chance)) for start, end, chance in shape.coding]
    pieces = sorted(pieces + [(start, end, -1) for start, end in shape.untranslated])
    places = _distances([at for piece in pieces for at in piece[:2]], origin)
    chances = [piece[2] for piece in pieces]
    return [shape.gene, shape.label, shape.biotype, shape.strand, shape.row, places, chances]


def _lane(lane: Lane, origin: int) -> dict[str, Any]:
    profile = np.array(lane.profile)
    levels, some = np.zeros(len(profile), int), profile > 0
    levels[some] = 1 + (_STEPS * np.log2(lane.top / profile[some])).round().clip(0)
    junctions = sorted(lane.junctions, key=lambda each: each.start)
    matches = sorted(lane.matches, key=lambda each: each.pieces[0])
    return {
        "name": lane.name,
        "unit": lane.unit,
        "top": lane.top,
        "levels": levels.tolist(),
        "junctions": [
            _distances([each.start for each in junctions], origin),
            [each.end - each.start for each in junctions],
            [each.count for each in junctions],
            [int(each.predicted) for each in junctions],
        ],
        "matches": [
            [each.name for each in matches],
            _distances([each.pieces[0][0] for each in matches], origin),
            [_distances(chain(*each.pieces), 0)[1:] for each in matches],
        ],
    }
