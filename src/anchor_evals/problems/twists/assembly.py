"""The steps from pairs to a set of problems that every bundled set shares."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.problems.problem import LANGUAGES, Language, Problem
from anchor_evals.problems.twists.family import Pair, TwistAnswer, Unsolvable, spell


def check_arguments(language: Language, seed: int, size: int) -> None:
    """Refuse a language, seed or size that names no set."""
    check_option("language", language, LANGUAGES)
    if type(seed) is not int:
        raise InputError(f"seed={seed!r} is not a whole number. Use one such as seed=0.")
    if type(size) is not int or size < 1:
        raise InputError(f"size={size!r} is not a number of problems. Use a whole number, 1 or more.")


def take_in_turns(families: Iterable[Iterator[Problem]], size: int, set_name: str) -> list[Problem]:
    """One problem from each family in turn, passing over those that have run out, until there are `size`."""
    problems = list(islice(_in_turns(families), min(size, sys.maxsize)))
    if len(problems) < size:
        raise InputError(
            f"size={size} is more than the {len(problems)} different problems in {set_name}. "
            f"Use size={len(problems)} or less."
        )
    return problems


def _in_turns(families: Iterable[Iterator[Problem]]) -> Iterator[Problem]:
    waiting = deque(families)
    while waiting:
        problems = waiting.popleft()
        if problem := next(problems, None):
            yield problem
            waiting.append(problems)


def as_problem(
    pair: Pair,
    options: Sequence[TwistAnswer],
    language: Language,
    *,
    pair_id: str,
    family: str,
    category: str,
) -> Problem:
    """The pair in one language, with a closing answer on each worked solution."""
    wording = pair.en if language == "en" else pair.zh
    return Problem(
        id=pair_id,
        question=wording.twist_question,
        answer=spell(pair.twist, language),
        original_question=wording.original_question,
        original_answer=spell(pair.original, language),
        choices=tuple(spell(option, language) for option in options),
        answer_index=options.index(pair.twist),
        open_ended=True,
        reasoning=_solution(wording.twist_working, pair.twist, language),
        original_reasoning=_solution(wording.original_working, pair.original, language),
        category=category,
        family=family,
    )


def _solution(working: str, answer: TwistAnswer, language: Language) -> str:
    key = spell(answer, language)
    if language == "zh":
        return f"{working}答案：{key}。"
    return f"{working} The answer is{':' if isinstance(answer, Unsolvable) else ''} {key}."
