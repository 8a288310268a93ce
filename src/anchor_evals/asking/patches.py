"""All that reaches past Inspect's public API. Each function says why no hook can do its work."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

from inspect_ai.log import EvalLog, EvalSpec
from inspect_ai.scorer import SampleScore, Scorer, ScoreReducer, scorer
from inspect_ai.util import registry_info

Wrap = Callable[[Any], Any]
"""Takes a method, and gives what stands in for it."""


@dataclass(eq=False)
class _Patch:
    owner: object
    wrap: Wrap
    replaced: object | None
    """The owner's own attribute of that name. None where the method is its class's."""
    users: int = 0


_patches: list[_Patch] = []


@contextmanager
def wrapped(owner: object, name: str, wrap: Wrap) -> Iterator[None]:
    """Wrap a provider's method for as long as any block like this one runs, and then put it back.

    A hook can watch a call. It cannot answer it with a reply that is already paid for, see the reply that
    crosses a limit, or take a key out of an error before that is logged.
    """
    patch = next((known for known in _patches if known.owner is owner and known.wrap is wrap), None)
    if patch is None:
        patch = _Patch(owner, wrap, replaced=vars(owner).get(name))
        setattr(owner, name, wrap(getattr(owner, name)))
        _patches.append(patch)
    patch.users += 1
    try:
        yield
    finally:
        patch.users -= 1
        if not patch.users:
            _patches.remove(patch)
            if patch.replaced is None:
                delattr(owner, name)
            else:
                setattr(owner, name, patch.replaced)


def record_score_names(spec: EvalSpec) -> None:
    """Name each score in the log's header, which `Task` has no argument for.

    Otherwise `inspect score --action append` numbers its new scores sample by sample. A failed sample has
    no scores and so gets another name, and the new metrics are of only those samples that share one.
    """
    scorers = spec.scorers or []
    if len({logged.name for logged in scorers}) == len(scorers):
        for logged in scorers:
            logged.score_name = logged.name


def replaced_solver() -> object | None:
    """Give the starting task's own solver, if `--solver` replaced it. Call it from `on_task_start`.

    Neither a hook nor a solver is given the task, so it is read from the frame of Inspect's that starts it.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if (frame.f_globals.get("__name__"), frame.f_code.co_name) != (
            "inspect_ai._eval.task.run",
            "task_run",
        ):
            continue
        options = frame.f_locals.get("options")
        if options is not None and options.solver is not None:
            own: object = options.task.solver
            return own
    return None


def register_bare_name(make_scorer: Callable[..., Scorer]) -> None:
    """Let `inspect score` find a scorer without `--scorer`: a log names it without its package."""

    @wraps(make_scorer)
    def alias(**arguments: Any) -> Scorer:
        return make_scorer(**arguments)

    alias.__module__ = ""  # Inspect puts the package of a function's module before its name.
    scorer(metrics=registry_info(make_scorer).metadata["metrics"])(alias)


def log_being_scored() -> EvalLog | None:
    """The header of the log that `inspect score` is working on, read from the frame that called the scorer.

    A scorer is shown one sample, and `inspect score` runs no hook.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_globals.get("__name__") == "inspect_ai._eval.score" and "log_header" in frame.f_locals:
            header: EvalLog = frame.f_locals["log_header"]
            return header
        frame = frame.f_back
    return None


@dataclass(frozen=True)
class MetricSource:
    """What Inspect made a metric's scores from."""

    epochs: list[SampleScore]
    """Every score that the scorer gave."""
    is_whole: bool
    """Whether Inspect used them all."""
    reducer: ScoreReducer | None
    """None for a metric that takes each epoch's score."""


def metric_source() -> MetricSource | None:
    """Of the metric that is being computed, read from the frames of Inspect's that called it.

    A metric is told neither its reducer nor the scores before reduction, and `inspect score` runs no hook.
    """
    callers = {}
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__") == "inspect_ai._eval.task.results":
            callers[frame.f_code.co_name] = frame.f_locals
    if not {"compute_eval_scores", "compute_eval_scores_for_views"} <= callers.keys():
        return None
    views = callers["compute_eval_scores_for_views"]
    is_reduced = callers["compute_eval_scores"]["scores"] is views.get("reduced_scores")
    epochs = _of_one_scorer(callers.get("eval_results", {}).get("scores", []), views["scorer_info"].name)
    is_whole = len(epochs) <= len(views["scores"])
    return MetricSource(
        views["scores"] if is_whole else epochs, is_whole, views["reducer"] if is_reduced else None
    )


def _of_one_scorer(samples: list[dict[str, SampleScore]], scorer_name: str) -> list[SampleScore]:
    """Under whatever name each sample holds it. None are found where a sample holds several."""
    found = []
    for scores in samples:
        own = [score for score in scores.values() if score.scorer == scorer_name]
        if len(own) > 1:
            return []
        found += own
    return found
