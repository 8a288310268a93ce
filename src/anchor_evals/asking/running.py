"""What a sample knows of the task that runs it, and work that the tasks of one run share.

Inspect's cache cannot share that work: it does not merge calls in flight, and it outlives the run.
"""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol, TypeVar, cast

import anyio
from inspect_ai.hooks import EvalSetEnd, Hooks, RunEnd, SampleEnd, SampleStart, TaskEnd, TaskStart, hooks
from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig

T = TypeVar("T")


class Once:
    """Results by key. Callers of a key wait for its first maker, and take over if that one fails."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, anyio.Lock] = {}

    async def get(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        """The result for `key`, made now if it is the first to ask."""
        if key not in self._results:
            async with self._locks.setdefault(key, anyio.Lock()):
                if key not in self._results:
                    self._results[key] = await make()
                    del self._locks[key]
        return cast(T, self._results[key])

    def forget_locks(self) -> None:
        """A lock belongs to one event loop, and each retry of an eval set has its own."""
        self._locks.clear()


class Watcher(Protocol):
    """Work that lasts as long as a task, such as filling an activation store."""

    def forget(self, sample_uuid: str) -> None:
        """A sample has ended."""

    def finish(self, log: EvalLog) -> None:
        """The task has ended. This runs on a thread."""


@dataclass
class RunningTask:
    """A task that is under way."""

    header: EvalLog
    shared: Once
    """Shared within one run or eval set, and only where model and settings are the same."""
    watchers: dict[str, Watcher] = field(default_factory=dict)


_by_settings: dict[Hashable, Once] = {}
_by_task: dict[str, RunningTask] = {}
running_tasks: dict[str, RunningTask] = {}
"""By the uuid of each sample that is being solved or scored."""


def generate_config(header: EvalLog) -> GenerateConfig:
    """The model's generation settings, with the task's and the run's over them."""
    return header.eval.model_generate_config.merge(header.plan.config)


@cache
def follow_runs() -> None:
    """Register the hook only now: Inspect announces hooks to everyone who has the plugin installed."""

    @hooks(name="running_tasks", description="Tells each sample of its task, for seeds and shared chains.")
    class RunningTasks(Hooks):
        async def on_task_start(self, data: TaskStart) -> None:
            of_the_model = {"model", "model_base_url", "model_args", "model_generate_config", "model_roles"}
            settings = (
                data.eval_set_id or data.run_id,
                data.spec.model_dump_json(include=of_the_model),
                data.plan.config.model_dump_json(),
            )
            header = EvalLog(eval=data.spec, plan=data.plan)
            _by_task[data.eval_id] = RunningTask(header, _by_settings.setdefault(settings, Once()))

        async def on_sample_start(self, data: SampleStart) -> None:
            if data.eval_id in _by_task:
                running_tasks[data.sample_id] = _by_task[data.eval_id]

        async def on_sample_end(self, data: SampleEnd) -> None:
            if task := running_tasks.pop(data.sample_id, None):
                for watcher in task.watchers.values():
                    watcher.forget(data.sample_id)

        async def on_task_end(self, data: TaskEnd) -> None:
            if task := _by_task.pop(data.eval_id, None):
                for watcher in task.watchers.values():
                    with anyio.CancelScope(shield=True):
                        await anyio.to_thread.run_sync(watcher.finish, data.log)

        async def on_run_end(self, data: RunEnd) -> None:
            running_tasks.clear()
            for once in _by_settings.values():
                once.forget_locks()
            if data.eval_set_id is None:
                _by_settings.clear()

        async def on_eval_set_end(self, data: EvalSetEnd) -> None:
            _by_settings.clear()
