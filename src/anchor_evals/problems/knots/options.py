"""Four options that lie close together, of which the key is as likely to be any one."""

from collections.abc import Iterable
from itertools import islice

from anchor_evals.problems.knots.family import Knot
from anchor_evals.problems.knots.screening import numbers_in
from anchor_evals.problems.twists.draws import below, shuffled

DISTRACTORS = 3
SMALLEST_OPTION = 5
WIDEST_GAP = 40


def options_for(knot: Knot, knot_id: str) -> list[int] | None:
    """None where the key is so near an end of its range that it could not take every rank.

    The key's rank is drawn first, and all gaps between neighbours are drawn alike. The original's answer is
    not put in: it is mostly far from the key, and on a known side of it.
    """
    key = knot.solution.answer
    widest_gap = min(max(3, key // 50), WIDEST_GAP)
    possible = knot.possible or range(10 * key)
    # The key is never in the question, so an option that is could be struck out unread.
    mentioned = numbers_in(knot.question.en)

    def nearest(values: Iterable[int]) -> list[int]:
        return list(islice((value for value in values if value not in mentioned), DISTRACTORS * widest_gap))

    lower = nearest(range(key - 1, max(possible.start, SMALLEST_OPTION) - 1, -1))
    higher = nearest(range(key + 1, possible.stop))
    if min(len(lower), len(higher)) < DISTRACTORS:
        return None
    rank = below(DISTRACTORS + 1, f"{knot_id}/rank")
    options = [
        key,
        *_spaced(lower, rank, widest_gap, f"{knot_id}/lower"),
        *_spaced(higher, DISTRACTORS - rank, widest_gap, f"{knot_id}/higher"),
    ]
    return list(shuffled(options, f"{knot_id}/order"))


def _spaced(values: list[int], how_many: int, widest_gap: int, draw_key: str) -> list[int]:
    """Walk along `values` in random strides, which are shorter where there is little room."""
    chosen, place = [], -1
    for step in range(how_many):
        place += 1 + below(min(widest_gap, len(values) // how_many), f"{draw_key}/{step}")
        chosen.append(values[place])
    return chosen
