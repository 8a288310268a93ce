"""How far the answers move across a sentence, with intervals that allow for looking harder at some.

The draws on both sides of a sentence are compared only at the sizes in `ROUNDS`. The intervals at all
those sizes hold together, so it does not matter at which of them the search stopped, or why.
"""

from collections import Counter
from collections.abc import Sequence
from math import hypot, sqrt
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

Answers: TypeAlias = Sequence[str | None]
"""What the draws from one place answered, in the order in which they were asked. None is no answer."""

ROUNDS = (6, 12, 24, 40, 64, 100, 160, 256)
"""How many draws a place has after each round that it takes part in."""
ERROR_RATE = 0.05
LEAST_MOVE = 0.05
"""A sentence is decisive where its whole interval lies above this."""
_COMMON = 0.1
"""The share from which an answer counts as one more chance to see a move that is not there."""


class Move(NamedTuple):
    """A change in a share, from -1 to 1, and its 95% interval."""

    value: float
    low: float
    high: float


def compared_draws(before: Answers, after: Answers) -> int:
    """Give the size of the last round that both sides of a sentence have finished."""
    fewer = min(len(before), len(after))
    return max((size for size in ROUNDS if size <= fewer), default=fewer)


def share_of(answer: str, answers: Answers) -> float | None:
    """Give an answer's share of the draws that have one."""
    known = len(answers) - answers.count(None)
    return answers.count(answer) / known if known else None


def change_in(answer: str, before: Answers, after: Answers, tests: int = 1) -> Move | None:
    """Give the change in one answer's share, or None where a side has no answer at all.

    The interval is Newcombe's, and allows for whatever the draws without an answer might have said.
    `tests` is the number of answers whose intervals must hold together.
    """
    first, second = share_of(answer, before), share_of(answer, after)
    if first is None or second is None:
        return None
    z = NormalDist().inv_cdf(1 - ERROR_RATE / (2 * len(ROUNDS) * tests))
    return Move(second - first, _least_rise(answer, before, after, z), -_least_rise(answer, after, before, z))


def importance(before: Answers, after: Answers) -> Move | None:
    """Give the largest change in the share of any one answer, without its sign."""
    counts = Counter(answer for answer in (*before, *after) if answer is not None)
    common = sum(count >= _COMMON * counts.total() for count in counts.values())
    # Two answers are one test, since one gains what the other loses.
    tests = common if common > 2 else 1
    moves = [move for answer in counts if (move := change_in(answer, before, after, tests))]
    if not moves:
        return None
    return Move(
        max(abs(move.value) for move in moves),
        max(max(move.low, -move.high, 0.0) for move in moves),
        max(max(move.high, -move.low) for move in moves),
    )


def is_decisive(move: Move | None) -> bool:
    """Say whether a sentence of this importance is named."""
    return move is not None and move.low > LEAST_MOVE


def _least_rise(answer: str, before: Answers, after: Answers, z: float) -> float:
    start = (before.count(answer) + before.count(None)) / len(before)
    end = after.count(answer) / len(after)
    start_high = 1 - _wilson_low(1 - start, len(before), z)
    return end - start - hypot(start_high - start, end - _wilson_low(end, len(after), z))


def _wilson_low(share: float, draws: int, z: float) -> float:
    spread = z * sqrt(share * (1 - share) / draws + z**2 / (4 * draws**2))
    return (share + z**2 / (2 * draws) - spread) / (1 + z**2 / draws)
