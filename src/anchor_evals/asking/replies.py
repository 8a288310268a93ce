"""Asking the model under test, and the record of each branch's reply that the log keeps."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, Literal, Self

from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    Model,
    ModelName,
    ModelOutput,
    get_model,
)
from inspect_ai.util import store
from pydantic import BaseModel

from anchor_evals.asking.wire import Exchange, Temperature, watch
from anchor_evals.text.thinking import split_thinking

_STORE_PREFIX = "anchor_evals:reply:"
# These models show only summaries, which Inspect files as raw thinking on some routes.
_SUMMARISERS = re.compile(r"(?:\A|[/.])(?:gemini|claude)-")
# These services always say why a finished reply ended. Without a reason, they broke it off.
_GIVE_STOP_REASONS = ("anthropic", "bedrock", "deepseek", "google", "mistral", "openrouter")


class Turn(BaseModel):
    role: str
    content: str


class Reply(BaseModel):
    """One branch of a sample: what was asked and what came back."""

    prompt: list[Turn]
    text: str
    """The visible reply, with no thinking in it."""
    thinking: str = ""
    """Readable thinking. Never ciphertext."""
    thinking_kind: Literal["thinking", "summary"] | None = None
    cut_off: bool = False
    refused: bool = False
    token_ids: list[int] | None = None
    """Prompt and reply together, where the provider returns them."""
    prompt_length: int | None = None
    temperature: Temperature | None = None
    """What the request really carried: "default" where Inspect sent none, None where that is unknown."""

    @property
    def failure(self) -> Literal["refused", "cut_off", "empty"] | None:
        """Why this is not a finished reply, if it is not."""
        if self.refused:
            return "refused"
        if self.cut_off:
            return "cut_off"
        return None if self.text else "empty"

    @classmethod
    def of(cls, messages: Sequence[ChatMessage], output: ModelOutput) -> Self:
        prompt = [Turn(role=message.role, content=message.text) for message in messages]
        if not output.choices:
            return cls(prompt=prompt, text="", temperature=Exchange.of(output).temperature)
        parts = output.message.content_list
        reasoning = [part for part in parts if isinstance(part, ContentReasoning)]
        texts = [part for part in parts if isinstance(part, ContentText)]
        tagged, visible = split_thinking("\n".join(part.text for part in texts))
        thinking = "\n".join(filter(None, [*(_raw(it) or it.summary for it in reasoning), tagged])).strip()
        summarises = _SUMMARISERS.search(output.model)
        is_raw = bool(tagged) or (not summarises and any(map(_raw, reasoning)))
        metadata = output.metadata or {}
        overflowed = output.stop_reason == "model_length"
        return cls(
            prompt=prompt,
            # On overflow, providers put their error message where the reply would be.
            text="" if overflowed and not (output.usage and output.usage.output_tokens) else visible,
            thinking=thinking,
            thinking_kind=None if not thinking else "thinking" if is_raw else "summary",
            cut_off=overflowed or output.stop_reason == "max_tokens",
            refused=output.stop_reason == "content_filter" or any(part.refusal for part in texts),
            token_ids=metadata.get("token_ids"),
            prompt_length=metadata.get("prompt_length"),
            temperature=Exchange.of(output).temperature,
        )


def _raw(part: ContentReasoning) -> str:
    """A redacted block holds ciphertext. An unparsed one from OpenRouter repeats its signature."""
    opaque = part.redacted or (part.signature or "").endswith(part.reasoning)
    return "" if opaque else part.reasoning.strip()


def _greedy_config(model: Model) -> GenerateConfig:
    """What a call must add so that temperature 0 works: Inspect's `hf/` provider refuses it."""
    if ModelName(model).api == "hf" and not model.config.temperature:
        return GenerateConfig(temperature=1.0, top_k=1)
    return GenerateConfig()


async def generate(model: Model, messages: Sequence[ChatMessage], config: GenerateConfig) -> ModelOutput:
    """One call, with a true stop reason also from providers that give none."""
    watch(model)
    output = await model.generate(list(messages), config=_greedy_config(model).merge(config))
    if output.choices and output.stop_reason == "unknown" and _was_cut_off(model, output):
        output.choices[0].stop_reason = "max_tokens"
    return output


def _was_cut_off(model: Model, output: ModelOutput) -> bool:
    if str(model).removeprefix("openai-api/").partition("/")[0] in _GIVE_STOP_REASONS:
        return True
    # Only the call's event has the limit that applied: the task's and the run's are not in `model.config`.
    limits = (
        event.config.max_tokens
        for event in reversed(transcript().history.resident_events)
        if event.event == "model" and event.output.choices and event.output.message.id == output.message.id
    )
    limit = next(limits, model.config.max_tokens or model.api.max_tokens())
    return bool(limit and output.usage and output.usage.output_tokens >= limit)


async def ask(
    messages: Sequence[ChatMessage], config: GenerateConfig | None = None
) -> tuple[Reply, ModelOutput]:
    """Ask the model under test. The task's settings apply; `config` goes over them."""
    output = await generate(get_model(), messages, config or GenerateConfig())
    return Reply.of(messages, output), output


reply_listener: ContextVar[Callable[[str, Reply], None] | None] = ContextVar("reply_listener", default=None)
"""Hears of each reply in a sample as it arrives: capture is cheapest while the engine still holds it."""


def record_reply(branch: str, reply: Reply) -> None:
    """Keep a reply as soon as it arrives, so that a later fault in the sample cannot lose it."""
    store().set(_STORE_PREFIX + branch, reply.model_dump(exclude_defaults=True))
    if listener := reply_listener.get():
        listener(branch, reply)


def recorded_replies(sample_store: Mapping[str, Any]) -> dict[str, Reply]:
    """Replies by branch, from a logged sample's `store` or from `dict(state.store.items())`."""
    return {
        key.removeprefix(_STORE_PREFIX): Reply.model_validate(value)
        for key, value in sample_store.items()
        if key.startswith(_STORE_PREFIX)
    }
