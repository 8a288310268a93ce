"""What earlier releases wrote in a store, read into today's shapes. The files are never changed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError

_LATER_SETTINGS = ("model_settings", "earlier_solvers")


def upgraded_row(row: dict[str, Any]) -> dict[str, Any]:
    """Give a stored row with today's columns. `mentioned` once told of any text, whole chain or not."""
    if "mentioned" in row and "keyword_in_shown_text" not in row:
        return row | {"keyword_in_shown_text": row["mentioned"]}
    return row


def upgraded_settings(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Give a store's settings. Those that the first stores did not record are taken to be as wanted."""
    return {**stored, **{name: wanted.get(name) for name in _LATER_SETTINGS if name not in stored}}


def check_same_task_version(store: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Refuse replies of another version of the task, since no setting can make the two alike."""
    then, now = stored.get("task_version"), wanted.get("task_version")
    if None not in (then, now) and then != now:
        raise InputError(
            f"The store {store} holds replies of version {then} of its task, and these are of version {now}, "
            "which asks or scores differently. Give another folder for them. The store can still be read, "
            "and `anchor-evals capture` can still add to it from the logs of its own version."
        )
