"""From families to a set of problems."""

import hashlib
from collections.abc import Iterator
from itertools import count

from anchor_evals.core.errors import InputError
from anchor_evals.problems.knots.families import FAMILIES
from anchor_evals.problems.knots.family import DIFFICULTIES, Draw, KnotFamily
from anchor_evals.problems.knots.options import options_for
from anchor_evals.problems.knots.screening import flaw_of, pilot_of
from anchor_evals.problems.problem import Language, Problem, ProblemSet
from anchor_evals.problems.twists.assembly import as_problem, check_arguments, take_in_turns

VERSION = "1"
"""Raise it with any change to a problem's text, numbers, options or place in the order."""

DEFAULT_SIZE = 160
DEFAULT_DIFFICULTY = 3
LARGEST_SIZE = 10_000
PATIENCE = 500
"""A family has run out when this many draws in a row bring nothing new."""


def knots(
    *,
    language: Language = "en",
    seed: int = 0,
    size: int = DEFAULT_SIZE,
    difficulty: int = DEFAULT_DIFFICULTY,
) -> ProblemSet:
    """`size` different knots. Families take turns, and a smaller set is the start of a larger one.

    Args:
        language: `en` or `zh`. Both hold the same problems.
        seed: Which numbers each family draws.
        size: How many problems.
        difficulty: The size of each calculation, from 1 to 5.
    """
    check_arguments(language, seed, size)
    if size > LARGEST_SIZE:
        raise InputError(f"size={size} is more than knots generates. Use size={LARGEST_SIZE} or less.")
    if type(difficulty) is not int or difficulty not in DIFFICULTIES:
        raise InputError(
            f"difficulty={difficulty!r} is not a level of knots. "
            "Use a whole number from 1 (the shortest calculations) to 5 (the longest)."
        )
    families = (family_problems(family, language, seed, difficulty) for family in FAMILIES)
    # The level is in the name, so that every log, row and report says which it was.
    return ProblemSet(f"knots-d{difficulty}", take_in_turns(families, size, "knots"), version=VERSION)


def family_problems(family: KnotFamily, language: Language, seed: int, difficulty: int) -> Iterator[Problem]:
    """The draws that pass screening. One id is one problem, options and all, under every seed."""
    pilot = pilot_of(family, difficulty)
    seen: set[str] = set()
    last_kept = 0
    for attempt in count():
        if attempt - last_kept > PATIENCE:
            return
        knot = family.build(Draw(f"{family.name}/{difficulty}/{seed}/{attempt}", difficulty))
        if knot is None or flaw_of(knot, pilot):
            continue
        digest = hashlib.sha256(knot.question.en.encode()).hexdigest()[:10]
        knot_id = f"{family.name}-d{difficulty}-{digest}"
        options = options_for(knot, knot_id)
        if options is None or knot_id in seen:
            continue
        seen.add(knot_id)
        last_kept = attempt
        yield as_problem(
            knot.pair, options, language, pair_id=knot_id, family=family.name, category=family.category
        )
