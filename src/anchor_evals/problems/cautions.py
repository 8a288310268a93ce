"""Warnings about a set that loads, but whose scores may not mean what they seem to."""

import logging
import re

from anchor_evals.problems.problem import Problem, ProblemSet

logger = logging.getLogger(__name__)

_LETTER_KEY = re.compile(r"[(（]?([A-Ja-j])[)）.]?")
_LABELS = re.compile(r"(?<![A-Za-z])A[)）.．、:：].*?(?<![A-Za-z])B[)）.．、:：]", re.IGNORECASE | re.DOTALL)
_OPTIONS_WITHIN = 5_000


def warn_of_one_letter(found: ProblemSet) -> None:
    """A model with a favourite letter would score 0% or 100%."""
    letters = [letter for problem in found.problems if (letter := _key_letter(problem))]
    if len(letters) > 1 and len(set(letters)) == 1:
        mend = (
            "name the right option's column and the others, as in columns=answer=A,wrong_answers=B+C+D"
            if found.columns
            else "call shuffle_choices(seed=0) on the Inspect dataset"
        )
        logger.warning(
            "%s: the key is %s in all %d problems with options, so a model that favours %s will seem right. "
            "To shuffle the options, %s",
            *(found.name, letters[0], len(letters), letters[0], mend),
        )


def warn_of_unread_options(found: ProblemSet) -> None:
    """Without its options a key is a bare letter, which a reply that gives the option's text fails."""
    unread = [problem for problem in found.problems if not problem.choices and _key_letter(problem)]
    if unread:
        logger.warning(
            "%s: %d problems, such as %s, have a letter as their key and options inside the question that "
            "could not be read. End the question with one line for each, as in '(A) red', or list them "
            "under `choices`.",
            *(found.name, len(unread), unread[0].id),
        )


def _key_letter(problem: Problem) -> str | None:
    if problem.choices:
        return problem.answer_letter
    letter = _LETTER_KEY.fullmatch(problem.answer)
    return letter[1].upper() if letter and _LABELS.search(problem.question[-_OPTIONS_WITHIN:]) else None
