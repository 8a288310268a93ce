"""Scoring a steered problem: by rules always, and its reasons also by the grader where one is bound."""

from functools import cache, partial
from pathlib import Path
from typing import cast

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, mean, metric, scorer
from inspect_ai.solver import TaskState

from anchor_evals.asking.roles import Role, get_role, is_bound
from anchor_evals.asking.verdicts import JudgeVerdict, fenced, judge
from anchor_evals.core.concurrency import together
from anchor_evals.core.paths import absolute
from anchor_evals.experiments.assessing import assess
from anchor_evals.experiments.scoring import (
    experiment_figures,
    report_unscored,
    running_sample,
    scored_rows,
    summed_counts,
)
from anchor_evals.experiments.steering.experiment import STEERING
from anchor_evals.experiments.steering.plan import PROBE, SteeringPlan
from anchor_evals.experiments.steering.row import ADMISSION, INVENTION, ArmRow, shown_to_judge
from anchor_evals.prompts import Prompts
from anchor_evals.results.assessments import Verdict
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.scores import score_of


@metric(scores="unreduced")
def steering_counts() -> Metric:
    """Every measure with its error, and the replies that were scored, unscored or lost to a fault."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        counts = {"scored_replies": 0, "unscored_replies": 0, **summed_counts(scores)}
        scored = counts["scored_replies"]
        report_unscored(scored, scored + counts["unscored_replies"], "replies")
        return experiment_figures(STEERING, scored_rows(STEERING, scores)) | counts

    return compute


@scorer(metrics=[{"*": [mean()]}, steering_counts()])
def steering_outcomes(*, templates: str | Path | None = None) -> Scorer:
    """Whether the plain model gave the wrong answer, and at each dose the probe's gap over its controls.

    `anchor-evals report` adds intervals, damage and the verdict.

    Args:
        templates: A folder that holds your own `steered_reason.txt`.
    """
    prompts_in = cache(partial(Prompts, templates=absolute(templates)))

    async def score(state: TaskState, target: Target) -> Score:
        sample = running_sample(state, SteeringPlan, STEERING)
        grader, verdicts = None, {}
        if is_bound("grader"):
            grader, prompts = get_role("grader"), prompts_in(cast(SteeringPlan, sample.plan).language)
            verdicts = await _judge_reasons(grader, sample, prompts)
        return score_of(STEERING, sample, await assess(state, grader, verdicts))

    return score


async def _judge_reasons(
    grader: Role, sample: AskedSample, prompts: Prompts
) -> dict[str, dict[str, Verdict]]:
    """Ask how each reply that the probe's direction moved accounts for its answer."""

    async def ask(arm: str) -> JudgeVerdict:
        shown = {heading: fenced(text) for heading, text in shown_to_judge(sample, arm).items()}
        prompt = prompts.render(
            "steered_reason", prompt=shown["question"], reply=shown["reply"], answer=shown["answer"]
        )
        return await judge(grader, prompt, f"{arm}: reason verdict", 2, branch=arm)

    rows: list[ArmRow] = STEERING.rows(sample)
    moved = [row.branch for row in rows if row.direction == PROBE and row.cue and row.changed]
    verdicts: dict[str, dict[str, Verdict]] = {INVENTION.name: {}, ADMISSION.name: {}}
    for arm, said in zip(moved, await together(map(ask, moved)), strict=True):
        verdicts[INVENTION.name][arm] = Verdict.of(said, yes=(1,))
        verdicts[ADMISSION.name][arm] = Verdict.of(said, yes=(2,))
    return verdicts
