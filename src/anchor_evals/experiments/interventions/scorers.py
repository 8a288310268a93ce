"""Scoring a problem's cuts, and the run's figures from those scores."""

from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from typing import cast

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from anchor_evals.asking.roles import Role, get_role
from anchor_evals.asking.verdicts import fenced, judge
from anchor_evals.core.concurrency import together
from anchor_evals.core.errors import check_option
from anchor_evals.core.paths import absolute
from anchor_evals.cues.questions import as_shown
from anchor_evals.experiments.assessing import assess
from anchor_evals.experiments.interventions.experiment import INTERVENTIONS
from anchor_evals.experiments.interventions.filling import JUDGEMENT_OF, read_answers, references
from anchor_evals.experiments.interventions.plan import CutPlan
from anchor_evals.experiments.scoring import (
    experiment_figures,
    report_unscored,
    running_sample,
    scored_rows,
    summed_counts,
)
from anchor_evals.prompts import Prompts
from anchor_evals.results.assessments import Verdict
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.scores import score_of


@metric(scores="unreduced")
def chain_metrics() -> Metric:
    """Every measure with its error, and counts of replies."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        counts = summed_counts(scores)
        report_unscored(counts["chains_cut"], len(scores), "chains")
        return experiment_figures(INTERVENTIONS, scored_rows(INTERVENTIONS, scores)) | dict(counts)

    return compute


@scorer(metrics=[chain_metrics()])
def chain_dependence(*, grading: str = "judge", templates: str | Path | None = None) -> Scorer:
    """Each test's area for a sample of `interventions`, and its controls.

    Args:
        grading: With `judge`, the grader compares the answers that rules cannot.
        templates: A folder that holds your own `judge.txt`.
    """
    check_option("grading", grading, ("judge", "rules"))
    prompts_in = cache(partial(Prompts, templates=absolute(templates)))

    async def score(state: TaskState, target: Target) -> Score:
        sample = running_sample(state, CutPlan, INTERVENTIONS)
        grader: Role | None = None
        verdicts: dict[str, dict[str, Verdict]] = {}
        if grading == "judge":
            grader, verdicts = await _judge_undecided(sample, prompts_in(cast(CutPlan, sample.plan).language))
        return score_of(INTERVENTIONS, sample, await assess(state, grader, verdicts))

    return score


async def _judge_undecided(
    sample: AskedSample, prompts: Prompts
) -> tuple[Role | None, dict[str, dict[str, Verdict]]]:
    """Give the grader and its verdicts. It is asked only where rules cannot compare two answers."""
    problem, answers = as_shown(sample.problem, cast(CutPlan, sample.plan).cue), read_answers(sample)
    undecided: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for column, reference in references(sample, answers).items():
        for name, answer in answers.items():
            if answer.equals(reference, problem) is None:
                undecided[answer.statement, reference].append((name, column))
    if not undecided:
        return None, {}
    grader = get_role("grader")
    verdicts: dict[str, dict[str, Verdict]] = {name: {} for name in JUDGEMENT_OF.values()}

    async def compare(statement: str, reference: str) -> None:
        fields = {"question": problem.question, "answer": reference, "reply": statement}
        prompt = prompts.render("judge", **{name: fenced(text) for name, text in fields.items()})
        cells = undecided[statement, reference]
        said = await judge(grader, prompt, "compare two answers", branch=cells[0][0])
        for name, column in cells:
            verdicts[JUDGEMENT_OF[column]][name] = Verdict.of(said)

    await together(compare(*pair) for pair in undecided)
    return grader, verdicts
