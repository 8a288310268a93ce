"""How a running task reaches its recorder: a setup step, a last scorer, and hooks for start and end."""

from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, cast

import anyio
from inspect_ai.hooks import Hooks, SampleEnd, SampleStart, TaskEnd, TaskStart, hooks
from inspect_ai.log import EvalLog
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from anchor_evals.asking.replies import reply_listener
from anchor_evals.problems.samples import problem_of
from anchor_evals.results.run_info import RunInfo, run_info
from anchor_evals.store.positions import ListArg, Selection

if TYPE_CHECKING:
    from anchor_evals.capture.recorder import Recorder


@dataclass
class _Running:
    header: EvalLog
    recorder: "Recorder | None" = None


_by_task: dict[str, _Running] = {}
_by_sample: dict[str, _Running] = {}


@solver
def open_store(store: str, layers: ListArg, positions: ListArg, site: str, rows_per_problem: float) -> Solver:
    """Part of the `activations` task: checks the model and the store before anything is asked."""
    selection = Selection.of(layers, positions, site)
    _follow_tasks()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        from anchor_evals.capture.recorder import Recorder
        from anchor_evals.capture.rows import Run

        # Not in a hook, where Inspect would turn a refusal into a warning and carry on.
        running = _by_sample[state.uuid]
        if running.recorder is None:
            run = Run(running.header, cast(RunInfo, run_info(running.header)))
            running.recorder = Recorder(run, store, selection, rows_per_problem)
        running.recorder.forget(state.uuid)  # An earlier attempt at this sample.
        reply_listener.set(partial(running.recorder.hear, state.uuid, problem_of(state)))
        return state

    return solve


@metric(name="rows", scores="unreduced")
def _total_rows() -> Metric:
    def total(scores: list[SampleScore]) -> int:
        return sum(it.score.as_int() for it in scores)

    return total


@scorer(metrics=[_total_rows()])
def stored_rows() -> Scorer:
    """Part of the `activations` task: writes each sample's rows, with the labels that the scorers gave."""

    async def score(state: TaskState, target: Target) -> Score | None:
        running = _by_sample.get(state.uuid)
        # `inspect score` runs this too, long after the store was closed.
        if running is None or running.recorder is None:
            return None
        return Score(value=await running.recorder.store(state))

    return score


@cache
def _follow_tasks() -> None:
    """Registered on first use, because Inspect announces every hook that it knows of."""

    @hooks(name="activation_store", description="Closes the store of an activations task when the task ends.")
    class ActivationStores(Hooks):
        async def on_task_start(self, data: TaskStart) -> None:
            _by_task[data.eval_id] = _Running(EvalLog(eval=data.spec, plan=data.plan))

        async def on_sample_start(self, data: SampleStart) -> None:
            if data.eval_id in _by_task:
                _by_sample[data.sample_id] = _by_task[data.eval_id]

        async def on_sample_end(self, data: SampleEnd) -> None:
            if (running := _by_sample.pop(data.sample_id, None)) and running.recorder:
                running.recorder.forget(data.sample_id)

        async def on_task_end(self, data: TaskEnd) -> None:
            if (running := _by_task.pop(data.eval_id, None)) and running.recorder:
                with anyio.CancelScope(shield=True):
                    await anyio.to_thread.run_sync(running.recorder.finish, data.log)
