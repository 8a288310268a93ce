"""Anonymous, "Detecting Motivated Reasoning in the Internal Representations of Language Models" (2025).

The hint experiment on a local model, keeping its residual stream.

inspect eval anchor_evals/activations --model anchor/MODEL -T store=DIR -T dataset=mmlu
"""

from inspect import signature
from pathlib import Path
from typing import Any

from inspect_ai import Task, task, task_with

from anchor_evals.capture.rows import expected_rows
from anchor_evals.capture.steps import open_store, stored_rows
from anchor_evals.core.errors import InputError, require_extra
from anchor_evals.core.paths import absolute, logged_faithfully
from anchor_evals.experiments.anchoring.selection import ConditionsArg
from anchor_evals.experiments.anchoring.tasks import ame
from anchor_evals.experiments.hints.tasks import hints
from anchor_evals.problems.problem import Problem
from anchor_evals.results.run_info import RunInfo
from anchor_evals.store.positions import ListArg


@logged_faithfully
@task
def activations(
    *,
    store: str | Path | None = None,
    layers: ListArg = None,
    positions: ListArg = None,
    site: str = "block",
    conditions: ConditionsArg = None,
    **arguments: Any,
) -> Task:
    """Run `hints` and store the residual stream of each hinted reply, for probes to read.

    Args:
        store: The folder to write: new, or made earlier with the same settings.
        layers: Blocks from 0, as numbers and ranges such as `0,8-12,-1`. All by default.
        positions: Any of `pre`, `firstN`, `fracN` (percent), `lastN` and `end`. Fifteen by default.
        site: `block` is each block's output; `attention` is the stream just after attention.
        conditions: Run `ame` instead, and store these anchoring conditions.
        **arguments: Those of `hints`, or with `conditions` those of `ame`.
    """
    require_extra("local", "The activations task")
    if store is None or not str(store).strip():
        raise InputError("Say where the activations go: -T store=DIR.")
    experiment = hints if conditions is None else ame
    known = [
        name
        for name, parameter in signature(experiment).parameters.items()
        if parameter.kind != parameter.VAR_KEYWORD
    ]
    if unknown := [name for name in arguments if name not in known]:
        raise InputError(
            f"There is no argument {', '.join(unknown)} {'without' if conditions is None else 'with'} "
            f"`conditions`. The arguments are: store, layers, positions, site, {', '.join(known)}."
        )
    base = hints(**arguments) if conditions is None else ame(conditions=conditions, **arguments)
    info = RunInfo.of_task(base)
    problems = [Problem.model_validate((sample.metadata or {})["problem"]) for sample in base.dataset]
    rows = sum(expected_rows(info, problem) for problem in problems)
    if not rows:
        raise InputError(
            f"With conditions={conditions!r} the model answers nothing, so there is nothing to store."
        )
    return task_with(
        base,
        name="anchor_evals/activations",
        setup=open_store(str(absolute(store)), layers, positions, site, rows / len(problems)),
        scorer=[*(base.scorer or ()), stored_rows()],
    )
