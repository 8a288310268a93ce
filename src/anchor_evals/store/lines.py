"""Rows as the lines of an index file."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

StoredRow = Mapping[str, Any]
SampleKey = tuple[str, int]
"""A problem's id and the epoch."""


def sample_key(row: StoredRow) -> SampleKey:
    """The sample that a row belongs to."""
    return str(row["id"]), int(row.get("epoch", 1))


def as_lines(rows: Sequence[StoredRow]) -> list[bytes]:
    """One line of ASCII JSON for each row."""
    return [json.dumps(row, separators=(",", ":"), default=_plain).encode() + b"\n" for row in rows]


def lines_digest(lines: Sequence[bytes]) -> str:
    """The checksum of one sample's lines."""
    return hashlib.sha256(b"".join(lines)).hexdigest()[:16]


def same_rows(stored: Sequence[StoredRow], rows: Sequence[StoredRow]) -> bool:
    """Whether they agree in every column that both have. Releases add columns and reorder them."""
    return len(stored) == len(rows) and all(
        _comparable(old[name]) == _comparable(new[name])
        for old, new in zip(stored, rows, strict=True)
        for name in old.keys() & new.keys()
    )


def _comparable(value: Any) -> str:
    # Through JSON, so that a tuple equals the list that it is stored as, and NaN equals NaN.
    return json.dumps(value, sort_keys=True, default=_plain)


def _plain(value: np.generic) -> Any:
    return value.tolist()
