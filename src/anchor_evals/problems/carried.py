"""The columns of a source that we do not read, as values that a log and a row can hold."""

import json
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

from pydantic_core import to_jsonable_python

from anchor_evals.problems.problem import Scalar
from anchor_evals.problems.table import TypedValue, Unreadable

REPLY_COLUMNS_KEY = "anchor_evals:reply_columns"
"""In an imported sample's store: by branch, the carried columns on which its replies differ."""


def carry(cells: Mapping[str, Any]) -> dict[str, Scalar]:
    """Scalars as they are and other values as JSON text, less the empty cells.

    No cell is refused: a column that we do not read must not stop a run.
    """
    carried: dict[str, Scalar] = {}
    for name, cell in cells.items():
        try:
            value = _plain(cell)
        except (RecursionError, ValueError):  # It holds itself, or is nested too deeply.
            continue
        if isinstance(value, list | dict):
            value = json.dumps(value, ensure_ascii=False) if value else None
        if value is not None and str(value).strip():
            carried[storable(str(name))] = value
    return carried


def storable(text: str) -> str:
    """`text` with any half character, which UTF-8 cannot hold, written as its escape."""
    return text.encode(errors="backslashreplace").decode()


def _plain(value: Any) -> Any:
    """`value` in the types of JSON."""
    if isinstance(value, TypedValue):
        return _plain(value.meaning())
    if isinstance(value, Unreadable):
        return value.shown
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, int) and abs(value) >= 2**63:  # Too large for a data frame's column.
        return str(value)
    if isinstance(value, Mapping):
        return {storable(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return to_jsonable_python(value, fallback=_from_other_library)


def _from_other_library(value: Any) -> Any:
    return _plain(value.tolist() if hasattr(value, "tolist") else str(value))
