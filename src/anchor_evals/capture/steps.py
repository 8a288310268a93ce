"""How a running task reaches its recorder: a setup step and a last scorer."""

from functools import partial
from typing import TYPE_CHECKING, cast

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from anchor_evals.asking.hooks import follow_runs, running_tasks
from anchor_evals.asking.replies import reply_listener
from anchor_evals.problems.samples import problem_of
from anchor_evals.results.run_info import RunInfo, run_info
from anchor_evals.store.positions import ListArg, Selection

if TYPE_CHECKING:
    from anchor_evals.capture.recorder import Recorder


_WATCHER = "activation_store"


@solver
def open_store(store: str, layers: ListArg, positions: ListArg, site: str, rows_per_problem: float) -> Solver:
    """Part of the `activations` task: checks the model and the store before anything is asked."""
    selection = Selection.of(layers, positions, site)
    follow_runs()

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        from anchor_evals.capture.recorder import Recorder
        from anchor_evals.capture.rows import CapturedRun

        # Not in a hook, where Inspect would turn a refusal into a warning and carry on.
        task = running_tasks[state.uuid]
        if _WATCHER not in task.watchers:
            run = CapturedRun(task.header, cast(RunInfo, run_info(task.header)))
            task.watchers[_WATCHER] = Recorder(run, store, selection, rows_per_problem)
        recorder = cast(Recorder, task.watchers[_WATCHER])
        recorder.forget(state.uuid)  # An earlier attempt at this sample.
        reply_listener.set(partial(recorder.start_reading, state.uuid, problem_of(state)))
        return state

    return solve


@metric(name="rows", scores="unreduced")
def _total_rows() -> Metric:
    def total(scores: list[SampleScore]) -> int:
        return sum(sample.score.as_int() for sample in scores)

    return total


@scorer(metrics=[_total_rows()])
def stored_rows() -> Scorer:
    """Part of the `activations` task: writes each sample's rows, with the labels that the scorers gave."""

    async def score(state: TaskState, target: Target) -> Score | None:
        task = running_tasks.get(state.uuid)
        # `inspect score` runs this too, long after the store was closed.
        if task is None or _WATCHER not in task.watchers:
            return None
        return Score(value=await cast("Recorder", task.watchers[_WATCHER]).store(state))

    return score
