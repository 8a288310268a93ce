"""Shows that a local model is at work, in tokens a second. Its first reply can take minutes."""

import asyncio
import time
from concurrent.futures import Future
from typing import TypeVar

from inspect_ai.util import display_counter, display_type

from anchor_evals.engine.engine import Engine
from anchor_evals.engine.turns import in_task

T = TypeVar("T")

SECONDS_BETWEEN_COUNTS = 2.0
SECONDS_BETWEEN_LINES = 20.0
"""For displays that print a new line each time."""


class Pulse:
    """Reports on an engine for as long as any request waits for it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._waiting = 0
        self._reporter: asyncio.Task[None] | None = None

    async def wait_for(self, work: Future[T], engine: Engine) -> T:
        """The result of some of the engine's work."""
        if self._reporter is None and in_task():  # Only a task has a display.
            self._reporter = asyncio.create_task(self._report(engine))
        self._waiting += 1
        try:
            return await asyncio.wrap_future(work)
        finally:
            self._waiting -= 1
            if not self._waiting and self._reporter:
                self._reporter.cancel()
                self._reporter = None

    async def _report(self, engine: Engine) -> None:
        prints_lines = display_type() in ("plain", "log")
        while True:
            start, computed, written = time.monotonic(), engine.tokens_computed, engine.tokens_written
            await asyncio.sleep(SECONDS_BETWEEN_LINES if prints_lines else SECONDS_BETWEEN_COUNTS)
            seconds = time.monotonic() - start
            in_all = (engine.tokens_computed - computed) / seconds
            new = (engine.tokens_written - written) / seconds
            speed = f"{in_all:,.0f} tokens/s, {new:,.0f} of them new"
            if display_type() == "plain":  # It shows no counters.
                print(f"{self._name}: {speed}", flush=True)
            else:
                display_counter(self._name, speed)
