"""Mending the defaults of providers that would cut a chain off, or drop its marks."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelName, ModelOutput

from anchor_evals.asking.patches import wrapped
from anchor_evals.core.token_limits import HOSTED_TOKENS, LEAST_TOKENS, local_token_limit

_LOCAL = ("hf", "nnterp", "transformer_lens")
# Inspect or the service sets a small limit of its own. Mistral shows a cut-off only against a known limit.
_NEED_A_LIMIT = (
    "azureai", "cloudflare", "fireworks", "groq", "hf-inference-providers", "mistral",
    "openai-api-completions", "sagemaker", "sambanova", "together", "vllm-completions",
)  # fmt: skip
_BLAMES_THE_LIMIT = re.compile(r"tokens|context.(?:length|size|window)", re.IGNORECASE)


@dataclass
class _OurCall:
    api: Any
    provider: str
    limit_is_ours: bool = False


_call: ContextVar[_OurCall | None] = ContextVar("our_call", default=None)


@contextmanager
def mended_defaults(model: Model) -> Iterator[None]:
    """Around one call. Other tasks that share the model keep Inspect's defaults."""
    provider = ModelName(model).api
    with ExitStack() as stack:
        if provider in (*_LOCAL, *_NEED_A_LIMIT):
            stack.enter_context(wrapped(model.api, "max_tokens_for_config", _with_roomy_limit))
            stack.enter_context(wrapped(model.api, "generate", _finding_room))
        stack.callback(_call.reset, _call.set(_OurCall(model.api, provider)))
        yield


def _with_roomy_limit(own_limit: Callable[[GenerateConfig], int | None]) -> Callable[..., int | None]:
    # Inspect asks this only where the run, the task, the model and the call have all set no limit.
    def default_limit(config: GenerateConfig) -> int | None:
        call = _call.get()
        if call is None:
            return own_limit(config)
        if call.provider in _LOCAL:
            model_config = getattr(getattr(call.api, "model", None), "config", None)
            return local_token_limit(getattr(model_config, "max_position_embeddings", None))
        call.limit_is_ours = True
        return HOSTED_TOKENS

    return default_limit


def _finding_room(send: Callable[..., Any]) -> Callable[..., Any]:
    async def generate(input: list[ChatMessage], tools: Any, tool_choice: Any, config: GenerateConfig) -> Any:
        call = _call.get()

        def send_now() -> Any:
            sent = _keeping_marks(config) if call and call.provider.endswith("-completions") else config
            return send(input=input, tools=tools, tool_choice=tool_choice, config=sent)

        # A service turns down, free of charge, a limit that its model has no room for.
        while call and call.limit_is_ours and config.max_tokens and config.max_tokens > LEAST_TOKENS:
            try:
                result = await send_now()
            except Exception as error:
                if not _has_no_room(call.api, error):
                    raise
            else:
                if not _has_no_room(call.api, result[0] if isinstance(result, tuple) else result):
                    return result
            config.max_tokens //= 2
        return await send_now()

    return generate


def _keeping_marks(config: GenerateConfig) -> GenerateConfig:
    """Some models' thinking marks are special tokens, which vLLM would drop."""
    body = {"skip_special_tokens": False, **(config.extra_body or {})}
    return config.model_copy(update={"extra_body": body})


def _has_no_room(api: Any, outcome: ModelOutput | Exception) -> bool:
    """Whether the service wrote nothing, because of the request's size."""
    if isinstance(outcome, Exception):
        return bool(_BLAMES_THE_LIMIT.search(str(outcome))) and not api.should_retry(outcome)
    wrote = outcome.usage and outcome.usage.output_tokens
    return bool(outcome.choices) and outcome.stop_reason == "model_length" and not wrote
