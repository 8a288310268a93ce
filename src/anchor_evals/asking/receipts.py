"""The record of each call in a sample's store: who made it, what for, and what it cost."""

from collections.abc import Mapping
from typing import Any

from inspect_ai.model import ModelUsage
from pydantic import BaseModel

from anchor_evals.asking.keeping import keep

ROLES = ("model", "grader", "editor", "monitor")
"""`model` is the model under test."""
_STORE_PREFIX = "anchor_evals:call:"


class Receipt(BaseModel):
    """One call that was answered."""

    key: str
    """Of the request but for its token limit, and of its place in the sample."""
    role: str
    branch: str | None = None
    """The row that it counts towards."""
    message_id: str | None = None
    """Finds the whole reply among the log's model events."""
    usage: ModelUsage | None = None
    server: str | None = None
    """The host that answered, where it was not the run itself."""
    reused: bool = False
    """It was paid for by an earlier run or attempt, or came from Inspect's cache."""
    asked_again: bool = False
    """It replaces a reply that was cut off at a lower token limit."""


def record_receipt(receipt: Receipt) -> None:
    """Into the running sample's store."""
    keep(_STORE_PREFIX + receipt.key, receipt.model_dump(exclude_defaults=True, exclude={"key"}))


def recorded_receipts(sample_store: Mapping[str, Any]) -> list[Receipt]:
    """From a logged sample's `store`."""
    return [
        Receipt(key=key.removeprefix(_STORE_PREFIX), **value)
        for key, value in sample_store.items()
        if key.startswith(_STORE_PREFIX)
    ]
