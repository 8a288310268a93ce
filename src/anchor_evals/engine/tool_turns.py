"""Tool calls and results in a chat template. Many templates leave them out without a word."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from anchor_evals.core.errors import InputError

Message = Mapping[str, Any]


def quoted_message(message: Message, quote: Callable[[str], str]) -> dict[str, Any]:
    """Give a message with `quote` applied to its text and to its calls' arguments."""
    quoted = {**message, "content": quote(message["content"])}
    if message.get("tool_calls"):
        quoted["tool_calls"] = []
        for call in message["tool_calls"]:
            arguments = {
                name: quote(value) if isinstance(value, str) else value
                for name, value in call["function"]["arguments"].items()
            }
            quoted["tool_calls"].append({**call, "function": {**call["function"], "arguments": arguments}})
    return quoted


def check_tool_turns_shown(messages: Sequence[Message], render: Callable[[Sequence[Message]], str]) -> None:
    """Refuse a template whose prompt stays the same when a call or a result changes."""
    for place, message in enumerate(messages):
        if message["role"] == "tool":
            changed = {**message, "content": f"{message['content']} changed"}
        elif message.get("tool_calls"):
            *calls, last = message["tool_calls"]
            renamed = {**last, "function": {**last["function"], "name": "another_tool"}}
            changed = {**message, "tool_calls": [*calls, renamed]}
        else:
            continue
        if render([*messages[:place], changed, *messages[place + 1 :]]) == render(messages):
            raise InputError(
                "This prompt has tool turns, and the model's chat template would leave a call or its result "
                "out. Use a model that was trained with tools, such as Qwen3, or a prompt without them."
            )
