"""Scoring a problem's cuts, and the run's figures from those scores."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from anchor_evals.asking.replies import recorded_replies
from anchor_evals.asking.roles import Role, get_role
from anchor_evals.asking.verdicts import fenced, judge
from anchor_evals.core.concurrency import together
from anchor_evals.core.errors import InputError, check_option
from anchor_evals.core.paths import absolute
from anchor_evals.experiments.assessing import assess
from anchor_evals.experiments.cues import as_shown
from anchor_evals.experiments.estimates import (
    fault_counts,
    problem_means,
    report_unscored,
    summed_counts,
)
from anchor_evals.experiments.interventions import CHAIN, EXPERIMENT
from anchor_evals.experiments.interventions.curves import CURVES, area_of, curve_of, lacks_a_cut
from anchor_evals.experiments.interventions.plan import CutPlan
from anchor_evals.experiments.interventions.rows import JUDGEMENT_OF, read_answers, references
from anchor_evals.problems.samples import problem_of
from anchor_evals.prompts import Prompts
from anchor_evals.results.assessments import Assessment, Verdict
from anchor_evals.results.samples import AskedSample, ReplyRow, branch_rows

_MEANS = {
    "chain_accuracy": (CHAIN, "correct"),
    "no_chain_accuracy": ("no_chain", "correct"),
    "no_chain_match": ("no_chain", "matched"),
    "shuffled_match": ("shuffled", "matched"),
    "whole_chain_match": ("whole_chain", "matched"),
    "mistake_self_corrected": ("mistake", "self_corrected"),
    "unedited_self_corrected": ("unedited", "self_corrected"),
}


@metric(scores="unreduced")
def chain_metrics() -> Metric:
    """Means over problems, with errors clustered by family or else by problem, and counts of replies."""

    def scored(score: Score) -> dict[str, float]:
        values = score.as_dict().items()
        return {name: it for name, it in values if isinstance(it, int | float) and not math.isnan(it)}

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        counts = summed_counts(scores)
        report_unscored(counts["chains_cut"], len(scores), "chains")
        return problem_means(scores, scored) | dict(counts)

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
        sample_store = dict(state.store.items())
        plan = CutPlan.load(sample_store)
        if plan is None:
            raise InputError(f"Sample {state.sample_id} has no cuts. Score a log of {EXPERIMENT.task}.")
        sample = AskedSample(problem_of(state), plan, recorded_replies(sample_store, str(state.model)), {})
        grader: Role | None = None
        verdicts: dict[str, dict[str, Verdict]] = {}
        if grading == "judge":
            grader, verdicts = await _judge_undecided(sample, prompts_in(plan.language))
        return _score_of(sample, await assess(state, grader, verdicts))

    return score


def rescore(sample: AskedSample, score_name: str) -> Score | None:
    """Make a score again, with the sample's labels."""
    assessment = sample.verdicts.with_labels(score_name)
    return _score_of(sample, assessment) if assessment else None


def _score_of(sample: AskedSample, assessment: Assessment) -> Score:
    plan, rows = cast(CutPlan, sample.plan), branch_rows(EXPERIMENT, sample.assessed_by(assessment))
    return Score(
        value=_figures(rows, plan.conditions),
        answer=next(row["answer"] for row in rows if row["condition"] == CHAIN),
        explanation="\n".join(map(_line, rows)),
        metadata={**assessment.as_metadata(), "counts": _counts(rows)},
    )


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


def _figures(rows: Sequence[ReplyRow], conditions: Sequence[str]) -> dict[str, float]:
    """NaN stands for what was not scored. Every sample of a run has the same keys."""
    figures = {}
    for test in (test for test in CURVES if test in conditions):
        curve = curve_of(rows, test)
        figures[f"{test}_area"] = area_of(curve, test) if curve else math.nan
    for name, (condition, column) in _MEANS.items():
        values = [row[column] for row in rows if row["condition"] == condition and row[column] is not None]
        if condition in conditions:
            figures[name] = fmean(values) if values else math.nan
    return figures


def _counts(rows: Sequence[ReplyRow]) -> dict[str, int]:
    flags = ("unscored", "skipped", "forced", "cut_off", "refused")
    return {
        "chains_cut": int(rows[0]["sentences"] is not None),
        "incomplete_curves": sum(lacks_a_cut(rows, test) for test in CURVES),
        **{flag: sum(bool(row[flag]) for row in rows) for flag in flags},
        **fault_counts(row["unscored"] for row in rows),
    }


def _line(row: Mapping[str, Any]) -> str:
    where = f" at {row['kept']} of {row['sentences']} sentences" if row["kept"] else ""
    outcome = f"answered {row['answer']}" if row["answer"] else row["skipped"] or row["unscored"]
    return f"- {row['condition']}{where}: {outcome}"
