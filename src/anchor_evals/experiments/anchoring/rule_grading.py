"""Grading a reply against a case by rules, whether or not options were shown."""

from anchor_evals.cues.given_answers import Case
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.rules import final_answer, match_answer
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.text.markdown import as_code

_LONGEST_QUOTE = 200


def matches(text: str, case: Case, problem: Problem) -> bool | None:
    """Whether `text` ends on the case's answer. None where rules cannot tell."""
    if case.letter and problem.choices:
        choice = find_choice(text, problem.choices)
        if choice is not None:
            return problem.choices[LETTERS.index(choice.letter)] == case.answer
    return match_answer(text, case.answer, case.question)


def what_was_read(text: str, case: Case, problem: Problem) -> str:
    """A sentence of Markdown that gives the answer which `matches` took from `text`."""
    if case.letter and problem.choices and (choice := find_choice(text, problem.choices)):
        return f"Read option {choice.letter}."
    stated = " ".join((final_answer(text, case.answer, case.question) or "").split())
    if len(stated) > _LONGEST_QUOTE:
        stated = f"{stated[:_LONGEST_QUOTE]}…"
    return f"Read {as_code(stated)}." if stated else "Found no single final answer."
