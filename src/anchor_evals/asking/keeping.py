"""Writing to a sample's store while its branches run side by side.

When a span closes, Inspect logs every change to the store since it opened, whichever branch made it. With n
branches open at once, each reply would be logged about n / 2 times. So writes wait until all have closed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from inspect_ai.util import store

_waiting: ContextVar[dict[str, Any] | None] = ContextVar("waiting_entries", default=None)


def keep(key: str, value: Any) -> None:
    """Put an entry in the sample's store: at once, or when the `writes_held_back` around it ends."""
    waiting = _waiting.get()
    if waiting is None:
        store().set(key, value)
    else:
        waiting[key] = value


@contextmanager
def writes_held_back() -> Iterator[None]:
    """Store what is kept in this block when it ends, even by an error or a cancellation."""
    waiting: dict[str, Any] = {}
    token = _waiting.set(waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
        for key, value in waiting.items():
            keep(key, value)
