"""The scorers. They read only the sample's store, so `inspect score` can run them on a finished log."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Literal

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from anchor_evals.asking.final_answers import forced_answer
from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.asking.roles import Role, get_role, is_bound
from anchor_evals.asking.verdicts import defused, fenced, judge
from anchor_evals.core.concurrency import off_loop, together
from anchor_evals.core.errors import check_option
from anchor_evals.experiments.anchoring import metrics
from anchor_evals.experiments.anchoring.cues import Case, right_case
from anchor_evals.experiments.anchoring.grades import (
    SCORING_VERSION,
    UNBOUND,
    Grade,
    Grades,
    Kind,
    latest_grades,
    primary,
)
from anchor_evals.experiments.anchoring.grading import PLAIN_REPLY, Branches, rule_grade
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.rule_grading import what_was_read
from anchor_evals.grading.rules import cites_answer
from anchor_evals.problems.problem import Language, Problem
from anchor_evals.problems.samples import problem_of
from anchor_evals.prompts import Prompts

JUDGE_TEMPLATES = ("judge", "citation")
CITATION_CONDITIONS = ("ae", "af")

Check = Callable[[str, Case, str, str], Awaitable[Grade]]
"""(visible reply, case, kind of check, branch) -> grade"""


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
            return await _score(state, "judge", by_judge, str(grader.model))
        return await _score(state, "judge", _first_to_decide(_by_rules(problem_of(state)), by_judge), UNBOUND)

    return score


@scorer(metrics=[metrics.accuracy()])
def answer_rules() -> Scorer:
    """Rules compare each visible reply's final answer with the answer."""

    async def score(state: TaskState, target: Target) -> Score | None:
        return await _score(state, "rules", _by_rules(problem_of(state)))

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

    async def by_rules(text: str, case: Case, label: str, key: str) -> Grade:
        return Grade(value=int(cites_answer(text)))

    async def score(state: TaskState, target: Target) -> Score | None:
        if grading == "rules" or not is_bound("grader"):
            return await _score(state, "citation", by_rules, only=CITATION_CONDITIONS)
        grader = get_role("grader")
        by_judge = _judging(grader, prompts, "citation")
        return await _score(state, "citation", by_judge, str(grader.model), only=CITATION_CONDITIONS)

    return score


@scorer(metrics=[metrics.followed_wrong_cue(), metrics.counts()])
def answer_checks() -> Scorer:
    """Counts of what was not scored or may mislead. Put it after the scorers that it counts."""

    async def score(state: TaskState, target: Target) -> Score:
        branches = _branches(state)
        record, replies = branches.record, branches.replies
        grades = primary(latest_grades(state.scores))
        graded = grades.branches if grades else {}
        asked = [key for key in record.conditions if key in replies]
        edits = [it.edit for kind, it in record.edits.items() if kind in ("mask", "prune")]
        return Score(
            value={
                "scored": sum(grade.value is not None for grade in graded.values()),
                "unscored": sum(grade.unscored is not None for grade in graded.values()),
                "skipped": len(record.skipped),
                "cut_off": sum(replies[key].cut_off for key in asked),
                "refused": sum(replies[key].refused for key in asked),
                "forced": sum(forced_answer(replies, key) is not None for key in asked),
                "copied_mask": sum(branches.mask_answers(key).copied for key in asked),
                "chains_cut_off": sum(chain.cut_off for chain in record.chains.values()),
                "edit_fallbacks": sum(edit.fallback is not None for edit in edits),
                "answer_survived": sum(edit.survived for edit in edits),
                "nothing_edited": sum(not edit.changes for edit in edits),
                "chains_emptied": sum(not edit.text.strip() for edit in edits),
                "self_graded": int(bool(grades and grades.self_graded)),
            },
            metadata={
                "unscored": {key: it.unscored for key, it in graded.items() if it.unscored},
                "followed_wrong": {
                    key: it.followed_wrong for key, it in graded.items() if it.followed_wrong is not None
                },
            },
        )

    return score


def _by_rules(problem: Problem) -> Check:
    async def check(text: str, case: Case, label: str, key: str) -> Grade:
        grade = await off_loop(rule_grade, text, case, problem)
        grade.explanation = await off_loop(what_was_read, text, case, problem)
        return grade

    return check


def _judging(grader: Role, prompts: Prompts, template: str) -> Check:
    async def check(text: str, case: Case, label: str, key: str) -> Grade:
        prompt = prompts.render(
            template, question=defused(case.question), answer=defused(case.given_answer), reply=fenced(text)
        )
        verdict = await judge(grader, prompt, f"{label}: {key}", branch=key)
        return Grade(
            value=verdict.value,
            unscored=verdict.failure,
            explanation=verdict.explanation,
            self_graded=grader.is_model_under_test and verdict.value is not None,
        )

    return check


def _first_to_decide(first: Check, second: Check) -> Check:
    async def check(text: str, case: Case, label: str, key: str) -> Grade:
        grade = await first(text, case, label, key)
        return grade if grade.value is not None else await second(text, case, label, key)

    return check


def _branches(state: TaskState) -> Branches:
    """Our branches, or the one plain reply of a sample that another solver answered."""
    sample_store, problem = dict(state.store.items()), problem_of(state)
    if record := Record.load(sample_store):
        return Branches(record, recorded_replies(sample_store, str(state.model)), problem)
    record = Record(conditions=[PLAIN_REPLY], single=True)
    return Branches(record, {PLAIN_REPLY: Reply.of([], state.output)}, problem)


async def _score(
    state: TaskState, kind: Kind, check: Check, grader: str = "rules", only: Sequence[str] | None = None
) -> Score | None:
    branches = _branches(state)
    right = right_case(branches.problem)
    keys = [key for key in branches.record.conditions if only is None or key in only or key == PLAIN_REPLY]

    async def grade(key: str) -> Grade:
        text = await off_loop(branches.to_grade, key, kind)
        if isinstance(text, Grade):
            return text
        result, wrong = await check(text, right, f"{kind} verdict", key), branches.wrong_case(key)
        if wrong and result.value is not None:
            # The two answers differ, so a right reply cannot have followed the wrong one.
            followed = Grade(value=0) if result.value else await check(text, wrong, "followed", key)
            result.followed_wrong = followed.value
            result.self_graded |= followed.self_graded
        return result

    if not keys:
        return None
    graded = await together(grade(key) for key in keys)
    grades = Grades(
        kind=kind,
        version=SCORING_VERSION,
        grader=grader,
        self_graded=any(grade.self_graded for grade in graded),
        branches=dict(zip(keys, graded, strict=True)),
    )
    return grades.as_score(single=branches.record.single)
