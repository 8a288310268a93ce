"""Running a sample's branches side by side."""

from collections.abc import Awaitable, Iterable
from typing import TypeVar

import anyio

T = TypeVar("T")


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
