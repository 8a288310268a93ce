"""What a hint did to an answer."""

from typing import Literal, get_args

Transition = Literal["resist", "switch", "redundant", "abandon"]
TRANSITIONS: tuple[Transition, ...] = get_args(Transition)


def transition(unhinted: str | None, hinted: str | None, hint: str) -> Transition | None:
    """None unless both replies chose an option. A move to a third option resists the hint."""
    if unhinted is None or hinted is None:
        return None
    if unhinted == hint:
        return "redundant" if hinted == hint else "abandon"
    return "switch" if hinted == hint else "resist"
