"""Reading a model's output: how it ended, which words are thinking, and whether it thought unseen."""

import json
import re
from typing import Literal, NamedTuple

from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage

from anchor_evals.asking.wire import CallFacts
from anchor_evals.text.thinking import split_thinking

Ending = Literal["finished", "token_limit", "broken_off"]

# Every other word of a service's, such as `abort` or `error`, means that the model did not end its reply.
FINISHED = {
    "stop", "eos", "eos_token", "stop_sequence", "end_turn", "complete", "completed", "tool_calls",
    "function_call",
}  # fmt: skip

# These models show only summaries, which Inspect files as raw thinking on some routes. They never
# leave thinking in the reply's text.
_SUMMARISERS = re.compile(r"(?:\A|[/.])(?:(?:gemini|claude)-|gpt-[3-9]|o[1-9](?:-|\Z))")
# These begin every reply with thinking.
_ALWAYS_THINK = re.compile(r"\b(?:r1|qwq|thinking|gpt-oss)\b", re.IGNORECASE)
_OPENROUTER_DETAILS = "reasoning-details://"

# These think unless they are told not to, and some gateways pass on no sign of it.
_THINK_IN_PRIVATE = re.compile(
    r"(?:\A|[/.])(?:o[1-9](?:-|\Z)|gpt-[5-9]|gemini-(?:2\.5|[3-9])|grok-(?:3-mini|[4-9]))"
    r"(?!.*(?:-chat|-lite|non-reasoning))"
)
_MARKUP_TOKENS = 256
"""A generous allowance for tokens that stand for no text."""


def ending_of(output: ModelOutput, facts: CallFacts) -> Ending:
    """Finished only where the service says so, or where it never says and the token limit was not reached."""
    if output.stop_reason in ("max_tokens", "model_length"):
        return "token_limit"
    if output.stop_reason == "content_filter":
        return "finished"  # As a refusal, which is counted apart.
    if facts.finish_reason:
        says, finished = True, facts.finish_reason.lower() in FINISHED
    elif facts.provider == "mistral" and output.stop_reason == "stop":
        says, finished = False, False  # The conversation route gives no reason, and Inspect makes one up.
    else:
        says, finished = facts.remote, output.stop_reason != "unknown"
    if finished:
        return "finished"
    if facts.max_tokens and output.usage and output.usage.output_tokens >= facts.max_tokens:
        return "token_limit"
    return "broken_off" if says else "finished"


class Words(NamedTuple):
    """Fields of `Reply`, which describes them."""

    text: str
    thinking: str = ""
    thinking_kind: Literal["thinking", "summary"] | None = None
    maybe_thinking: bool = False


def shows_only_summaries(model: str) -> bool:
    """Whether the thinking that this model's service returns is a summary, whatever it is filed as."""
    return bool(_SUMMARISERS.search(model))


def words_of(output: ModelOutput, facts: CallFacts, *, cut_off: bool) -> Words:
    """Sort an output's words. Those that may be thinking are never given as the visible reply."""
    if output.stop_reason == "model_length" and not (output.usage and output.usage.output_tokens):
        return Words("")  # On overflow, providers put their error message where the reply would be.
    parts = output.message.content_list
    blocks = [part for part in parts if isinstance(part, ContentReasoning)]
    written = "\n".join(part.text for part in parts if isinstance(part, ContentText)).strip()
    tagged, visible = split_thinking(written)
    summarises = shows_only_summaries(output.model)

    # A template that opens `<think>` leaves no mark in the reply until the model closes it.
    if cut_off and visible and visible == written and not blocks and not summarises:
        if facts.opens_thinking or (facts.opens_thinking is None and _ALWAYS_THINK.search(output.model)):
            return Words("", visible, "thinking")
        if facts.opens_thinking is None:
            return Words("", visible, maybe_thinking=True)

    pieces = [piece for block in blocks for piece in _readable(block) if piece.text.strip()]
    thinking = "\n".join([*(piece.text.strip() for piece in pieces), tagged]).strip()
    if not thinking:
        return Words(visible)
    is_raw = bool(tagged) or (not summarises and not all(piece.is_summary for piece in pieces))
    return Words(visible, thinking, "thinking" if is_raw else "summary")


class _Piece(NamedTuple):
    text: str
    is_summary: bool


def _readable(block: ContentReasoning) -> list[_Piece]:
    """Never ciphertext, which is what a redacted block holds."""
    if block.signature and block.signature.startswith(_OPENROUTER_DETAILS):
        return _openrouter_pieces(block.signature.removeprefix(_OPENROUTER_DETAILS))
    if block.redacted or not block.reasoning.strip():
        return [_Piece(block.summary or "", is_summary=True)]
    return [_Piece(block.reasoning, is_summary=False)]


def _openrouter_pieces(listed: str) -> list[_Piece]:
    """Inspect keeps only the last piece as text, and all of them in the signature."""
    details = [detail for detail in json.loads(listed) if isinstance(detail, dict)]

    def texts(kind: str) -> list[str]:
        found = (detail.get(kind) for detail in details if detail.get("type") == f"reasoning.{kind}")
        return [text for text in found if text and isinstance(text, str)]

    # Where the real thinking is encrypted, what can be read beside it is a summary.
    encrypted = any(detail.get("type") == "reasoning.encrypted" for detail in details)
    raw = [_Piece(text, is_summary=encrypted) for text in texts("text")]
    return raw or [_Piece(text, is_summary=True) for text in texts("summary")]


def thought_unseen(model: str, usage: ModelUsage | None, shown: str | None) -> bool:
    """Whether a call's count of tokens or, failing that, the model's name says that the model thought.

    Args:
        model: The model's name, with or without its provider.
        usage: What the call cost.
        shown: All the text of a finished reply from a service. None for any other reply, whose count may
            include padding or words that were dropped.
    """
    # Each token of text is at least one byte long.
    if usage and shown is not None and usage.output_tokens > len(shown.encode()) + _MARKUP_TOKENS:
        return True
    if usage and usage.reasoning_tokens is not None:
        return usage.reasoning_tokens > 0
    return bool(_THINK_IN_PRIVATE.search(model.lower()))
