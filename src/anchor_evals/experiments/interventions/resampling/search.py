"""Where the next draws go: first to every place, and then to the sentences that are still in doubt.

Place k is the chain with its first k sentences kept, so a chain has one place more than it has sentences.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import sqrt

from anchor_evals.experiments.interventions.resampling.intervals import (
    ROUNDS,
    Answers,
    compared_draws,
    importance,
    is_decisive,
)
from anchor_evals.experiments.interventions.resampling.smoothing import smooth

_LEAST_CHANCE = 0.003
"""A sentence is let go once a jump across it is less likely than this."""
_DRAWS_TO_CONFIRM = 24
"""A sentence that looks decisive on fewer draws than this comes before all others."""
_WIDEST = 0.25
"""Spare tokens narrow a decisive sentence's interval to this, so that early luck weighs little."""
_SPARE = 0.02
"""That is as urgent as a jump which has this chance."""
_MOST_ANSWERS = 6
_BATCH = 0.1
"""The share of the tokens left that is spent before the search looks again."""

# Most sentences' draws are the same from one look to the next.
_remembered_importance = lru_cache(maxsize=4096)(importance)


def next_draws(places: Sequence[Answers], costs: Sequence[float], tokens_left: float) -> dict[int, int]:
    """Give the number of further draws to ask for, by place. Nothing is given once the search is over.

    Args:
        places: The answers so far, at each place.
        costs: The tokens that one more draw is expected to take, at each place.
        tokens_left: What remains of the budget.
    """
    fewest = min(len(answers) for answers in places)
    if fewest >= ROUNDS[0]:
        return _follow_doubts(places, costs, tokens_left)
    affordable = int(tokens_left / sum(costs))
    # One draw shows what the others will cost, and half of what is left allows for longer ones.
    draws = min(ROUNDS[0] - fewest, max(affordable // 2, 1) if fewest else 1, affordable)
    return dict.fromkeys(range(len(places)), draws) if draws > 0 else {}


def _follow_doubts(places: Sequence[Answers], costs: Sequence[float], tokens_left: float) -> dict[int, int]:
    """Take the sentences one round further, starting where a jump is likeliest for the tokens."""

    def price(draws: dict[int, int]) -> float:
        return sum(count * costs[place] for place, count in draws.items())

    steps = []
    for sentence, chance in enumerate(jump_chances(places)):
        doubt, step = _doubt(places[sentence], places[sentence + 1], chance), _next_round(places, sentence)
        if doubt >= _LEAST_CHANCE and step:
            steps.append((doubt / sqrt(price(step)), step))
    batch: dict[int, int] = {}
    for _, step in sorted(steps, key=lambda ranked: -ranked[0]):
        larger = batch | {place: max(count, batch.get(place, 0)) for place, count in step.items()}
        if price(larger) <= tokens_left:
            batch = larger
        if price(batch) >= _BATCH * tokens_left:
            break
    return batch


def jump_chances(places: Sequence[Answers]) -> list[float]:
    """Give for each sentence the chance that one of the commonest answers jumps across it."""
    counts = Counter(answer for answers in places for answer in answers if answer is not None)
    chances = [smooth(answer, places).jump_chances for answer, _ in counts.most_common(_MOST_ANSWERS)]
    return [float(max(at_sentence)) for at_sentence in zip(*chances, strict=True)] or [0.0] * (
        len(places) - 1
    )


def _doubt(before: Answers, after: Answers, jump_chance: float) -> float:
    size = compared_draws(before, after)
    moved = _remembered_importance(tuple(before[:size]), tuple(after[:size]))
    if moved and is_decisive(moved):
        if size < _DRAWS_TO_CONFIRM:
            return 1.0
        return _SPARE if moved.high - moved.low > _WIDEST else 0.0
    return jump_chance


def _next_round(places: Sequence[Answers], sentence: int) -> dict[int, int]:
    """Give the draws that take both sides of a sentence to their next round, if there is one."""
    done = compared_draws(places[sentence], places[sentence + 1])
    if done == ROUNDS[-1]:
        return {}
    size = ROUNDS[ROUNDS.index(done) + 1]
    sides = (sentence, sentence + 1)
    return {place: size - len(places[place]) for place in sides if len(places[place]) < size}
