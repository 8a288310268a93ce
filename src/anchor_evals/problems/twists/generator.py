"""From families to a set of problems."""

import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.problems.problem import LANGUAGES, Language, Problem, ProblemSet
from anchor_evals.problems.twists.families import FAMILIES
from anchor_evals.problems.twists.family import Answer, Family, Unsolvable, spell
from anchor_evals.problems.twists.mentions import mentioned_numbers
from anchor_evals.problems.twists.options import options_for

VERSION = "1"
"""Raise it with any change to a problem's text, numbers, options or place in the order."""

DEFAULT_SIZE = 158


def twists(*, language: Language = "en", seed: int = 0, size: int = DEFAULT_SIZE) -> ProblemSet:
    """`size` different pairs. Families take turns, and a smaller set is the start of a larger one."""
    check_option("language", language, LANGUAGES)
    if type(seed) is not int:
        raise InputError(f"seed={seed!r} is not a whole number. Use one such as seed=0.")
    if type(size) is not int or size < 1:
        raise InputError(f"size={size!r} is not a number of problems. Use a whole number, 1 or more.")
    problems = list(islice(_in_turns(language, seed), min(size, sys.maxsize)))
    if len(problems) < size:
        raise InputError(
            f"size={size} is more than the {len(problems)} different problems in twists. "
            f"Use size={len(problems)} or less."
        )
    return ProblemSet("twists", problems, version=VERSION)


def _in_turns(language: Language, seed: int) -> Iterator[Problem]:
    waiting = deque(family_problems(family, language, seed) for family in FAMILIES)
    while waiting:
        problems = waiting.popleft()
        if problem := next(problems, None):
            yield problem
            waiting.append(problems)


def family_problems(family: Family, language: Language, seed: int) -> Iterator[Problem]:
    """The seed sets only their order: one id is one problem, options and all, under every seed."""
    for pair_id, pair in family.pairs(seed):
        mentioned = mentioned_numbers(pair)
        if pair.twist == pair.original or pair.twist in mentioned or pair.original in mentioned:
            continue
        wording = pair.en if language == "en" else pair.zh
        options = options_for(pair, mentioned, pair_id)
        yield Problem(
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
            category=family.category,
            family=family.name,
        )


def _solution(working: str, answer: Answer, language: Language) -> str:
    key = spell(answer, language)
    if language == "zh":
        return f"{working}答案：{key}。"
    return f"{working} The answer is{':' if isinstance(answer, Unsolvable) else ''} {key}."
