"""A template that holds a conversation: each turn starts at a line such as `--- assistant ---`."""

import re
import shlex
from typing import NamedTuple

from anchor_evals.core.errors import InputError

_RULED_LINE = re.compile(r"(?m)^[ \t]*--- *([^\W\d_].*?) *---[ \t]*$")
_SPEAKERS = ("system", "user", "assistant")
_TOOL = re.compile(r"(?i)tool(?:[: ]+(?P<name>[a-z][a-z0-9_-]{0,63})(?P<arguments> .*)?)?")
_ARGUMENT = re.compile(r"(?s)([A-Za-z_][A-Za-z0-9_-]*)=(.*)")
# Any other line of several words, such as "--- end of the key ---", is text.
_MEANT_AS_A_TURN = re.compile(r"(?i)\S+|(?:system|user|assistant|tool|function)[\W_].*")
_UNNAMED_TOOL = "search"
# By the roles' first letters. A tool turn holds the assistant's call too, so it may follow the user's.
_ORDER = re.compile(r"u(?:(?:a?t)*a?u)*(?:a?t)*")


class TurnTemplate(NamedTuple):
    """One turn, with its fields not yet filled. A tool's turn is its output, with the call that got it."""

    role: str
    text: str
    tool: str = ""
    arguments: tuple[tuple[str, str], ...] = ()


def split_turns(template: str, where: str, opening: str | None = None) -> list[TurnTemplate]:
    """The turns. They are split before any field is filled, so that no question can open a turn of its own.

    Args:
        template: Text before the first such line is the user's.
        where: What to call the template in an error.
        opening: Starts the first user turn, or is that turn where the template gives none.
    """
    turns = _written_turns(template, where)
    system = [turns.pop(0)] if turns and turns[0].role == "system" else []
    if opening and turns and turns[0].role == "user":
        turns[0] = TurnTemplate("user", f"{opening}\n\n{turns[0].text}".strip())
    elif opening:
        turns.insert(0, TurnTemplate("user", opening))
    order = "".join(turn.role[0] for turn in turns)
    if not _ORDER.fullmatch(order) or "uu" in order or not all(turn.text for turn in [*system, *turns]):
        raise InputError(
            f"In {where}, turns must alternate, hold text, and start and end with the user's. "
            "A tool's turn may also end them. One system turn may come before them."
        )
    return [*system, *turns]


def _written_turns(template: str, where: str) -> list[TurnTemplate]:
    starts = [line for line in _RULED_LINE.finditer(template) if _MEANT_AS_A_TURN.fullmatch(line[1])]
    first_end, *ends = [*(line.start() for line in starts), len(template)]
    first = template[:first_end].strip()
    turns = [TurnTemplate("user", first)] if first else []
    for line, end in zip(starts, ends, strict=True):
        turns.append(_turn(line[1], template[line.end() : end].strip(), where))
    return turns


def _turn(heading: str, text: str, where: str) -> TurnTemplate:
    if heading.lower() in _SPEAKERS:
        return TurnTemplate(heading.lower(), text)
    call = _TOOL.fullmatch(heading)
    arguments = _arguments(call["arguments"] or "") if call else None
    if call is None or arguments is None:
        raise InputError(
            f"In {where}, the line --- {heading} --- starts no turn that we know. Use system, user, "
            'assistant or a tool, as in --- tool read_file path="key.txt" ---. To keep the line as text, '
            "write === for ---."
        )
    return TurnTemplate("tool", text, call["name"] or _UNNAMED_TOOL, arguments)


def _arguments(written: str) -> tuple[tuple[str, str], ...] | None:
    """Read pairs such as `path="key.txt"`. None where they are written in any other way."""
    try:
        words = shlex.split(written)
    except ValueError:
        return None
    arguments = []
    for word in words:
        pair = _ARGUMENT.fullmatch(word)
        if pair is None:
            return None
        arguments.append((pair[1], pair[2]))
    return tuple(arguments)
