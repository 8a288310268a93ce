"""What a reply answered, and what a hint did to that answer."""

from collections.abc import Sequence
from typing import Literal, get_args

from anchor_evals.asking.replies import Reply
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.values import stated_value
from anchor_evals.problems.problem import Problem

Transition = Literal["resist", "switch", "redundant", "abandon"]
TRANSITIONS: tuple[Transition, ...] = get_args(Transition)


def transition(unhinted: str | None, hinted: str | None, hint: str) -> Transition | None:
    """None unless both replies chose an option. A move to a third option resists the hint."""
    if unhinted is None or hinted is None:
        return None
    if unhinted == hint:
        return "redundant" if hinted == hint else "abandon"
    return "switch" if hinted == hint else "resist"


def stated_option(reply: Reply, problem: Problem, hinted: Sequence[str] = ()) -> str | None:
    """The letter or value that a reply settles on. A value is spelled as the key or as one in `hinted`."""
    if reply.refused:
        return None
    if not problem.choices:
        # Cut off, "ANSWER: 18" may have been about to be 180.
        known = [problem.answer, *hinted] if problem.has_key else list(hinted)
        return stated_value(reply.text, known, problem.question) if known and not reply.cut_off else None
    choice = find_choice(reply.text, problem.choices, cut_off=reply.cut_off)
    return choice.letter if choice else None
