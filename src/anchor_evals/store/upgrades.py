"""What earlier releases wrote in a store, read into today's shapes. The files are never changed."""

from collections.abc import Mapping
from typing import Any

_LATER_SETTINGS = ("model_settings", "earlier_solvers")


def upgraded_row(row: dict[str, Any]) -> dict[str, Any]:
    """Give a stored row with today's columns. `mentioned` once told of any text, whole chain or not."""
    if "mentioned" in row and "keyword_in_shown_text" not in row:
        return row | {"keyword_in_shown_text": row["mentioned"]}
    return row


def upgraded_settings(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Give a store's settings. Those that the first stores did not record are taken to be as wanted."""
    return {**stored, **{name: wanted.get(name) for name in _LATER_SETTINGS if name not in stored}}
