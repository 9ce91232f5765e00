"""Records as named arrays, and back, so that they can be stored without pickle.

A record is an array, or a dataclass whose fields are arrays, numbers, text, None or other records.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from tfgeval.arrays import Arrays

_WHOLE = "value"


def as_arrays(record: Any, name: str = _WHOLE) -> Arrays:
    if record is None:
        return {}
    if not is_dataclass(record):
        array = np.asarray(record)
        if array.dtype == object:
            raise TypeError(f"{name} is a {type(record).__name__}, not an array of numbers or text")
        return {name: array}
    arrays: Arrays = {}
    for field in fields(record):
        arrays |= as_arrays(getattr(record, field.name), f"{name}.{field.name}")
    return arrays


def from_arrays(kind: Any, arrays: Arrays, name: str = _WHOLE) -> Any:
    """The record of type `kind` that `as_arrays` took apart."""
    if name in arrays:
        return kind(arrays[name].item()) if kind in (bool, int, float, str) else arrays[name]
    if not any(key.startswith(f"{name}.") for key in arrays):
        return None
    parts = _field_types(kind).items()
    return kind(**{field: from_arrays(inner, arrays, f"{name}.{field}") for field, inner in parts})


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: _without_none(hints[field.name]) for field in fields(kind)}


def _without_none(hint: Any) -> Any:
    if get_origin(hint) not in (Union, UnionType):
        return hint
    return next(choice for choice in get_args(hint) if choice is not NoneType)
