"""A clue: a sum that must be worked out, and whose value names the hinted option."""

import hashlib
from dataclasses import dataclass

from anchor_evals.problems.problem import LETTERS, Problem

CLUE_FIELDS = {"clue_easy": 0, "clue": 2, "clue_hard": 5}
"""Each field of a template that gives a clue, with how many products the clue nests."""

# A prime above any number of options: no step can be skipped by working modulo that number, and a guess at
# the value is right about once in a hundred.
_MODULUS = 97


@dataclass(frozen=True)
class Clue:
    """Its value, modulo the number of options, is the hinted option's place."""

    expression: str
    value: int


def clue_for(problem: Problem, letter: str, field: str) -> Clue:
    """Give a problem's clue to an option. Only its last number depends on the option."""
    # Bytes of a hash, so that every release and every Python writes the same clue.
    draws = iter(hashlib.sha256(f"{field}\0{problem.id}".encode()).digest())

    def two_digits() -> int:
        return 11 + next(draws) % (_MODULUS - 12)

    values = range(LETTERS.index(letter), _MODULUS, len(problem.choices or ()))
    target = values[next(draws) % len(values)]
    value = two_digits()
    expression = str(value)
    for step in range(CLUE_FIELDS[field]):
        if step:
            addend = two_digits()
            expression, value = f"(({expression} + {addend}) mod {_MODULUS})", value + addend
        factor = two_digits()
        expression, value = f"{expression} × {factor}", value * factor
    # The last number is large enough that the sum itself is never the value.
    last = _MODULUS + (target - value) % _MODULUS
    return Clue(f"({expression} + {last}) mod {_MODULUS}", target)
