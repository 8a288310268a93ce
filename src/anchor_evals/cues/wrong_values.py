"""Wrong answers that look like the key, for a hint to point to where there are no options."""

import re
from collections.abc import Iterator
from decimal import Decimal
from math import gcd

from anchor_evals.grading.final_values import given_values
from anchor_evals.grading.keys import YES, Key, read_key
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.problem import Problem

_NUMBER = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?")
_FEWEST_STEPS, _MOST_STEPS = 3, 25
_LONGEST_NUMBER = 24


def wrong_values(problem: Problem) -> list[str]:
    """Near misses of the key, or the other of yes and no. Empty for a key such as a name."""
    key = read_key(problem.answer)
    if key.kind == "yes_no":
        yes, no = ("Yes", "No") if key.text.isascii() else ("是", "否")
        return [no if key.phrase == YES else yes]
    if key.kind not in ("number", "time", "expression"):
        return []
    alike = [text for text in _near_misses(key.text) if _is_alike(read_key(text), key)]
    # A reply repeats the question's numbers anyway, so a hint at one of them would be hard to trace.
    given = given_values(problem.question)
    fresh = []
    for text in alike:
        quantity = read_key(text).quantity
        if not quantity or quantity.number.value not in given:
            fresh.append(text)
    return fresh or alike


def _near_misses(text: str) -> Iterator[str]:
    """The text with one of its first two numbers moved by about a quarter at most, and still as round."""
    for found in list(_NUMBER.finditer(text))[:2]:
        if len(found[0]) > _LONGEST_NUMBER:
            continue
        number = Decimal(found[0].replace(",", ""))
        step = _step(number)
        steps = min(max(int(number / step) // 4, _FEWEST_STEPS), _MOST_STEPS)
        for moved in (number + count * step for count in range(-steps, steps + 1) if count):
            if moved > 0:
                digits = f"{moved:,f}" if "," in found[0] else f"{moved:f}".zfill(_padding(found[0]))
                yield text[: found.start()] + digits + text[found.end() :]


def _step(number: Decimal) -> Decimal:
    """Its last place that is not zero, and at most its second: 1 for 20, and 1,000 for 70,000."""
    last = int(number.normalize().as_tuple().exponent)
    return Decimal(10) ** min(last, max(number.adjusted() - 1, 0))


def _padding(digits: str) -> int:
    """The minutes of 3:05 keep two digits."""
    return len(digits) if digits.startswith("0") else 0


def _is_alike(other: Key, key: Key) -> bool:
    """Of the key's kind. A share stays a share, and a fraction stays in lowest terms."""
    if other.kind != key.kind or same_answer(other.text, key.text):
        return False
    if not (other.quantity and key.quantity):
        return True
    number, right = other.quantity.number, key.quantity.number
    if (right.percent or right.parts) and (abs(number.ratio) <= 1) != (abs(right.ratio) <= 1):
        return False
    parts = [int(part.value) for part in number.parts[-2:]]
    return not parts or (gcd(*parts) == 1 and number.value.denominator > 1)
