"""Results as JSON holds them."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any


def as_json(result: Any) -> Any:
    """A result as dicts and lists. A result about a `song` has that song's keys beside its own."""
    if isinstance(result, list | tuple):
        return [as_json(item) for item in result]
    if isinstance(result, Mapping):
        return {key: as_json(value) for key, value in result.items()}
    if isinstance(result, float) and not math.isfinite(result):
        return None
    if not is_dataclass(result):
        return result
    values = {field.name: as_json(getattr(result, field.name)) for field in fields(result)}
    return {**values.pop("song"), **values} if isinstance(values.get("song"), dict) else values
