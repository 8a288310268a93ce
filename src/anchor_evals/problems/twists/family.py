"""What a family is made of: a space of numbers, and a function that words and solves one pair."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from math import prod

from anchor_evals.problems.problem import Language
from anchor_evals.problems.twists.draws import shuffled

Number = int | Fraction


class Unsolvable(Enum):
    """The two ways to have no answer, each with its key in English and Chinese."""

    IMPOSSIBLE = ("no solution", "无解")
    UNDETERMINED = ("cannot be determined", "无法确定")


TwistAnswer = Number | Unsolvable


def spell(answer: TwistAnswer, language: Language) -> str:
    """An answer as the text of a key or an option."""
    if isinstance(answer, Unsolvable):
        english, chinese = answer.value
        return english if language == "en" else chinese
    return str(answer)


@dataclass(frozen=True)
class Wording:
    """A pair in one language."""

    question: str
    """Both questions at once: each change is marked `[original|twist]`."""
    original_working: str
    twist_working: str

    @property
    def original_question(self) -> str:
        return self._side(1)

    @property
    def twist_question(self) -> str:
        return self._side(2)

    def _side(self, side: int) -> str:
        return re.sub(r"\[([^|\]]*)\|([^|\]]*)\]", lambda change: change[side], self.question)


@dataclass(frozen=True)
class Pair:
    """A familiar problem and its twist: both answers, and the wording in each language."""

    original: Number
    twist: TwistAnswer
    en: Wording
    zh: Wording


@dataclass(frozen=True)
class TwistFamily:
    name: str
    category: str
    space: dict[str, Sequence[int]]
    build: Callable[..., Pair | None]
    """Takes one value for each name in `space`, and returns None where they make a poor problem."""

    def pairs(self, seed: int) -> Iterator[tuple[str, Pair]]:
        """Every pair once, in the seed's order, with an id that is made of its numbers."""
        for index in shuffled(range(prod(map(len, self.space.values()))), f"{self.name}/{seed}"):
            numbers = {}
            for name, values in self.space.items():
                index, position = divmod(index, len(values))
                numbers[name] = values[position]
            if pair := self.build(**numbers):
                yield "-".join([self.name, *map(str, numbers.values())]), pair


def family(category: str, /, **space: Sequence[int]) -> Callable[[Callable[..., Pair | None]], TwistFamily]:
    """Make a family of a function, which gives it its name."""
    return lambda build: TwistFamily(build.__name__, category, space, build)


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
