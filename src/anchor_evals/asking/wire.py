"""What really passed between Inspect and a service, which the output that Inspect returns leaves out."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelCall, ModelName, ModelOutput, ModelUsage
from inspect_ai.util import suspend_cost_limit
from pydantic import BaseModel

from anchor_evals.asking.cleaning import clean_error, clean_output, secrets_of
from anchor_evals.asking.defaults import mended_defaults
from anchor_evals.asking.faults import stop_if_out_of_credit
from anchor_evals.asking.patches import wrapped
from anchor_evals.asking.requests import IN_PROCESS, address_of, server_name, settings_digest
from anchor_evals.asking.tools import tools_called_in
from anchor_evals.text.thinking import opens_thinking

Temperature = float | Literal["default"]

_METADATA_KEY = "anchor_evals"
Send = Callable[..., Awaitable[Any]]
"""A provider's `generate`."""


class CallFacts(BaseModel):
    """Facts about one call. They travel in the output's metadata, and so through Inspect's cache."""

    provider: str | None = None
    remote: bool = False
    """A service answered, rather than a model in this process."""
    server: str | None = None
    """Which one, as `server_name` gives it."""
    temperature: Temperature | None = None
    max_tokens: int | None = None
    finish_reason: str | None = None
    """The service's own word for why the reply ended, on OpenAI's protocols."""
    opens_thinking: bool | None = None
    """Whether the reply's text began inside a `<think>` of the chat template's. None if that is unknown."""
    settings: str | None = None
    """A digest of the model and of every setting but the token limit."""
    earlier_usage: ModelUsage | None = None
    """What a reused reply cost when it was made."""

    def note_on(self, output: ModelOutput) -> None:
        """Put them where `of` finds them."""
        output.metadata = (output.metadata or {}) | {_METADATA_KEY: self.model_dump(exclude_defaults=True)}

    @classmethod
    def of(cls, output: ModelOutput) -> "CallFacts":
        """As an `Exchange` noted it or, for another task's call, as far as the transcript shows."""
        if noted := (output.metadata or {}).get(_METADATA_KEY):
            return cls.model_validate(noted)
        wanted = [choice.message.id for choice in output.choices]
        for event in reversed(transcript().history.resident_events if wanted else []):
            if event.event == "model" and [choice.message.id for choice in event.output.choices] == wanted:
                return _facts(event.model.partition("/")[0], event.config, event.call)
        return cls()


@dataclass
class Exchange:
    """One call, seen at the provider, where its settings are final and no limit has yet hidden its reply.

    The transcript cannot serve: it keeps the raw call only for a sample's first few, none under
    `--no-log-model-api`, and none for a cached reply.
    """

    model: Model
    find: Callable[[str, int | None], ModelOutput | None] | None = None
    """Gives any reply that is already paid for, from the settings' digest and the token limit."""
    output: ModelOutput | None = None
    sent_at: float | None = None
    """When the request that the service answered was sent. None where nothing was paid."""
    _until_done: ExitStack = field(default_factory=ExitStack)

    async def generate(self, messages: Sequence[ChatMessage], config: GenerateConfig) -> ModelOutput:
        """As `model.generate`, with `CallFacts` noted on the output."""
        with (
            self._until_done,
            mended_defaults(self.model),
            wrapped(self.model.api, "generate", _through_exchange),
        ):
            self._until_done.callback(_exchange.reset, _exchange.set(self))
            tools = tools_called_in(messages)
            # The calls are part of the prompt. The model is to answer, and not to make more.
            return await self.model.generate(list(messages), tools, "none" if tools else None, config)

    async def at_provider(self, send: Send, **request: Any) -> Any:
        """Stands in for the provider's `generate`, which is `send`."""
        model, config, provider = self.model, request["config"], ModelName(self.model).api
        # Our own provider's address names its steering. A service's may change from run to run.
        name = f"{model} {model.api.base_url}" if provider == "anchor" else str(model)
        settings = settings_digest(name, model.model_args, config)
        earlier = self.find(settings, config.max_tokens) if self.find else None
        if earlier and not (config.fail_on_refusal and earlier.stop_reason == "content_filter"):
            return self._reuse(earlier)
        sent_at = time.monotonic()
        try:
            result = await send(**request)
        except Exception as error:
            self._failed(error, None, request)
            raise
        output, call = result if isinstance(result, tuple) else (result, None)
        if isinstance(output, Exception):
            self._failed(output, call, request)
            return result
        clean_output(output, call, secrets_of(model, config))
        facts = _facts(provider, config, call)
        facts.settings, facts.server = settings, server_name(address_of(model))
        facts.remote = facts.remote and call is not None  # Other plugins' local providers.
        if render := getattr(model.api, "hf_chat", None):
            facts.opens_thinking = opens_thinking(render(request["input"], request["tools"]))
        facts.note_on(output)
        self.output, self.sent_at = output, sent_at
        return result

    def _failed(self, error: Exception, call: ModelCall | None, request: Mapping[str, Any]) -> None:
        clean_error(error, call, secrets_of(self.model, request["config"]))
        if self.find:  # Elsewhere, as under `inspect score`, to stop would lose what was paid for.
            stop_if_out_of_credit(error, self.model, request["input"])

    def _reuse(self, earlier: ModelOutput) -> ModelOutput:
        """The transcript shows the reply, and Inspect's totals do not count its tokens a second time."""
        facts = CallFacts.of(earlier)
        facts.earlier_usage = facts.earlier_usage or earlier.usage
        facts.server = facts.server or server_name(address_of(self.model))
        facts.note_on(earlier)
        self.output = earlier
        self._until_done.enter_context(suspend_cost_limit())  # It refuses a reply that used no tokens.
        return earlier.model_copy(update={"usage": ModelUsage()})


_exchange: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


def _through_exchange(send: Send) -> Send:
    """Calls that other tasks make to the same provider meanwhile pass untouched."""

    async def generate(input: list[ChatMessage], tools: Any, tool_choice: Any, config: GenerateConfig) -> Any:
        request = {"input": input, "tools": tools, "tool_choice": tool_choice, "config": config}
        exchange = _exchange.get()
        return await (exchange.at_provider(send, **request) if exchange else send(**request))

    return generate


def _facts(provider: str, config: GenerateConfig, call: ModelCall | None) -> CallFacts:
    return CallFacts(
        provider=provider,
        remote=provider not in (*IN_PROCESS, "transformer_lens"),
        temperature=_temperature(provider, config, call),
        max_tokens=config.max_tokens,
        finish_reason=_finish_reason(call.response) if call and call.response else None,
        # Our own provider has already set thinking apart, and a scripted model has no template.
        opens_thinking=False if provider in ("anchor", "mockllm") else None,
    )


def _temperature(provider: str, config: GenerateConfig, call: ModelCall | None) -> Temperature | None:
    if provider == "hf" and config.top_k == 1:
        return 0.0  # The only way to ask this provider for temperature 0.
    if provider in IN_PROCESS:
        return "default" if config.temperature is None else config.temperature
    if call is None:
        return None
    # Some protocols nest their settings, and `extra_body` goes over the rest.
    for settings in (call.request.get("extra_body"), call.request, *call.request.values()):
        if isinstance(settings, Mapping) and isinstance(sent := settings.get("temperature"), int | float):
            return float(sent)
    return "default"


def _finish_reason(response: Mapping[str, Any]) -> str | None:
    match response:
        case {"choices": [{"finish_reason": str(reason)}, *_]} | {
            "object": "response",
            "status": str(reason),
        }:
            return reason
    return None
