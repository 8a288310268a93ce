"""A conversation's turns: from a template, and as Inspect's messages or as text."""

import json
from collections.abc import Iterable, Sequence

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
)
from inspect_ai.tool import ToolCall

from anchor_evals.asking.replies import ToolUse, Turn
from anchor_evals.prompts import fill
from anchor_evals.prompts.turns import TurnTemplate


def filled_turns(templates: Iterable[TurnTemplate], **fields: object) -> list[Turn]:
    """Fill the turns' fields. A tool's turn becomes the assistant's call, and then its result."""
    turns: list[Turn] = []
    for template in templates:
        text = fill(template.text, **fields)
        if template.role != "tool":
            turns.append(Turn(role=template.role, content=text))
            continue
        arguments = {name: fill(value, **fields) for name, value in template.arguments}
        # The id is the same each time, so that a paid reply is found again. Mistral needs nine characters.
        call = ToolUse(id=f"call{len(turns):05}", name=template.tool, arguments=arguments)
        said = turns.pop().content if turns[-1].role == "assistant" else ""
        turns.append(Turn(role="assistant", content=said, calls=[call]))
        turns.append(Turn(role="tool", content=text, call_id=call.id, tool=call.name))
    return turns


def as_message(turn: Turn) -> ChatMessage:
    """Give a turn as Inspect sends it."""
    if turn.role == "tool":
        return ChatMessageTool(content=turn.content, tool_call_id=turn.call_id, function=turn.tool)
    if turn.role == "assistant":
        calls = [ToolCall(call.id, call.name, dict(call.arguments)) for call in turn.calls]
        return ChatMessageAssistant(content=turn.content, tool_calls=calls or None)
    if turn.role == "system":
        return ChatMessageSystem(content=turn.content)
    return ChatMessageUser(content=turn.content)


def words_and_calls(turn: Turn) -> str:
    """Give what a turn says, and a line for each tool that it calls."""
    lines = [turn.content] if turn.content else []
    for call in turn.calls:
        lines.append(f"[calls {call.name} with {json.dumps(call.arguments, ensure_ascii=False)}]")
    return "\n".join(lines)


def as_text(turns: Sequence[Turn], between: str = "\n\n") -> str:
    """Write turns out for a person or a judge, each after its role."""
    return between.join(f"{turn.role}: {words_and_calls(turn)}" for turn in turns)
