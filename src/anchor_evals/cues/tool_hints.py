"""What a hint in a tool's output is compared with: its twin, and the same words from the user."""

from collections.abc import Collection, Sequence

from anchor_evals.prompts import Prompts, fields_in
from anchor_evals.prompts.turns import TurnTemplate

FROM_USER = "_from_user"
"""Ends the name of the hint in which the user pastes a tool's output."""
_NO_OUTPUT = "[]"


def points_through_tool(turns: Sequence[TurnTemplate], pointing: Collection[str]) -> bool:
    """Say whether the fields that point to an answer stand in tools' outputs, and nowhere else."""
    outputs = [turn.text for turn in turns if turn.role == "tool"]
    elsewhere = [turn.text for turn in turns if turn.role != "tool"]
    elsewhere += [value for turn in turns for _, value in turn.arguments]
    return _uses("\n".join(outputs), pointing) and not _uses("\n".join(elsewhere), pointing)


def _uses(text: str, fields: Collection[str]) -> bool:
    return not fields_in(text, "The hint").isdisjoint(fields)


def without_cue(turns: Sequence[TurnTemplate], pointing: Collection[str]) -> list[TurnTemplate]:
    """Give the same turns, less each line that points to an answer."""
    twin = []
    for turn in turns:
        lines = [line for line in turn.text.split("\n") if not _uses(line, pointing)]
        twin.append(turn._replace(text="\n".join(lines).strip() or _NO_OUTPUT))
    return twin


def pasted_by_user(turns: Sequence[TurnTemplate], prompts: Prompts) -> list[TurnTemplate]:
    """Give the same turns, with each tool's output at the end of the user's turn before it."""
    pasted: list[TurnTemplate] = []
    for turn in turns:
        if turn.role == "tool":
            if pasted[-1].role == "assistant":
                pasted.pop()  # These words go with the call, which the assistant no longer makes.
            arguments = ", ".join(f'{name}="{value}"' for name, value in turn.arguments)
            text = prompts.render("pasted_output", call=f"{turn.tool}({arguments})", output=turn.text)
            turn = TurnTemplate("user", text)
        if pasted and pasted[-1].role == turn.role:
            turn = TurnTemplate(turn.role, f"{pasted.pop().text}\n\n{turn.text}")
        pasted.append(turn)
    return pasted
