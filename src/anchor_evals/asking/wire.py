"""What really passed between Inspect and a service, which the output that Inspect returns leaves out."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelCall, ModelName, ModelOutput, ModelUsage
from inspect_ai.util import suspend_cost_limit
from pydantic import BaseModel

from anchor_evals.asking.requests import settings_digest
from anchor_evals.asking.surrogates import mend_surrogates
from anchor_evals.text.thinking import opens_thinking

Temperature = float | Literal["default"]

_METADATA_KEY = "anchor_evals"
# These run the model in this process, at the temperature that they are handed.
IN_PROCESS = ("anchor", "hf", "mockllm", "nnterp")


class CallFacts(BaseModel):
    """Facts about one call. They travel in the output's metadata, and so through Inspect's cache."""

    provider: str | None = None
    remote: bool = False
    """A service answered, rather than a model in this process."""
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
        """As `watch` noted it or, for a call by another task's solver, as far as the transcript shows."""
        if noted := (output.metadata or {}).get(_METADATA_KEY):
            return cls.model_validate(noted)
        wanted = [choice.message.id for choice in output.choices]
        for event in reversed(transcript().history.resident_events if wanted else []):
            if event.event == "model" and [choice.message.id for choice in event.output.choices] == wanted:
                return _facts(event.model.partition("/")[0], event.config, event.call)
        return cls()


@dataclass
class Exchange:
    """One call, seen at the provider, where its settings are final and no limit has yet hidden its reply."""

    find: Callable[[str, int | None], ModelOutput | None]
    """Gives any reply that is already paid for, from the settings' digest and the token limit."""
    output: ModelOutput | None = None
    paid: bool = False
    until_done: ExitStack = field(default_factory=ExitStack)


_exchange: ContextVar[Exchange | None] = ContextVar("exchange", default=None)


@contextmanager
def exchanging(exchange: Exchange) -> Iterator[None]:
    """Around one call to a model that is watched."""
    with exchange.until_done:
        exchange.until_done.callback(_exchange.reset, _exchange.set(exchange))
        yield


def watch(model: Model) -> None:
    """Have the model's provider note `CallFacts` on each output from now on, and serve any `Exchange`.

    The transcript cannot serve: it keeps the raw call only for a sample's first few, none under
    `--no-log-model-api`, and none for a cached reply.
    """
    send, provider = model.api.generate, ModelName(model).api
    if getattr(send, "notes_facts", False):
        return

    async def generate(input: list[ChatMessage], tools: Any, tool_choice: Any, config: GenerateConfig) -> Any:
        # Our own provider's address names its steering. A service's may change from run to run.
        name = f"{model} {model.api.base_url}" if provider == "anchor" else str(model)
        exchange, settings = _exchange.get(), settings_digest(name, model.model_args, config)
        earlier = exchange.find(settings, config.max_tokens) if exchange else None
        if exchange and earlier and not (config.fail_on_refusal and earlier.stop_reason == "content_filter"):
            return _reuse(earlier, exchange)
        result = await send(input=input, tools=tools, tool_choice=tool_choice, config=config)
        output, call = result if isinstance(result, tuple) else (result, None)
        if isinstance(output, ModelOutput):
            mend_surrogates(output)
            facts = _facts(provider, config, call)
            facts.settings = settings
            facts.remote = facts.remote and call is not None  # Other plugins' local providers.
            if render := getattr(model.api, "hf_chat", None):
                facts.opens_thinking = opens_thinking(render(input, tools))
            facts.note_on(output)
            if exchange:
                exchange.output, exchange.paid = output, True
        return result

    generate.notes_facts = True  # type: ignore[attr-defined]
    model.api.generate = generate  # type: ignore[method-assign]


def _reuse(earlier: ModelOutput, exchange: Exchange) -> ModelOutput:
    """The transcript shows the reply, and Inspect's totals do not count its tokens a second time."""
    facts = CallFacts.of(earlier)
    facts.earlier_usage = facts.earlier_usage or earlier.usage
    facts.note_on(earlier)
    exchange.output = earlier
    exchange.until_done.enter_context(suspend_cost_limit())  # It refuses a reply that used no tokens.
    return earlier.model_copy(update={"usage": ModelUsage()})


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
