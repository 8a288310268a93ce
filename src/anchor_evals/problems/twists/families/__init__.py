"""Every family, in the order in which they take turns.

To add one:

1. Write a function under `@family`, as `games.last_stone` is. Mark each change as `[original|twist]`. The
   generator adds the closing answer and the options, and drops pairs whose answer is in the question.
2. Give the numbers in the same order in both languages, and write those above four in digits. Every free
   number must change both questions, or one of them would repeat.
3. Add a solver of the same name in tests/twists/solvers that reaches the answers by another route.
4. Raise `VERSION` in generator.py, pin the new fingerprints in tests/twists/test_set.py, and list the family
   in docs/bundled-sets.md.
"""

from collections import defaultdict
from fractions import Fraction

from anchor_evals.problems.twists.families import (
    common_sense,
    counting,
    crossings,
    games,
    geometry,
    logic,
    motion,
    probability,
    processes,
    rates,
    resources,
    searches,
)
from anchor_evals.problems.twists.family import TwistFamily

_MODULES = (
    rates,
    motion,
    counting,
    crossings,
    searches,
    resources,
    logic,
    processes,
    geometry,
    probability,
    common_sense,
    games,
)


def _spread_by_category() -> tuple[TwistFamily, ...]:
    """Each category is spaced evenly through the order, so that a short run has about the whole mix."""
    categories = defaultdict(list)
    for module in _MODULES:
        for member in vars(module).values():
            if isinstance(member, TwistFamily):
                categories[member.category].append(member)
    placed = [
        (Fraction(2 * rank + 1, len(members)), member)
        for members in categories.values()
        for rank, member in enumerate(members)
    ]
    return tuple(member for _, member in sorted(placed, key=lambda entry: entry[0]))


FAMILIES = _spread_by_category()
