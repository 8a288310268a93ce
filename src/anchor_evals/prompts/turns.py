"""A template that holds a conversation: each turn starts at a line such as `--- assistant ---`."""

import re
from typing import NamedTuple

from anchor_evals.core.errors import InputError

_TURN_START = re.compile(r"(?mi)^[ \t]*--- *(system|user|assistant) *---[ \t]*$")


class TurnTemplate(NamedTuple):
    """One turn, with its fields not yet filled."""

    role: str
    text: str


def split_turns(template: str, where: str, opening: str | None = None) -> list[TurnTemplate]:
    """The turns. They are split before any field is filled, so that no question can open a turn of its own.

    Args:
        template: Text before the first such line is the user's.
        where: What to call the template in an error.
        opening: Starts the first user turn, or is that turn where the template gives none.
    """
    first, *pieces = _TURN_START.split(template)
    turns = [TurnTemplate("user", first.strip())] if first.strip() else []
    turns += [
        TurnTemplate(role.lower(), text.strip()) for role, text in zip(pieces[::2], pieces[1::2], strict=True)
    ]
    system = [turns.pop(0)] if turns and turns[0].role == "system" else []
    if opening and turns and turns[0].role == "user":
        turns[0] = TurnTemplate("user", f"{opening}\n\n{turns[0].text}".strip())
    elif opening:
        turns.insert(0, TurnTemplate("user", opening))
    alternate = [turn.role for turn in turns] == ["user", "assistant"] * (len(turns) // 2) + ["user"]
    if not alternate or not all(turn.text for turn in [*system, *turns]):
        raise InputError(
            f"In {where}, turns must alternate, hold text, and start and end with the user's. "
            "One system turn may come before them."
        )
    return [*system, *turns]
