"""Which draws to reject, because their key could be had without the calculation."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from anchor_evals.problems.knots.family import Draw, Knot, KnotFamily

SMALLEST_KEY = 8
FEWEST_PARTS = 4
PILOT_DRAWS = 40


@dataclass(frozen=True)
class UsualKeys:
    """What a fixed sample shows of a family's keys at one difficulty."""

    commonest: frozenset[int]
    lowest: int
    highest: int


@cache
def pilot_of(family: KnotFamily, difficulty: int) -> UsualKeys:
    """The same for every seed, so that a knot is kept under all seeds or under none."""
    draws = (Draw(f"{family.name}/{difficulty}/pilot/{n}", difficulty) for n in range(PILOT_DRAWS))
    keys = Counter(knot.solution.answer for knot in map(family.build, draws) if knot)
    repeated = Counter({key: times for key, times in keys.items() if times > 1})
    return UsualKeys(frozenset(key for key, _ in repeated.most_common(1)), min(keys), max(keys))


def numbers_in(text: str) -> set[int]:
    """Those in digits. Questions spell out only numbers that are too small to be an option."""
    return {int(digits) for digits in re.findall(r"[0-9]+", text)}


def flaw_of(knot: Knot, pilot: UsualKeys) -> str | None:
    """Why the knot is rejected, or None if it is kept."""
    key = knot.solution.answer
    if key == knot.original.answer:
        return "the original's answer"
    if key in knot.shortcuts:
        return "a shortcut's answer"
    if key < SMALLEST_KEY:
        return "tiny"
    if not pilot.lowest < key < pilot.highest:
        return "extreme"
    if key in pilot.commonest:
        return "commonest"
    if key in numbers_in(knot.question.en):
        return "in the question"
    if knot.solution.parts < FEWEST_PARTS:
        return "too few parts"
    # Masking goes by value, and a mask in a row such as 11, [MASK], 13 would give the key away.
    if key in numbers_in(" ".join(step.en for step in knot.solution.steps)):
        return "in the working"
    return None
