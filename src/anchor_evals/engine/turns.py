"""Which local models a run has in use. Those under test take turns, and each is let go when its task ends.

Inspect keeps every provider for the life of the process, and starts the tasks of `--model A,B` together.
Left alone, a sweep would hold all its checkpoints at once, and be no faster for it.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache

import anyio
from inspect_ai.hooks import Hooks, RunEnd, TaskEnd, TaskStart, hooks
from inspect_ai.log import EvalSpec

Release = Callable[[], None]


@dataclass
class _Task:
    spec: EvalSpec
    ended: anyio.Event = field(default_factory=anyio.Event)
    releases: set[Release] = field(default_factory=set)
    """One for each local model that it has used, in any role."""

    def must_wait_for(self, other: "_Task") -> bool:
        """Whether the two test different local models on one device."""
        ours, theirs = self.spec, other.spec
        are_local = ours.model.startswith("anchor/") and theirs.model.startswith("anchor/")
        share_device = ours.model_args.get("device") == theirs.model_args.get("device")
        are_same = (ours.model, ours.model_args) == (theirs.model, theirs.model_args)
        return are_local and share_device and not are_same


_running: dict[str, _Task] = {}
_current: ContextVar[_Task | None] = ContextVar("anchor_evals_turn", default=None)


def in_task() -> bool:
    """Whether the caller is part of a running task, and not of a script or of `inspect score`."""
    return _current.get() is not None


def when_no_task_needs_it(release: Release) -> None:
    """Call `release` once the current task has ended, and every other that has passed the same."""
    if task := _current.get():
        task.releases.add(release)


@cache
def take_turns() -> None:
    """Register the hook only now: Inspect announces hooks to everyone who has the plugin installed."""

    @hooks(name="local_models", description="Runs local models one after another, and frees their memory.")
    class LocalModels(Hooks):
        async def on_task_start(self, data: TaskStart) -> None:
            task = _Task(data.spec)
            while ahead := [other for other in _running.values() if task.must_wait_for(other)]:
                await ahead[0].ended.wait()
            _running[data.eval_id] = task
            _current.set(task)

        async def on_task_end(self, data: TaskEnd) -> None:
            _current.set(None)
            _end(data.eval_id)

        async def on_run_end(self, data: RunEnd) -> None:
            for eval_id in list(_running):
                _end(eval_id)


def _end(eval_id: str) -> None:
    task = _running.pop(eval_id, None)
    if task is None:
        return
    for release in task.releases:
        if not any(release in other.releases for other in _running.values()):
            release()
    task.ended.set()
