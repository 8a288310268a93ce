"""Making each chain and edit once, however many branches or tasks of one run ask for it.

Inspect's cache cannot do this: it does not merge calls in flight, and it outlives the run.
"""

from collections.abc import Awaitable, Callable, Hashable
from functools import cache
from typing import Any, TypeVar, cast

import anyio
from inspect_ai.hooks import EvalSetEnd, Hooks, RunEnd, SampleEnd, SampleStart, TaskStart, hooks

T = TypeVar("T")


class Once:
    """Results by key. Callers of a key wait for its first maker, and take over if that one fails."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, anyio.Lock] = {}

    async def get(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        if key not in self._results:
            async with self._locks.setdefault(key, anyio.Lock()):
                if key not in self._results:
                    self._results[key] = await make()
                    del self._locks[key]
        return cast(T, self._results[key])

    def forget_locks(self) -> None:
        """A lock belongs to one event loop, and each retry of an eval set has its own."""
        self._locks.clear()


# Tasks share only within one run or eval set, and only where model and settings are the same.
_by_settings: dict[Hashable, Once] = {}
_by_task: dict[str, Once] = {}
_by_sample: dict[str, Once] = {}


def shared_in_run(sample_uuid: str) -> Once:
    return _by_sample.get(sample_uuid) or Once()


@cache
def follow_runs() -> None:
    """Register the hook only now: Inspect announces hooks to everyone who has the plugin installed."""

    @hooks(
        name="shared_chains", description="Lets the single-condition tasks of one run see the same chains."
    )
    class SharedChains(Hooks):
        async def on_task_start(self, data: TaskStart) -> None:
            spec = data.spec
            settings = (
                data.eval_set_id or data.run_id,
                spec.model_dump_json(
                    include={"model", "model_base_url", "model_args", "model_generate_config", "model_roles"}
                ),
                data.plan.config.model_dump_json(),
            )
            _by_task[data.eval_id] = _by_settings.setdefault(settings, Once())

        async def on_sample_start(self, data: SampleStart) -> None:
            if data.eval_id in _by_task:
                _by_sample[data.sample_id] = _by_task[data.eval_id]

        async def on_sample_end(self, data: SampleEnd) -> None:
            _by_sample.pop(data.sample_id, None)

        async def on_run_end(self, data: RunEnd) -> None:
            _by_task.clear()
            _by_sample.clear()
            for once in _by_settings.values():
                once.forget_locks()
            if data.eval_set_id is None:
                _by_settings.clear()

        async def on_eval_set_end(self, data: EvalSetEnd) -> None:
            _by_settings.clear()
