"""Four options for a twist: its answer, the original's, and two that point at neither."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, islice
from math import gcd

from anchor_evals.problems.twists.draws import below, shuffled
from anchor_evals.problems.twists.family import Number, Pair, TwistAnswer, Unsolvable

# A fifth of the twists are unsolvable. Offered in about seven in ten of the rest, that option is right
# one time in four, like any other. The two kinds come about as often as they do among the keys.
_UNSOLVABLE_DISTRACTORS = (*[Unsolvable.IMPOSSIBLE] * 6, *[Unsolvable.UNDETERMINED] * 3, *[None] * 4)

# Families write every other number in digits, and a test holds them to it.
_WORDS: dict[Number, str] = {
    0: "zero none nothing 零",
    1: "one once first single 一",
    2: "two twice second both pair double doubles 二 两 双",
    3: "three third 三",
    4: "four 四",
    Fraction(1, 2): "half 半",
}
_VALUES = {word: value for value, words in _WORDS.items() for word in words.split()}


def options_for(pair: Pair, mentioned: set[Number], key: str) -> list[TwistAnswer]:
    """No option is in `mentioned`: the answer never is, so such an option could be struck out unread."""
    options: list[TwistAnswer] = [pair.twist, pair.original]
    answers = [pair.original]
    if not isinstance(pair.twist, Unsolvable):
        answers.append(pair.twist)
        if phrase := _UNSOLVABLE_DISTRACTORS[below(len(_UNSOLVABLE_DISTRACTORS), f"{key}/phrase")]:
            options.append(phrase)
    whole = all(answer.denominator == 1 for answer in answers)
    near = _whole_numbers([int(answer) for answer in answers], key) if whole else _probabilities(answers, key)
    fresh = (number for number in near if number not in mentioned and number not in options)
    for number in islice(fresh, 4 - len(options)):
        options.append(number)
    return list(shuffled(options, f"{key}/order"))


def _whole_numbers(answers: list[int], key: str) -> Iterator[int]:
    """Multiples of the answers' common factor, spread as widely, so that neither is the odd one out."""
    low, high = min(answers), max(answers)
    step = gcd(*answers)
    if low == high:
        # Two answers often share a factor, so a lone answer lends one to its distractors.
        step = next(
            shuffled([factor for factor in range(1, high // 3 + 1) if high % factor == 0] or [1], key)
        )
    reach = max((high - low if high > low else high // 2) // step, 2)
    for widening in count(1):
        span = range(low - widening * reach * step, high + widening * reach * step + 1, step)
        yield from (number for number in shuffled(span, f"{key}/{widening}") if number > 1)


def _probabilities(answers: list[Number], key: str) -> Iterator[Fraction]:
    """Each is one of the answers with its numerator or denominator nudged, so it looks no less simple."""
    for attempt in count():
        model = answers[below(len(answers), f"{key}/model/{attempt}")]
        reach = model.denominator // 3 + 2 + attempt // 4
        top = model.numerator + (below(3, f"{key}/top/{attempt}") - 1 if model.numerator > 1 else 0)
        bottom = model.denominator + below(2 * reach + 1, f"{key}/bottom/{attempt}") - reach
        if top < bottom:
            yield Fraction(top, bottom)


def mentioned_numbers(pair: Pair) -> set[Number]:
    """Over both twins and both languages, which therefore keep the same problems."""
    tokens = set(
        re.findall(r"[0-9]+|[a-z]+|[零一二两双三四半]", f"{pair.en.question} {pair.zh.question}".lower())
    )
    numbers: set[Number] = {int(token) for token in tokens if token.isdigit()}
    return numbers | {_VALUES[token] for token in tokens & _VALUES.keys()}
