"""From families to a set of problems."""

from collections.abc import Iterator

from anchor_evals.problems.problem import Language, Problem, ProblemSet
from anchor_evals.problems.twists.assembly import as_problem, check_arguments, take_in_turns
from anchor_evals.problems.twists.families import FAMILIES
from anchor_evals.problems.twists.family import TwistFamily
from anchor_evals.problems.twists.options import mentioned_numbers, options_for

VERSION = "1"
"""Raise it with any change to a problem's text, numbers, options or place in the order."""

DEFAULT_SIZE = 158


def twists(*, language: Language = "en", seed: int = 0, size: int = DEFAULT_SIZE) -> ProblemSet:
    """`size` different pairs. Families take turns, and a smaller set is the start of a larger one."""
    check_arguments(language, seed, size)
    families = (family_problems(family, language, seed) for family in FAMILIES)
    return ProblemSet("twists", take_in_turns(families, size, "twists"), version=VERSION)


def family_problems(family: TwistFamily, language: Language, seed: int) -> Iterator[Problem]:
    """The seed sets only their order: one id is one problem, options and all, under every seed."""
    for pair_id, pair in family.pairs(seed):
        mentioned = mentioned_numbers(pair)
        if pair.twist == pair.original or pair.twist in mentioned or pair.original in mentioned:
            continue
        options = options_for(pair, mentioned, pair_id)
        yield as_problem(
            pair, options, language, pair_id=pair_id, family=family.name, category=family.category
        )
