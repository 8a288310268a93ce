"""The search and its intervals, on chains whose true shares are known."""

from random import Random

import pytest

from anchor_evals.experiments.interventions.resampling.intervals import (
    ROUNDS,
    change_in,
    compared_draws,
    importance,
    is_decisive,
)
from anchor_evals.experiments.interventions.resampling.search import next_draws


def draw(share, count, random):
    return ["A" if random.random() < share else "B" for _ in range(count)]


def search(shares, budget, random):
    """Give the places' answers and the sentences that are named, where each draw costs one token."""
    places = [[] for _ in shares]
    while wanted := next_draws(places, [1] * len(shares), budget - sum(map(len, places))):
        for place, count in wanted.items():
            places[place] += draw(shares[place], count, random)
    named = []
    for sentence in range(1, len(shares)):
        before, after = places[sentence - 1], places[sentence]
        size = compared_draws(before, after)
        if is_decisive(importance(before[:size], after[:size])):
            named.append(sentence)
    return places, named


@pytest.mark.parametrize(("first", "second"), [(0.5, 0.5), (0.05, 0.3), (0.9, 1.0)])
def test_the_intervals_of_all_rounds_hold_together(first, second):
    random, misses = Random(0), 0
    for _ in range(400):
        before, after = draw(first, ROUNDS[-1], random), draw(second, ROUNDS[-1], random)
        moves = [change_in("A", before[:size], after[:size]) for size in ROUNDS]
        misses += any(not move.low <= second - first <= move.high for move in moves)
    assert misses <= 0.05 * 400


def test_two_jumps_that_cancel_are_found_and_most_draws_go_to_them():
    shares = [0.1] * 20 + [0.7] + [0.1] * 19
    places, named = search(shares, 25 * len(shares), Random(0))
    assert named == [20, 21]
    assert sum(map(len, places)) <= 25 * len(shares)
    assert len(places[20]) >= 4 * min(map(len, places)) >= 4 * ROUNDS[0]


def test_noise_alone_is_seldom_named():
    named = [search([0.5] * 40, 1000, Random(seed))[1] for seed in range(10)]
    assert sum(map(len, named)) <= 1


def test_a_move_between_two_other_answers_counts():
    assert importance(["A"] * 4 + ["B"] * 36, ["A"] * 4 + ["C"] * 36).value == pytest.approx(0.9)


def test_a_side_without_answers_is_unknown():
    assert importance([None] * 6, ["A"] * 6) is None
    assert importance([], ["A"] * 6) is None
