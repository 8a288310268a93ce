"""The `anchor_evals` entry of a format 1 log's metadata, read into today's shape."""

from collections.abc import Mapping
from typing import Any


def upgraded_run(recorded: Mapping[str, Any]) -> dict[str, Any]:
    """Give the fields of a `RunInfo`. Calls have been recorded for as long as `replies` has been."""
    return {**recorded, "has_receipts": "replies" in recorded}
