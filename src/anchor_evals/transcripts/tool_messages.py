"""Tool calls and results as each service writes them, brought to one form."""

import json
from typing import Any

from anchor_evals.asking.replies import ToolUse

_RESULT_KINDS = ("tool_result", "function_call_output", "custom_tool_call_output")
_CALL_KINDS = ("tool_use", "function_call", "custom_tool_call", "tool_call")


def with_results_apart(messages: list[Any]) -> list[Any]:
    """Give the messages with each tool's result as a message of the role `tool`.

    Anthropic and Google put a result in a message of the user's, and OpenAI's Responses API gives it no role.
    """
    apart: list[Any] = []
    for message in messages:
        if result := _result(message):
            apart.append(result)
            continue
        name, blocks = _blocks(message)
        others = [block for block in blocks if not _result(block)]
        apart += filter(None, map(_result, blocks))
        if len(others) == len(blocks):
            apart.append(message)
        elif others:
            apart.append(message | {name: others})
    return apart


def calls_in(message: Any, place: int) -> list[ToolUse]:
    """Give the calls of the message at this place. One that has no id gets one."""
    if not isinstance(message, dict):
        return []
    listed = message.get("tool_calls")
    written = list(listed) if isinstance(listed, list) else []
    written.append(message.get("function_call"))
    for block in filter(_is_block, [message, *_blocks(message)[1]]):
        written.append(block if block.get("type") in _CALL_KINDS else block.get("functionCall"))
    calls = []
    for number, call in enumerate(filter(_is_block, written)):
        function = call["function"] if _is_block(call.get("function")) else call
        calls.append(
            ToolUse(
                id=str(call.get("call_id") or call.get("id") or f"call{place:03}{number:02}"),
                name=str(function.get("name") or function.get("function") or "tool"),
                arguments=_arguments(
                    function.get("arguments") or function.get("input") or function.get("args")
                ),
            )
        )
    return calls


def _is_block(value: Any) -> bool:
    return isinstance(value, dict)


def _blocks(message: Any) -> tuple[str, list[Any]]:
    """Give the name under which a message holds a list of blocks, and that list."""
    for name in ("content", "parts"):
        if _is_block(message) and isinstance(message.get(name), list):
            return name, message[name]
    return "content", []


def _result(block: Any) -> dict[str, Any] | None:
    if not _is_block(block):
        return None
    if _is_block(block.get("functionResponse")):
        block = block["functionResponse"]
    elif block.get("type") not in _RESULT_KINDS and not _is_bare_result(block):
        return None
    output = block.get("content") or block.get("output") or block.get("response") or block.get("error")
    return {
        "role": "tool",
        "content": _output_text(output),
        "call_id": block.get("tool_call_id") or block.get("tool_use_id") or block.get("call_id"),
        "name": block.get("name") or block.get("function"),
    }


def _is_bare_result(message: dict[str, Any]) -> bool:
    """Say whether a message is itself a tool's result, and does not hold such results as blocks."""
    return message.get("role") in ("tool", "function") and not any(map(_result, _blocks(message)[1]))


def _output_text(output: Any) -> str:
    """A tool may return any data. What is not text is kept as JSON."""
    if output is None or isinstance(output, str):
        return output or ""
    if isinstance(output, list):
        return "\n".join(map(_output_text, output))
    if _is_block(output) and "type" in output and isinstance(output.get("text"), str):
        return str(output["text"])
    return json.dumps(output, ensure_ascii=False, default=str)


def _arguments(written: Any) -> dict[str, Any]:
    """Arguments that are no JSON object are kept whole, as `input`."""
    if not written:
        return {}
    try:
        parsed = json.loads(written if isinstance(written, str) else json.dumps(written, default=str))
    except (ValueError, TypeError, RecursionError):
        parsed = str(written)
    return parsed if isinstance(parsed, dict) else {"input": parsed}
