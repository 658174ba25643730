"""Results as the values of JSON."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any

from pydantic_core import to_jsonable_python


def plain_values(value: Any, *, finite: bool = False) -> Any:
    """Lists, dictionaries, text and numbers. With `finite`, NaN and infinity become None.

    pydantic alone would refuse a file name that is not UTF-8.
    """
    if isinstance(value, str | PurePath):
        return value if isinstance(value, str) else str(value)
    if isinstance(value, float):
        return None if finite and not math.isfinite(value) else value
    if value is None or isinstance(value, int):
        return value
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, Mapping):
        return {plain_values(k): plain_values(v, finite=finite) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [plain_values(each, finite=finite) for each in value]
    # Evaluators may hand over NumPy's numbers and arrays.
    simpler = value.tolist() if hasattr(value, "tolist") else to_jsonable_python(value)
    return plain_values(simpler, finite=finite)
