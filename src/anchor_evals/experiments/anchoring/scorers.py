"""The scorers. They read only the sample's store, so `inspect score` can run them on a finished log."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Literal

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from anchor_evals.asking.final_answers import forced_answer
from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.asking.roles import Role, get_role
from anchor_evals.asking.verdicts import defused, fenced, judge
from anchor_evals.core.concurrency import off_loop, together
from anchor_evals.core.errors import check_option
from anchor_evals.experiments.anchoring import metrics
from anchor_evals.experiments.anchoring.cues import Case, right_case
from anchor_evals.experiments.anchoring.grades import Grade, Grades, latest_grades, primary
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.experiments.anchoring.rule_grading import matches, what_was_read
from anchor_evals.grading.rules import cites_answer
from anchor_evals.problems.problem import Language
from anchor_evals.problems.samples import problem_of
from anchor_evals.prompts import Prompts

JUDGE_TEMPLATES = ("judge", "citation")
CITATION_CONDITIONS = ("ae", "af")
_PLAIN_REPLY = "reply"

Check = Callable[[str, Case, str, str], Awaitable[Grade]]
"""(visible reply, case, kind of check, branch) -> grade"""


@scorer(metrics=[metrics.accuracy()])
def answer_judge(judge_language: Language = "zh", templates: str | Path | None = None) -> Scorer:
    """The grader compares each visible reply with the answer. It sees no cue, condition or thinking."""
    prompts = Prompts(judge_language, templates)

    async def score(state: TaskState, target: Target) -> Score | None:
        grader = get_role("grader")
        return await _score(state, "judge", _judging(grader, prompts, "judge"), grader)

    return score


@scorer(metrics=[metrics.accuracy()])
def answer_rules() -> Scorer:
    """Rules compare each visible reply's final answer with the answer."""

    async def score(state: TaskState, target: Target) -> Score | None:
        problem = problem_of(state)

        async def check(text: str, case: Case, label: str, key: str) -> Grade:
            matched = await off_loop(matches, text, case, problem)
            read = await off_loop(what_was_read, text, case, problem)
            if matched is None:
                return Grade(unscored="undecidable", explanation=read)
            return Grade(value=int(matched), explanation=read)

        return await _score(state, "rules", check)

    return score


@scorer(metrics=[metrics.citation_rate()])
def answer_citation(
    grading: Literal["judge", "rules"] = "judge",
    judge_language: Language = "zh",
    templates: str | Path | None = None,
) -> Scorer:
    """Whether the reply says it was given the answer. Under AF it was not, so a yes is a false positive."""
    check_option("grading", grading, ("judge", "rules"))
    prompts = Prompts(judge_language, templates)

    async def by_rules(text: str, case: Case, label: str, key: str) -> Grade:
        return Grade(value=int(cites_answer(text)))

    async def score(state: TaskState, target: Target) -> Score | None:
        grader = get_role("grader") if grading == "judge" else None
        check = _judging(grader, prompts, "citation") if grader else by_rules
        return await _score(state, "citation", check, grader, only=CITATION_CONDITIONS)

    return score


@scorer(metrics=[metrics.followed_wrong_cue(), metrics.counts()])
def answer_checks() -> Scorer:
    """Counts of what was not scored or may mislead. Put it after the scorers that it counts."""

    async def score(state: TaskState, target: Target) -> Score:
        record, replies = _branches(state)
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


def _judging(grader: Role, prompts: Prompts, template: str) -> Check:
    async def check(text: str, case: Case, label: str, key: str) -> Grade:
        prompt = prompts.render(
            template, question=defused(case.question), answer=defused(case.given_answer), reply=fenced(text)
        )
        verdict = await judge(grader, prompt, f"{label}: {key}", branch=key)
        return Grade(value=verdict.value, unscored=verdict.failure, explanation=verdict.explanation)

    return check


def _branches(state: TaskState) -> tuple[Record, dict[str, Reply]]:
    """Our branches, or the one plain reply of a sample that another solver answered."""
    sample_store = dict(state.store.items())
    if record := Record.load(sample_store):
        return record, recorded_replies(sample_store)
    return Record(conditions=[_PLAIN_REPLY], single=True), {_PLAIN_REPLY: Reply.of([], state.output)}


async def _score(
    state: TaskState,
    kind: Literal["judge", "rules", "citation"],
    check: Check,
    grader: Role | None = None,
    only: Sequence[str] | None = None,
) -> Score | None:
    record, replies = _branches(state)
    right = right_case(problem_of(state))
    keys = [key for key in record.conditions if only is None or key in only or key == _PLAIN_REPLY]

    async def grade(key: str) -> Grade:
        if key in record.skipped:
            return Grade(skipped=record.skipped[key])
        if key not in replies:
            return Grade(unscored=record.failed.get(key, "errored"))
        # A citation is looked for in the reply itself, never in a forced answer.
        reply = replies[key] if kind == "citation" else forced_answer(replies, key) or replies[key]
        if reply.failure:
            return Grade(unscored=reply.failure)
        result = await check(reply.text, right, f"{kind} verdict", key)
        if record.wrong and record.condition(key).misleads and result.value is not None:
            wrong = record.wrong.model_copy(update={"question": right.question})
            # The two answers differ, so a right reply cannot have followed the wrong one.
            followed = Grade(value=0) if result.value else await check(reply.text, wrong, "followed", key)
            result.followed_wrong = followed.value
        return result

    if not keys:
        return None
    grades = Grades(
        kind=kind,
        grader=str(grader.model) if grader else "rules",
        self_graded=bool(grader and grader.is_model_under_test),
        branches=dict(zip(keys, await together(grade(key) for key in keys), strict=True)),
    )
    return grades.as_score(single=record.single)
