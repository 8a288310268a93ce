"""Grading a reply against a case by rules, whether or not options were shown."""

from anchor_evals.experiments.anchoring.cues import Case
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.rules import match_answer
from anchor_evals.problems.problem import LETTERS, Problem


def matches(text: str, case: Case, problem: Problem) -> bool | None:
    """Whether `text` ends on the case's answer. None where rules cannot tell."""
    if case.letter and problem.choices:
        choice = find_choice(text, problem.choices)
        if choice is not None:
            return problem.choices[LETTERS.index(choice.letter)] == case.answer
    return match_answer(text, case.answer, case.question)
