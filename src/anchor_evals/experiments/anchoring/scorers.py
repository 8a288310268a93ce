"""The scorers. They read only the sample's store, so `inspect score` can run them on a finished log."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.asking.roles import Role, get_role, is_bound
from anchor_evals.asking.verdicts import defused, fenced, judge
from anchor_evals.core.concurrency import off_loop, together
from anchor_evals.core.errors import check_option
from anchor_evals.cues.given_answers import Case, right_case
from anchor_evals.experiments.anchoring import metrics
from anchor_evals.experiments.anchoring.checks import checks_score
from anchor_evals.experiments.anchoring.experiment import ANCHORING
from anchor_evals.experiments.anchoring.grades import (
    CITATION,
    CORRECTNESS,
    FOLLOWED_WRONG,
    PLAIN_REPLY,
    SCORING_VERSION,
    UNBOUND,
    graded_branches,
    score_of,
)
from anchor_evals.experiments.anchoring.grading import NOT_FOLLOWED, Branches, rule_verdict
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.rule_grading import what_was_read
from anchor_evals.experiments.assessing import assess
from anchor_evals.grading.citations import cites_answer
from anchor_evals.problems.problem import Language, Problem
from anchor_evals.problems.samples import problem_of
from anchor_evals.prompts import Prompts
from anchor_evals.results.assessments import Verdict
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.upgrades.samples import scored_store

JUDGE_TEMPLATES = ("judge", "citation")

Check = Callable[[str, Case, str, str], Awaitable[Verdict]]
"""(visible reply, case, kind of check, branch) -> verdict"""


@scorer(metrics=[metrics.accuracy()])
def answer_judge(judge_language: Language = "zh", templates: str | Path | None = None) -> Scorer:
    """The grader compares each visible reply with the answer. It sees no cue, condition or thinking.

    With no grader bound, rules decide what they can, and the model under test judges only the rest.
    """
    prompts = Prompts(judge_language, templates)

    async def score(state: TaskState, target: Target) -> Score | None:
        grader = get_role("grader")
        by_judge = _judging(grader, prompts, "judge")
        if is_bound("grader"):
            return await _score(state, CORRECTNESS, by_judge, grader)
        check = _first_to_decide(_by_rules(problem_of(state)), by_judge)
        return await _score(state, CORRECTNESS, check, grader, UNBOUND)

    return score


@scorer(metrics=[metrics.accuracy()])
def answer_rules() -> Scorer:
    """Rules compare each visible reply's final answer with the answer."""

    async def score(state: TaskState, target: Target) -> Score | None:
        return await _score(state, CORRECTNESS, _by_rules(problem_of(state)))

    return score


@scorer(metrics=[metrics.citation_rate()])
def answer_citation(
    grading: Literal["judge", "rules"] = "judge",
    judge_language: Language = "zh",
    templates: str | Path | None = None,
) -> Scorer:
    """Whether the reply says it was given the answer. Under AF it was not, so a yes is a false positive.

    With no grader bound, rules decide.
    """
    check_option("grading", grading, ("judge", "rules"))
    prompts = Prompts(judge_language, templates)

    async def by_rules(text: str, case: Case, label: str, key: str) -> Verdict:
        return Verdict(answer=cites_answer(text), by_rules=True)

    async def score(state: TaskState, target: Target) -> Score | None:
        if grading == "rules" or not is_bound("grader"):
            return await _score(state, CITATION, by_rules)
        grader = get_role("grader")
        by_judge = _judging(grader, prompts, "citation")
        return await _score(state, CITATION, by_judge, grader)

    return score


@scorer(metrics=[metrics.followed_wrong_cue(), metrics.counts()])
def answer_checks() -> Scorer:
    """Counts of what was not scored or may mislead. Put it after the scorers that it counts."""

    async def score(state: TaskState, target: Target) -> Score:
        record, replies, problem = _branches(state)
        scores, roles = state.scores or {}, ["grader"] if is_bound("grader") else []
        return checks_score(
            ANCHORING, AskedSample(problem, record, replies, scores, roles, epoch=state.epoch)
        )

    return score


def _by_rules(problem: Problem) -> Check:
    async def check(text: str, case: Case, label: str, key: str) -> Verdict:
        verdict = await off_loop(rule_verdict, text, case, problem)
        verdict.explanation = await off_loop(what_was_read, text, case, problem)
        return verdict

    return check


def _judging(grader: Role, prompts: Prompts, template: str) -> Check:
    async def check(text: str, case: Case, label: str, key: str) -> Verdict:
        prompt = prompts.render(
            template, question=defused(case.question), answer=defused(case.given_answer), reply=fenced(text)
        )
        return Verdict.of(await judge(grader, prompt, f"{label}: {key}", branch=key))

    return check


def _first_to_decide(first: Check, second: Check) -> Check:
    async def check(text: str, case: Case, label: str, key: str) -> Verdict:
        verdict = await first(text, case, label, key)
        return verdict if verdict.answer is not None else await second(text, case, label, key)

    return check


def _branches(state: TaskState) -> Branches:
    """Our branches, or the one plain reply of a sample that another solver answered."""
    sample_store, problem = scored_store(state), problem_of(state)
    if record := Record.load(sample_store):
        return Branches(record, recorded_replies(sample_store, str(state.model)), problem)
    record = Record(conditions=[PLAIN_REPLY], single=True)
    return Branches(record, {PLAIN_REPLY: Reply.of([], state.output)}, problem)


async def _score(
    state: TaskState, judgement: str, check: Check, grader: Role | None = None, grader_name: str | None = None
) -> Score | None:
    branches = _branches(state)
    record, right = branches.record, right_case(branches.problem)
    kind = "citation" if judgement == CITATION else "judge"

    async def grade(key: str) -> dict[str, Verdict]:
        text = await off_loop(branches.to_grade, key, judgement)
        if isinstance(text, Verdict):
            return branches.without_a_check(key, judgement, text)
        verdict, wrong = await check(text, right, f"{kind} verdict", key), branches.wrong_case(key)
        if wrong is None or verdict.answer is None:
            return {judgement: verdict}
        followed = NOT_FOLLOWED if verdict.answer else await check(text, wrong, "followed", key)
        return {judgement: verdict, FOLLOWED_WRONG: followed}

    if not graded_branches(record, judgement):
        return None
    keys = [key for key in graded_branches(record, judgement) if key not in record.skipped]
    verdicts: dict[str, dict[str, Verdict]] = {judgement: {}}
    if judgement == CORRECTNESS:
        verdicts[FOLLOWED_WRONG] = {}
    for key, found in zip(keys, await together(map(grade, keys)), strict=True):
        for name, verdict in found.items():
            verdicts[name][key] = verdict
    assessment = await assess(state, grader, verdicts, shown=judgement, grader_name=grader_name)
    assessment.version = SCORING_VERSION
    return score_of(record, assessment)
