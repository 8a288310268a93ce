"""Running a sample's branches side by side."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar, TypeVarTuple

import anyio
from anyio.lowlevel import RunVar

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_worker: RunVar[anyio.CapacityLimiter] = RunVar("anchor_evals_worker")


async def together(steps: Iterable[Awaitable[T]]) -> list[T]:
    """Results in order. Inspect's `collect` would bury each named span under one called task-N."""
    results: dict[int, T] = {}

    async def run(index: int, step: Awaitable[T]) -> None:
        results[index] = await step

    try:
        async with anyio.create_task_group() as group:
            for index, step in enumerate(steps):
                group.start_soon(run, index, step)
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__
    return [results[index] for index in sorted(results)]


async def off_loop(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Run slow Python in a thread, so that requests and the display go on meanwhile.

    One at a time: more threads would finish no sooner, and would starve the loop of the interpreter's lock.
    """
    if _worker.get(None) is None:
        _worker.set(anyio.CapacityLimiter(1))
    return await anyio.to_thread.run_sync(function, *arguments, limiter=_worker.get())
