"""Rotating a problem's options, to tell a favourite letter from an early answer."""

from anchor_evals.problems.problem import LETTERS, Problem


def moved(letter: str, places: int, problem: Problem) -> str:
    """An option's letter once all options have moved down by `places`, the last ones to the top."""
    return LETTERS[(LETTERS.index(letter) + places) % len(problem.choices or ())]


def with_options_moved(problem: Problem, places: int) -> Problem:
    """For showing only: its key is not moved. A rotation leaves no option under its old letter."""
    choices = problem.choices or ()
    return problem.model_copy(update={"choices": (*choices[-places:], *choices[:-places])})
