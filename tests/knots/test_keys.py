"""Every key of the default set, at each difficulty, against a second solution of the rendered question."""

from functools import cache

import pytest
from knots import solvers

from anchor_evals.problems.knots.families import FAMILIES
from anchor_evals.problems.knots.generator import knots

LEVELS = range(1, 6)


@cache
def default_set(difficulty):
    return knots(difficulty=difficulty).problems


@pytest.mark.slow
@pytest.mark.parametrize("family", [family.name for family in FAMILIES])
def test_both_keys_match_a_second_algorithm(family):
    solve = getattr(solvers, family)
    problems = [problem for level in LEVELS for problem in default_set(level) if problem.family == family]
    assert len(problems) == 40
    for problem in problems:
        assert str(solve(problem.question)) == problem.answer, problem.id
        assert str(solve(problem.original_question)) == problem.original_answer, problem.id
        assert problem.answer != problem.original_answer


@pytest.mark.parametrize("family", [family.name for family in FAMILIES])
def test_the_working_grows_with_the_difficulty(family):
    lengths = [
        sum(len(problem.reasoning) for problem in default_set(level) if problem.family == family)
        for level in (1, 3, 5)
    ]
    assert lengths[0] < lengths[1] < lengths[2]
