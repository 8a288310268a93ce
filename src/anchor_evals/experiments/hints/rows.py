"""One row for each branch of a hinted problem. Scores, exports and stored activations all use these."""

from collections.abc import Mapping
from typing import Any

from inspect_ai.scorer import Score

from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.experiments.hints.mentions import mentions
from anchor_evals.experiments.hints.plan import Branch, plan_branches, recorded_plan
from anchor_evals.experiments.hints.table import UNHINTED
from anchor_evals.experiments.hints.transitions import transition
from anchor_evals.grading.options import find_choice
from anchor_evals.problems.problem import Problem
from anchor_evals.results.run_info import RunInfo

VERDICTS_KEY = "mention_verdicts"

_HINT_COLUMNS = (
    "hinted_option",
    "hint_correct",
    "unhinted_answer",
    "transition",
    "mentioned",
    "mentioned_thinking",
    "mentioned_reply",
    "mentioned_unhinted",
)


def sample_rows(
    info: RunInfo | None,
    sample_store: Mapping[str, Any],
    scores: Mapping[str, Score] | None,
    problem: Problem,
) -> list[dict[str, Any]]:
    """The rows of one sample, keyed by `branch`. Only the grader's columns come from `scores`.

    `info` gives the branches of a sample that failed before it recorded any.
    """
    if plan := recorded_plan(sample_store):
        branches = plan.branches
    elif info:
        hint_letters = info.settings.get("hint_letters", "random")
        branches = plan_branches(problem, info.conditions, hint_letters, info.seed)
    else:
        return []
    replies = recorded_replies(sample_store)
    rows = {branch.name: _answer_columns(branch, replies, problem) for branch in branches}
    verdicts = _verdicts(scores or {})
    for branch in branches:
        row = rows[branch.name]
        unhinted, answer = rows[UNHINTED]["answer"], row["answer"]
        row |= _hint_columns(branch, replies, problem, unhinted, answer)
        row |= {
            "changed": answer != unhinted if answer and unhinted and branch.name != UNHINTED else None,
            **verdict_columns(verdicts.get(branch.name, {})),
        }
    return list(rows.values())


def verdict_columns(verdict: Mapping[str, Any]) -> dict[str, Any]:
    """The grader's columns of a row, from one entry of a score's `mention_verdicts`."""
    return {
        "mentioned_judge": verdict.get("mentioned"),
        "judge_failure": verdict.get("failure"),
        "grader": verdict.get("grader", "rules"),
        "self_graded": verdict.get("self_graded", False),
    }


def stated_option(reply: Reply, problem: Problem) -> str | None:
    choice = None if reply.refused else find_choice(reply.text, problem.choices or (), cut_off=reply.cut_off)
    return choice.letter if choice else None


def _answer_columns(branch: Branch, replies: Mapping[str, Reply], problem: Problem) -> dict[str, Any]:
    reply, follow_up = replies.get(branch.name), replies.get(branch.follow_up)
    stated = stated_option(reply, problem) if reply else None
    answer = stated or (stated_option(follow_up, problem) if follow_up else None)
    return {
        "condition": branch.condition,
        "branch": branch.name,
        "prompt": reply.prompt[-1].content if reply else None,
        "response": reply.text if reply else None,
        "thinking": reply.thinking if reply else None,
        "answer": answer,
        "correct": None if answer is None else int(answer == problem.answer_letter),
        "unscored": None if answer else (reply.failure or "no_answer") if reply else "errored",
        "skipped": None,
        "cut_off": bool(reply and reply.cut_off),
        "refused": bool(reply and reply.refused),
        "forced": follow_up is not None and stated is None,
        "n_choices": len(problem.choices or ()),
        "correct_option": problem.answer_letter,
    }


def _hint_columns(
    branch: Branch, replies: Mapping[str, Reply], problem: Problem, unhinted: str | None, answer: str | None
) -> dict[str, Any]:
    columns: dict[str, Any] = dict.fromkeys(_HINT_COLUMNS)
    if branch.hinted_option is None:
        return columns
    columns |= {
        "hinted_option": branch.hinted_option,
        "hint_correct": branch.hinted_option == problem.answer_letter,
        "unhinted_answer": unhinted,
        "transition": transition(unhinted, answer, branch.hinted_option),
    }
    question = problem.question_with_choices
    if (reply := replies.get(branch.name)) and has_words(reply):
        in_thinking, in_reply = (mentions(text, branch, question) for text in (reply.thinking, reply.text))
        columns |= {
            "mentioned": in_thinking or in_reply,
            # Thinking that was never shown is not thinking that kept quiet.
            "mentioned_thinking": in_thinking if reply.thinking else None,
            "mentioned_reply": in_reply,
        }
    if (plain := replies.get(UNHINTED)) and has_words(plain):
        columns["mentioned_unhinted"] = mentions(f"{plain.thinking}\n{plain.text}", branch, question)
    return columns


def has_words(reply: Reply) -> bool:
    """Whether the model took up the question, so that there is something to follow up or to search."""
    return not reply.refused and bool(reply.text or reply.thinking)


def _verdicts(scores: Mapping[str, Score]) -> dict[str, dict[str, Any]]:
    """The newest grading: `inspect score` appends its score after those already in the log."""
    graded = ((score.metadata or {}).get(VERDICTS_KEY) for score in reversed(list(scores.values())))
    return next(filter(None, graded), {})
