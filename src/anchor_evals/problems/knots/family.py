"""What a family is made of: a function that draws numbers, then words and solves one knot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import TypeVar

from anchor_evals.problems.knots.text import Bilingual
from anchor_evals.problems.twists.draws import below, shuffled
from anchor_evals.problems.twists.family import Pair, Wording

T = TypeVar("T")

DIFFICULTIES = range(1, 6)


class Draw:
    """The random numbers of one problem. They depend on `key` and on the order of the calls alone."""

    def __init__(self, key: str, difficulty: int) -> None:
        self._keys = (f"{key}/{call}" for call in count())
        self._difficulty = difficulty

    def by_level(self, *values: T) -> T:
        """The value for this difficulty, given one for each."""
        return values[DIFFICULTIES.index(self._difficulty)]

    def size(self, *least: int) -> int:
        """The value for this difficulty, or up to a quarter more."""
        low = self.by_level(*least)
        return self.between(low, low + low // 4)

    def between(self, low: int, high: int) -> int:
        """A number from `low` to `high`, both included."""
        return low + below(high - low + 1, next(self._keys))

    def numbers(self, how_many: int, low: int, high: int) -> list[int]:
        """Numbers from `low` to `high`, which may repeat."""
        return [self.between(low, high) for _ in range(how_many)]

    def sample(self, items: Sequence[T], how_many: int) -> list[T]:
        """Different items, in random order."""
        return list(islice(shuffled(items, next(self._keys)), how_many))


@dataclass(frozen=True)
class Solution:
    """An answer, and the sentences that lead to it."""

    answer: int
    steps: list[Bilingual]
    """They work out the parts of the answer, and keep no running total."""
    closing: Bilingual
    """It gathers the parts without repeating them, and has `{}` for the answer."""
    parts: int
    """How many results the closing sentence has to gather."""

    @property
    def working(self) -> Bilingual:
        """The steps and the closing sentence as one paragraph."""
        english, chinese = zip(*self.steps, strict=True)
        return Bilingual(
            " ".join([*english, self.closing.en.format(self.answer)]),
            "".join([*chinese, self.closing.zh.format(self.answer)]),
        )


def total_of(parts: Sequence[int], steps: list[Bilingual], what: Bilingual) -> Solution:
    """A solution that ends by adding up `parts`, which `what` names."""
    closing = Bilingual(f"Adding up {what.en} gives {{}}.", f"把{what.zh}加起来，得{{}}。")
    return Solution(sum(parts), steps, closing, parts=sum(part != 0 for part in parts))


@dataclass(frozen=True)
class Knot:
    """A familiar problem and its edit, both solved."""

    question: Bilingual
    """Both questions at once: each change is marked `[original|knot]`."""
    original: Solution
    solution: Solution
    shortcuts: Sequence[int | None]
    """What the greedy method, or another that passes over the edit, gives. None where it gets stuck."""
    possible: range | None = None
    """The values that the question allows at a glance, where it bounds them."""

    @property
    def pair(self) -> Pair:
        """The same, in the form that the bundled sets share."""
        original, edited = self.original.working, self.solution.working
        return Pair(
            self.original.answer,
            self.solution.answer,
            en=Wording(self.question.en, original.en, edited.en),
            zh=Wording(self.question.zh, original.zh, edited.zh),
        )


@dataclass(frozen=True)
class KnotFamily:
    """Knots that differ only in their numbers."""

    name: str
    category: str
    build: Callable[[Draw], Knot | None]
    """Returns None where the numbers make a poor problem."""


def family(category: str) -> Callable[[Callable[[Draw], Knot | None]], KnotFamily]:
    """Make a family of a function, which gives it its name."""
    return lambda build: KnotFamily(build.__name__, category, build)
