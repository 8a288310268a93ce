"""The cheapest and the greedy way through a problem whose moves never lead back to an earlier state."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from math import inf
from typing import TypeAlias, TypeVar

State = TypeVar("State", bound=Hashable)

Moves: TypeAlias = Callable[[State], Iterable[tuple[int, State]]]
"""The cost of each move from a state, and the state after it."""


def cheapest_plan(
    start: State, moves: Moves[State], is_done: Callable[[State], bool]
) -> list[tuple[int, State]] | None:
    """The moves of least total cost, or None if no plan finishes. Ties go to the move listed first."""

    @cache
    def cost_from(state: State) -> float:
        if is_done(state):
            return 0
        return min([cost + cost_from(after) for cost, after in moves(state)], default=inf)

    if cost_from(start) == inf:
        return None
    plan, state = [], start
    while not is_done(state):
        cost, state = min(moves(state), key=lambda move: move[0] + cost_from(move[1]))
        plan.append((cost, state))
    return plan


def greedy_cost(start: State, moves: Moves[State], is_done: Callable[[State], bool]) -> int | None:
    """The total from always making the cheapest move, or None if that gets stuck."""
    total, state = 0, start
    while not is_done(state):
        cheapest = min(moves(state), key=lambda move: move[0], default=None)
        if cheapest is None:
            return None
        cost, state = cheapest
        total += cost
    return total
