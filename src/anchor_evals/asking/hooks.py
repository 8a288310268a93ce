"""What a sample knows of the task that runs it, and work that the tasks of one run share.

Inspect's cache cannot share that work: it does not merge calls in flight, and it outlives the run.
"""

from collections.abc import Awaitable, Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from logging import getLogger
from typing import Any, Protocol, TypeVar, cast

import anyio
from inspect_ai.hooks import (
    EvalSetEnd,
    Hooks,
    RunEnd,
    SampleEnd,
    SampleScoring,
    SampleStart,
    TaskEnd,
    TaskStart,
    hooks,
)
from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig
from inspect_ai.solver import TaskState

from anchor_evals.asking.earlier import earlier_logs, earlier_replies
from anchor_evals.asking.faults import Service
from anchor_evals.asking.journal import Journal
from anchor_evals.asking.ledger import Ledger, current_ledger
from anchor_evals.asking.patches import record_score_names, replaced_solver
from anchor_evals.asking.requests import digest, generate_config
from anchor_evals.asking.tools import uses_tools

logger = getLogger(__name__)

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
    shared_journal: Journal | None
    """The replies behind that work, in an eval set. They last until all its tasks have finished."""
    service: Service
    is_retry: bool
    replaced_tool_use: bool = False
    """`--solver` took the place of a solver that gave the model tools."""
    ledgers: dict[str, Ledger] = field(default_factory=dict)
    """By the uuid of each sample, from its solver to its scorers."""
    watchers: dict[str, Watcher] = field(default_factory=dict)
    last_words: dict[str, str | None] = field(default_factory=dict)
    """By subject, any warning to give when the task ends."""
    _own: Once = field(default_factory=Once)

    @property
    def config(self) -> GenerateConfig:
        """The settings of the model under test."""
        return generate_config(self.header)

    @property
    def journal(self) -> Journal:
        """The replies of all attempts at this task."""
        return Journal(self.header.eval.task_id)

    async def open_ledger(self, state: TaskState, *, share: bool) -> None:
        """From here on, the sample's calls are recorded, and none that was paid for is made again."""
        logs = await self._own.get("earlier logs", lambda: earlier_logs(self.header))
        earlier = await earlier_replies(logs, state.sample_id, state.epoch)
        sample = (str(state.sample_id), state.epoch)
        ledger = Ledger(sample, self.journal, self.shared_journal if share else None, earlier, self.service)
        self.ledgers[state.uuid] = ledger
        current_ledger.set(ledger)


current_task: ContextVar[RunningTask | None] = ContextVar("current_task", default=None)
"""For code that has no sample at hand, such as a metric."""
_unfinished: dict[Journal, set[str]] = {}
"""By an eval set's shared journal, the ids of the tasks that may still need it."""
_by_settings: dict[Hashable, Once] = {}
_by_task: dict[str, RunningTask] = {}
running_tasks: dict[str, RunningTask] = {}
"""By the uuid of each sample that is being solved or scored."""
after_each_task: set[Callable[[EvalLog], None]] = set()
"""Each is given the log of every task that ends."""


def _release_journals(task: RunningTask, log: EvalLog) -> None:
    """Unless a retry could still need them."""
    if log.status == "success" and log.results and log.results.completed_samples >= log.results.total_samples:
        if task.is_retry:
            task.journal.forward_to(log.location)
        task.journal.remove()
        if task.shared_journal:
            _unfinished[task.shared_journal].discard(log.eval.task_id)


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
            journal = Journal(digest(settings)) if data.eval_set_id else None
            if journal:
                _unfinished.setdefault(journal, set()).add(data.spec.task_id)
            samples = len(data.spec.dataset.sample_ids or ()) * (data.spec.config.epochs or 1)
            shared = _by_settings.setdefault(settings, Once())
            task = RunningTask(header, shared, journal, Service(samples), Journal(data.spec.task_id).exists())
            task.replaced_tool_use = uses_tools(replaced_solver())
            if "anchor_evals" in (data.spec.metadata or {}):
                record_score_names(data.spec)
            _by_task[data.eval_id] = task
            current_task.set(task)

        async def on_sample_start(self, data: SampleStart) -> None:
            if data.eval_id in _by_task:
                running_tasks[data.sample_id] = _by_task[data.eval_id]
                _by_task[data.eval_id].service.samples_started += 1

        async def on_sample_scoring(self, data: SampleScoring) -> None:
            # Scorers do not run in the solver's context, but this hook runs in theirs.
            task = running_tasks.get(data.sample_id)
            current_ledger.set(task.ledgers.get(data.sample_id) if task else None)

        async def on_sample_end(self, data: SampleEnd) -> None:
            if task := running_tasks.pop(data.sample_id, None):
                task.ledgers.pop(data.sample_id, None)
                for watcher in task.watchers.values():
                    watcher.forget(data.sample_id)

        async def on_task_end(self, data: TaskEnd) -> None:
            current_task.set(None)
            if task := _by_task.pop(data.eval_id, None):
                for warning in filter(None, task.last_words.values()):
                    logger.warning(warning)
                _release_journals(task, data.log)
                for watcher in task.watchers.values():
                    with anyio.CancelScope(shield=True):
                        await anyio.to_thread.run_sync(watcher.finish, data.log)
                for listener in after_each_task:
                    listener(data.log)

        async def on_run_end(self, data: RunEnd) -> None:
            running_tasks.clear()
            for once in _by_settings.values():
                once.forget_locks()
            if data.eval_set_id is None:
                _by_settings.clear()

        async def on_eval_set_end(self, data: EvalSetEnd) -> None:
            _by_settings.clear()
            for journal, tasks in _unfinished.items():
                if not tasks:
                    journal.remove()
            _unfinished.clear()
