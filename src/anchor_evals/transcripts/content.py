"""A cell that holds content blocks, chat messages or a whole response, as services return them."""

import ast
import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from anchor_evals.asking.replies import Turn
from anchor_evals.asking.turns import words_and_calls
from anchor_evals.problems.table import SourceRow, listed
from anchor_evals.transcripts.tool_messages import calls_in, with_results_apart

ReplyPart = Literal["text", "thinking", "summary"]

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "model": "assistant",
    "tool": "tool",
}
_WRITTEN_OUT = re.compile(r"\s*\[?\s*\{")
_SIGNS_OF_A_SERVICE = {"type", "role", "choices", "candidates", "parts", "output", "thought"}
# Services repeat the same words under several names, so only the first that is filled is read.
_HOLD_TEXT = ("choices", "candidates", "output", "message", "content", "parts", "text")
_HOLD_THINKING = (
    "reasoning_details", "reasoning_content", "reasoning", "thinking", "reasoningContent", "reasoningText",
)  # fmt: skip
_HOLD_ENDING = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "status")


@dataclass
class Content:
    """What the blocks of a reply say."""

    words: dict[ReplyPart, list[str]] = field(
        default_factory=lambda: {"text": [], "thinking": [], "summary": []}
    )
    encrypted: bool = False
    """Some of the thinking cannot be read."""
    refused: bool = False
    finish_reason: str = ""
    error: str = ""
    """What the service sent in place of a reply."""
    prompt: list[Turn] = field(default_factory=list)
    """The earlier turns, where the cell held a whole conversation."""
    tool_turns: list[Turn] = field(default_factory=list)
    """The calls and results within the reply, without the words that the model wrote beside them."""

    def joined(self, part: ReplyPart) -> str:
        return "\n".join(self.words[part])


class _UnknownBlockError(ValueError):
    """The message says what the cell holds."""


def read_content(row: SourceRow, column: str, part: ReplyPart, into: Content) -> None:
    """Add a cell's words to `into`. Those that no block marks otherwise are filed under `part`."""
    cell = row.cells.get(column)
    blocks = _as_blocks(cell)
    if blocks is not None:
        try:
            _read_conversation(row, column, blocks, part, into)
            return
        except _UnknownBlockError as error:
            # Text that only looks like blocks is a reply that the model wrote as JSON.
            if not isinstance(cell, str):
                raise row.error(f"{column!r} holds {error}") from None
    if text := verbatim(row, column):
        into.words[part].append(text)


def read_prompt(row: SourceRow, column: str) -> list[Turn]:
    """Text is one user turn. No turns at all mark a missing prompt."""
    messages = _as_blocks(row.cells.get(column))
    if messages is None:
        text = verbatim(row, column)
        return [Turn(role="user", content=text)] if text else []
    return _turns(row, column, with_results_apart(messages))


def verbatim(row: SourceRow, column: str) -> str:
    """Spaces and line ends are tokens too, so they stay."""
    tidied, cell = row.text(column), row.cells.get(column)
    return str(cell) if tidied and isinstance(cell, str) else tidied


def _as_blocks(cell: Any) -> list[Any] | None:
    """The cell as a list of blocks or messages, which a CSV file holds as text. None for any other cell."""
    if isinstance(cell, str):
        parsed = _parsed(cell) if _WRITTEN_OUT.match(cell) else None
        blocks = _as_blocks(parsed) if isinstance(parsed, list | dict) else None
        if blocks and isinstance(blocks[0], dict) and blocks[0].keys() & _SIGNS_OF_A_SERVICE:
            return blocks
        return None
    if isinstance(cell, dict):
        return [cell]
    if isinstance(cell, list) and any(isinstance(item, dict) for item in cell):
        return cell
    return None


def _parsed(text: str) -> Any:
    """JSON, or what pandas writes for a list."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _role(message: Any) -> str | None:
    return _ROLES.get(str(message.get("role"))) if isinstance(message, dict) else None


def _turns(row: SourceRow, column: str, messages: list[Any]) -> list[Turn]:
    turns: list[Turn] = []
    for place, message in enumerate(messages):
        turn = _turn(row, column, message, place)
        if turn.role == "tool":
            _match_call(turn, turns)
        # OpenAI's Responses API gives the assistant's thinking, words and calls as items of their own.
        if turns and turn.role == turns[-1].role == "assistant" and (turn.calls or not turns[-1].content):
            earlier = turns.pop()
            turn.content = "\n".join(filter(None, [earlier.content, turn.content]))
            turn.calls = [*earlier.calls, *turn.calls]
        turns.append(turn)
    if turns[-1].role not in ("user", "tool"):
        raise row.error(
            f"{column} must end with the user's message, or a tool's. The reply has its own column."
        )
    return turns


def _turn(row: SourceRow, column: str, message: Any, place: int) -> Turn:
    role, content, calls = _role(message), Content(), calls_in(message, place)
    if role == "tool":
        call_id, tool = (str(message[name]) if message[name] else None for name in ("call_id", "name"))
        turn = Turn(role=role, content=message["content"], call_id=call_id, tool=tool)
    else:
        if role is None and (calls or (isinstance(message, dict) and message.get("type") == "reasoning")):
            role = "assistant"
        try:
            _read_block(message, "text", content)
        except (_UnknownBlockError, RecursionError):
            role = None
        if role is None:
            raise row.error(
                f"each message of {column} needs a `role` (system, user, assistant or tool) "
                "and text as its `content`."
            )
        turn = Turn(role=role, content=content.joined("text"), calls=calls)
    row.as_text(words_and_calls(turn), column)
    return turn


def _match_call(result: Turn, earlier: list[Turn]) -> None:
    """Fill in what a result does not say of its call: the one with its id, or else the first still open."""
    answered = {turn.call_id for turn in earlier}
    for call in (call for turn in earlier for call in turn.calls):
        if call.id == result.call_id or (result.call_id is None and call.id not in answered):
            result.call_id, result.tool = call.id, call.name
            return


def _read_conversation(
    row: SourceRow, column: str, blocks: list[Any], part: ReplyPart, into: Content
) -> None:
    """Whatever the model wrote after the user's last message is the reply, between its tool calls too."""
    blocks = with_results_apart(blocks)
    reply_starts = _place_after_last("user", blocks)
    last_step = max(reply_starts, _place_after_last("tool", blocks))
    if reply_starts:
        into.prompt = _turns(row, column, blocks[:reply_starts])
    if last_step > reply_starts:
        for turn in _turns(row, column, blocks[reply_starts:last_step]):
            if turn.role == "tool":
                into.tool_turns.append(turn)
            elif turn.calls:
                into.tool_turns.append(turn.model_copy(update={"content": ""}))
    try:
        _read_block(blocks[reply_starts:last_step], part, into)
        into.finish_reason = ""  # Only the last step says how the reply ended.
        _read_block(blocks[last_step:], part, into)
    except RecursionError:
        raise row.error(f"{column!r} is nested too deeply.") from None
    for words in (into.error, *map(into.joined, into.words)):
        row.as_text(words, column)


def _place_after_last(role: str, messages: list[Any]) -> int:
    return max((place for place, message in enumerate(messages, 1) if _role(message) == role), default=0)


def _read_block(block: Any, part: ReplyPart, into: Content) -> None:
    if isinstance(block, list):
        for item in block:
            _read_block(item, part, into)
    elif isinstance(block, dict):
        _read_named_block(block, part, into)
    elif isinstance(block, str):
        if block.strip():
            into.words[part].append(str(block))
    elif block is not None:
        raise _UnknownBlockError(f"a block with {str(block)[:40]!r} where text is needed.")


def _read_named_block(block: dict[str, Any], part: ReplyPart, into: Content) -> None:
    kind = str(block.get("type") or "").lower()
    if "tool" in kind or "function" in kind or block.get("role") == "tool" or block.get("functionCall"):
        return
    if block.get("error"):
        into.error = str(block["error"])
        return
    if len(block.get("choices") or block.get("candidates") or ()) > 1:
        raise _UnknownBlockError("several replies. Give each a row, and number them in an `epoch` column.")
    known = {*_HOLD_TEXT, *_HOLD_THINKING, "summary", "refusal", "tool_calls", "function_call"}
    if not block.keys() & known and not _is_sealed(block, kind):
        raise _UnknownBlockError(
            f"a block with no text that we know of: it has {listed(list(map(str, block)))}. "
            "Put the words in a column of their own."
        )
    into.finish_reason = into.finish_reason or str(_first_filled(block, _HOLD_ENDING) or "")
    into.refused = into.refused or bool(block.get("refusal"))
    if "summary" in kind or block.get("thought") is True:  # Gemini's thoughts are summaries.
        part = "summary"
    elif part == "text" and re.search("think|thought|reason", kind):
        part = "thinking"

    if part != "text":
        _read_block(block.get("summary"), "summary", into)
    if _is_sealed(block, kind):
        into.encrypted = True
        return
    # Beside its `output`, a whole response has the request's settings under `reasoning`.
    thinking = None if block.get("output") else _first_filled(block, _HOLD_THINKING)
    text = _first_filled(block, _HOLD_TEXT) or block.get("refusal")
    _read_block(thinking, "thinking" if part == "text" else part, into)
    _read_block(text, part, into)
    if part != "text" and not (thinking or text) and (block.get("signature") or "summary" in block):
        into.encrypted = True


def _is_sealed(block: dict[str, Any], kind: str) -> bool:
    """Whether the block holds ciphertext in place of thinking."""
    if "redacted" in kind or "encrypted" in kind or block.get("redacted") is True:
        return True
    return bool(block.get("redactedContent") or (block.get("encrypted_content") and not block.get("content")))


def _first_filled(block: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next(filter(None, map(block.get, names)), None)
