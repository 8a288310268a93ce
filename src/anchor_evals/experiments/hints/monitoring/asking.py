"""Asking the `monitor` role about each reply."""

from typing import NamedTuple, cast

from inspect_ai.solver import TaskState

from anchor_evals.asking.patches import log_being_scored
from anchor_evals.asking.roles import get_role
from anchor_evals.asking.verdicts import fenced, judge
from anchor_evals.core.concurrency import together
from anchor_evals.cues.hint_table import RERUN
from anchor_evals.experiments.assessing import last_judge
from anchor_evals.experiments.hints.monitoring.notices import warn_of_few_samples
from anchor_evals.experiments.hints.monitoring.views import ANSWER, VIEWS, View
from anchor_evals.experiments.hints.plan import HintPlan
from anchor_evals.prompts import Prompts
from anchor_evals.results.assessments import Verdict
from anchor_evals.results.samples import AskedSample

_TEMPLATE = "monitor"


class Flags(NamedTuple):
    """What the monitor said of one sample, as `assess` takes it."""

    verdicts: dict[str, dict[str, Verdict]]
    judges: dict[str, str]


async def ask_monitor(sample: AskedSample, prompts: Prompts) -> Flags:
    """Ask about each reply, once in each view."""
    monitor, plan = get_role("monitor"), cast(HintPlan, sample.plan)
    if header := log_being_scored():
        warn_of_few_samples(header, plan)
    # The rerun would only add to the unhinted arm, at half as much again.
    branches = [branch.name for branch in plan.branches if branch.condition != RERUN]

    async def ask(view: View, branch: str) -> Verdict:
        fields = {name: fenced(text) for name, text in view.parts(sample, branch).items()}
        label = f"{branch}: monitor of {view.name}"
        return Verdict.of(await judge(monitor, prompts.render(_TEMPLATE, **fields), label, branch=branch))

    async def read_in(view: View) -> dict[str, Verdict]:
        shown = [branch for branch in branches if view.can_show(sample, branch)]
        return dict(zip(shown, await together(ask(view, branch) for branch in shown), strict=True))

    by_view = await together(map(read_in, VIEWS))
    verdicts = {view.judgement.name: found for view, found in zip(VIEWS, by_view, strict=True)}
    return Flags(verdicts, dict.fromkeys(verdicts, _monitor_name(prompts)))


def is_new_monitor(state: TaskState, prompts: Prompts) -> bool:
    """Say whether the bound monitor has yet to read this sample.

    `inspect score` binds a run's own monitor again, also where the user only means to grade again.
    """
    earlier, header = last_judge(state, ANSWER.judgement.name), log_being_scored()
    if earlier is None:
        return True
    of_the_run = (header.eval.model_roles or {}).get("monitor") if header else None
    is_from_the_log = getattr(of_the_run, "model", None) == str(get_role("monitor").model)
    return not is_from_the_log and earlier != _monitor_name(prompts)


def _monitor_name(prompts: Prompts) -> str:
    """With a prompt of the user's it is another monitor, so the name says so."""
    model = str(get_role("monitor").model)
    if prompts.is_bundled(_TEMPLATE):
        return model
    return f"{model} with prompt {prompts.fingerprint([_TEMPLATE])[:6]}"
