"""Results as the values of JSON, and back."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path, PurePath
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic_core import to_jsonable_python

from marlow.data import cds_exceptions
from marlow.data.cds_exceptions import CdsException

_PLAIN, _COLLECTIONS = (str, int), (list, tuple, set, frozenset)


def plain_values(value: Any, *, finite: bool = False) -> Any:
    """Lists, dictionaries, text and numbers. With `finite`, NaN and infinity become None.

    pydantic alone would refuse a file name that is not UTF-8.
    """
    if value is None or isinstance(value, _PLAIN):
        return value
    if isinstance(value, _COLLECTIONS):
        return [x if type(x) is int else plain_values(x, finite=finite) for x in value]
    if isinstance(value, float):
        return None if finite and not math.isfinite(value) else value
    if isinstance(value, PurePath):
        return str(value)
    if is_dataclass(value):
        # A transcript's exceptions are of several classes, some with the same fields.
        tag = {"class": type(value).__name__} if isinstance(value, CdsException) else {}
        value = tag | {each.name: getattr(value, each.name) for each in fields(value) if each.init}
    if isinstance(value, Mapping):
        return {plain_values(k): plain_values(v, finite=finite) for k, v in value.items()}
    # Evaluators may hand over NumPy's numbers and arrays.
    simpler = value.tolist() if hasattr(value, "tolist") else to_jsonable_python(value)
    return plain_values(simpler, finite=finite)


def restored(kind: Any, value: Any) -> Any:
    """Undo `plain_values`. Unlike pydantic, this leaves a count among floats whole."""
    if not isinstance(value, dict | list):
        return Path(value) if isinstance(value, str) and _is_path(kind) else value
    origin, parts = _origin_and_parts(kind)
    if "class" in value and kind == CdsException:
        value = dict(value)
        return restored(getattr(cds_exceptions, value.pop("class")), value)
    if origin in (Union, UnionType):
        return restored(next(part for part in parts if part is not NoneType), value)
    if hints := _fields_of(kind):
        given = value if isinstance(value, dict) else dict(zip(hints, value, strict=True))
        return kind(**{name: restored(hints[name], each) for name, each in given.items()})
    if isinstance(value, dict):
        keys, values = parts if len(parts) == 2 else (Any, Any)
        return {int(k) if keys is int else k: restored(values, each) for k, each in value.items()}
    if origin is tuple and parts and parts[-1] is not ...:
        return tuple(map(restored, parts, value))
    items = [restored(parts[0] if parts else Any, each) for each in value]
    return origin(items) if origin in (tuple, set, frozenset) else items


@cache
def _origin_and_parts(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(kind) or kind, get_args(kind)


@cache
def _is_path(kind: Any) -> bool:
    return Path in (kind, *get_args(kind))


@cache
def _fields_of(kind: Any) -> dict[str, Any]:
    is_record = is_dataclass(kind) or hasattr(kind, "_fields")
    return get_type_hints(kind) if is_record else {}
