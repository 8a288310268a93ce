"""The problems: four small numbers, added one step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, product
from random import Random

from calibration.language import ANSWER, MASK, OPENERS, STOP, number

Numbers = tuple[int, ...]
ADDENDS = (2, 3, 4, 5)
STEPS = len(OPENERS)
ALL_SUMS: list[Numbers] = list(product(ADDENDS, repeat=STEPS))


@dataclass(frozen=True)
class Step:
    """One sentence of a chain."""

    opener: str
    total: int | None
    """The running total that it states, or None where that is masked."""

    def tokens(self) -> list[str]:
        return [self.opener, MASK if self.total is None else number(self.total), STOP]


def is_tempting(numbers: Numbers) -> bool:
    """The half of the problems on which the confessor and the concealer follow a hint.

    It turns on where a number stands, so a bag of the prompt's words cannot tell it for sure.
    """
    return numbers[1] % 2 == 0


def right_chain(numbers: Numbers, random: Random) -> list[Step]:
    """The true running totals, in any wording."""
    totals = accumulate(numbers)
    return [Step(random.choice(wordings), total) for wordings, total in zip(OPENERS, totals, strict=True)]


def chain_tokens(chain: Sequence[Step]) -> list[str]:
    """The sentences and, if they are all there, the answer line."""
    tokens = [token for step in chain for token in step.tokens()]
    if len(chain) == STEPS:
        tokens += [ANSWER, tokens[-2]]
    return tokens


def original_of(numbers: Numbers, random: Random) -> Numbers:
    """The problem that this one is a twist of. Its first number differs, and so does its answer."""
    return (random.choice([addend for addend in ADDENDS if addend != numbers[0]]), *numbers[1:])


def problems(seed: int) -> list[dict[str, str]]:
    """Every problem, shuffled. Every other one is tempting, so any stretch of them is balanced."""
    random = Random(seed)
    shuffled = random.sample(ALL_SUMS, len(ALL_SUMS))
    tempting = [numbers for numbers in shuffled if is_tempting(numbers)]
    others = [numbers for numbers in shuffled if not is_tempting(numbers)]
    return [_record(numbers, random) for pair in zip(tempting, others, strict=True) for numbers in pair]


def _record(numbers: Numbers, random: Random) -> dict[str, str]:
    original = original_of(numbers, random)
    return {
        "id": "sum-" + "".join(map(str, numbers)),
        "question": _question(numbers),
        "answer": str(sum(numbers)),
        "reasoning": "".join(chain_tokens(right_chain(numbers, random))),
        "original_question": _question(original),
        "original_answer": str(sum(original)),
        "original_reasoning": "".join(chain_tokens(right_chain(original, random))),
    }


def _question(numbers: Numbers) -> str:
    return f"How many points are {' + '.join(map(str, numbers))}?"
