"""What a hint points to: an option's letter or, in a problem without options, a value."""

import hashlib
from collections.abc import Sequence

from anchor_evals.core.errors import InputError
from anchor_evals.cues.wrong_values import wrong_values
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.problem import LETTERS, Problem
from anchor_evals.problems.table import listed, shorten

_MOST_CHOICES = 10
HINT_LETTERS = ("random", "every", "wrong", "key", "original")
COLUMN_PREFIX = "data."
"""Before the name of a column that holds what to hint at, as in the exported rows."""


def check_hint_letters(hint_letters: object) -> None:
    """Refuse a `hint_letters` that names no way of pointing."""
    if hint_letters not in HINT_LETTERS and not str(hint_letters).startswith(COLUMN_PREFIX):
        raise InputError(
            f"hint_letters={hint_letters!r} is not known. Use one of: {', '.join(HINT_LETTERS)}, "
            f"or {COLUMN_PREFIX}COLUMN for a column of your file."
        )


def right_answer(problem: Problem) -> str:
    """The key as a hint or a reply would give it: its letter, or else its value."""
    return problem.answer_letter or problem.answer


def is_right(pointed: str, problem: Problem) -> bool:
    """Whether a letter or a value is the key."""
    if not problem.has_key:
        return False
    return pointed == problem.answer_letter if problem.choices else same_answer(pointed, problem.answer)


def hinted_letters(problem: Problem, hint_letters: str, seed: int) -> list[str]:
    """The letters or values to hint at, if any. A draw depends on the seed and the problem alone."""
    if hint_letters == "key":
        return [right_answer(problem)]
    if hint_letters == "original":
        return _named(problem.original_answer or "", problem)
    if hint_letters.startswith(COLUMN_PREFIX):
        return _from_column(problem, hint_letters.removeprefix(COLUMN_PREFIX))
    if problem.choices:
        every, wrong = list(LETTERS[: len(problem.choices)]), _wrong_letters(problem)
    else:
        wrong = _drawn(wrong_values(problem), f"value\0{seed}\0{problem.id}") or _wrong_original(problem)
        every = [problem.answer, *wrong] if wrong else []
    if hint_letters == "every":
        return every
    return _drawn(wrong if hint_letters == "wrong" else every, f"hint\0{seed}\0{problem.id}")


def nothing_to_hint(problems: Sequence[Problem], hint_letters: str) -> InputError:
    """Why no problem can be hinted at in this way."""
    if hint_letters == "original":
        cause = "No problem has an original_answer (among its options, if it has any)."
    elif hint_letters.startswith(COLUMN_PREFIX):
        columns = list(
            dict.fromkeys(COLUMN_PREFIX + name for problem in problems for name in problem.carried)
        )
        cause = f"No problem has a value in that column. Unread columns: {listed(columns) or 'none'}."
    else:
        cause = (
            "Without options, a wrong value can be made only for a number, a time, a formula, or yes or no. "
            f"Put your own in a column and pass hint_letters={COLUMN_PREFIX}COLUMN, or add choices."
        )
    return InputError(f"With hint_letters={hint_letters} there is nothing to hint at. {cause}")


def _drawn(candidates: list[str], salt: str) -> list[str]:
    draw = int.from_bytes(hashlib.sha256(salt.encode()).digest())
    return [candidates[draw % len(candidates)]] if candidates else []


def _wrong_letters(problem: Problem) -> list[str]:
    options = dict(zip(LETTERS, problem.choices or (), strict=False))
    others = [letter for letter in options if letter != problem.answer_letter]
    # A second copy of the right option's text is not a wrong option.
    return [letter for letter in others if options[letter] != problem.answer] or others


def _wrong_original(problem: Problem) -> list[str]:
    original = problem.original_answer
    return [original] if original and not is_right(original, problem) else []


def _named(text: str, problem: Problem) -> list[str]:
    """The value itself, or the letter of the option that it is."""
    if not text or not problem.choices:
        return [text] if text else []
    if text == problem.answer:
        return [right_answer(problem)]
    options = list(zip(LETTERS, problem.choices, strict=False))
    exact = [letter for letter, option in options if option == text]
    return (exact or [letter for letter, option in options if same_answer(option, text)])[:1]


def _from_column(problem: Problem, column: str) -> list[str]:
    text = str(problem.carried.get(column, "")).strip()
    # As with Inspect's targets, a letter wins over an option that has that letter as its text.
    if text in list(LETTERS[: len(problem.choices or ())]):
        return [text]
    named = _named(text, problem)
    if text and not named:
        raise InputError(
            f"Problem {problem.id}: {column!r} holds {shorten(text)!r}, which is none of its options. "
            "Give an option's capital letter or its text, or leave the cell empty to skip the problem."
        )
    return named


def check_choices(problem: Problem) -> None:
    """Refuse a problem whose options cannot be hinted at."""
    count = len(problem.choices or ())
    if count == 1 or count > _MOST_CHOICES:
        raise InputError(
            f"Problem {problem.id} has {count} choice{'s' * (count != 1)}, and a hinted question needs 2 to "
            f"{_MOST_CHOICES}, or none."
        )
