"""Inspect's messages into what a chat template takes, and a generation back into Inspect's forms."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from inspect_ai.model import (
    ChatMessage,
    Content,
    ContentReasoning,
    ContentText,
    Logprob,
    Logprobs,
    TopLogprob,
)

from anchor_evals.core.errors import InputError
from anchor_evals.engine.chat import Begun, Chat
from anchor_evals.text.thinking import CLOSES, OPENS, ends_in_thinking, split_thinking

if TYPE_CHECKING:  # It imports torch, which a hosted model must not need.
    from anchor_evals.engine.sampling import TokenLogprobs


def read_messages(messages: Sequence[ChatMessage]) -> tuple[list[dict[str, Any]], Begun | None]:
    """The finished turns, and the begun reply if the last message is the assistant's.

    Thinking in finished turns is left out, as the templates of thinking models do.
    """
    kinds = {part.type for message in messages for part in message.content_list}
    if others := kinds - {"text", "reasoning"}:
        raise InputError(
            f"anchor/ models read text only, and this prompt holds: {', '.join(sorted(others))}."
        )
    turns = [template_message(message) for message in messages]
    if len(messages) > 1 and messages[-1].role == "assistant":
        return turns[:-1], _begun(messages[-1])
    return turns, None


def template_message(message: ChatMessage) -> dict[str, Any]:
    """Give a message in the form that Hugging Face's chat templates read."""
    turn: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        turn |= {"tool_call_id": message.tool_call_id, "name": message.function}
    elif message.role == "assistant" and message.tool_calls:
        turn["tool_calls"] = []
        for call in message.tool_calls:
            function = {"name": call.function, "arguments": call.arguments}
            turn["tool_calls"].append({"id": call.id, "type": "function", "function": function})
    return turn


def _begun(message: ChatMessage) -> Begun | None:
    thinking = text = ""
    for part in message.content_list:
        if isinstance(part, ContentText):
            text += part.text
        elif isinstance(part, ContentReasoning):
            if text or part.redacted:
                raise InputError(
                    "The last assistant message cannot be continued: its thinking is redacted or follows "
                    "its text. Give readable thinking first, then any text."
                )
            thinking += part.reasoning
    token_ids = (message.metadata or {}).get("token_ids") or ()
    return Begun(thinking, text, token_ids) if thinking or text else None


def reply_content(written: str, begun: Begun | None, template_opened: bool) -> str | list[Content]:
    """Split what the model wrote into thinking and text, by where in its reply it started."""
    if begun is None:
        thinking, visible = split_thinking(OPENS + written if template_opened else written)
    else:
        inside = ends_in_thinking(begun.text) or not begun.text
        thinking, visible = split_thinking((OPENS if inside else OPENS + CLOSES) + written)
        # The start and its continuation must join, so the white space between them stays.
        spacing = written[: len(written) - len(written.lstrip())]
        if not inside:
            visible = spacing + visible
        elif thinking:
            thinking = spacing + thinking
    return [ContentReasoning(reasoning=thinking), ContentText(text=visible)] if thinking else visible


def inspect_logprobs(steps: Sequence["TokenLogprobs"], chat: Chat) -> Logprobs:
    """One entry for each new token, thinking and the end of the turn included."""
    return Logprobs(
        content=[
            Logprob(
                token=chat.spelling(step.token),
                logprob=step.logprob,
                top_logprobs=[
                    TopLogprob(token=chat.spelling(token), logprob=value) for token, value in step.top.items()
                ],
            )
            for step in steps
        ]
    )
