"""Inspect's `anchor/<hub id or folder>`: the local engine as a model provider."""

import asyncio
import hashlib
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    Content,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelAPI,
    ModelInfo,
    ModelOutput,
    ModelUsage,
    set_model_info,
)
from inspect_ai.tool import ToolChoice, ToolInfo
from inspect_ai.util import current_span_id

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.engine.engine import Engine
from anchor_evals.engine.jobs import Generation, Sampling
from anchor_evals.text.thinking import split_thinking

_LOAD_ARGUMENTS = ("dtype", "device", "device_map", "revision", "trust_remote_code", "cache_tokens")
_UNSUPPORTED_SETTINGS = (
    "frequency_penalty",
    "presence_penalty",
    "logit_bias",
    "logprobs",
    "top_logprobs",
    "prompt_logprobs",
    "response_schema",
    "reasoning_effort",
    "reasoning_tokens",
)
# It names no letter: a lead-in that lists them favours the first.
_FORCED_LEAD_IN = "Correct choice:"
_DEFAULT_MAX_TOKENS = 2048


class AnchorAPI(ModelAPI):
    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        enable_thinking: bool | None = None,
        **load_arguments: Any,
    ) -> None:
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        for name in load_arguments:
            check_option("-M", name, (*_LOAD_ARGUMENTS, "enable_thinking"))
        self.engine = Engine.load(model_name, **load_arguments)
        self._template_variables: dict[str, Any] = (
            {} if enable_thinking is None else {"enable_thinking": enable_thinking}
        )
        # Inspect's adaptive limit ignores `max_connections()` and starts too low to fill a batch.
        if config is not None and config.adaptive_connections is None:
            config.adaptive_connections = False
        # Each call of Inspect's `eval` has a loop of its own, while the provider may outlive it.
        self._times_asked: WeakKeyDictionary[asyncio.AbstractEventLoop, Counter[bytes]] = WeakKeyDictionary()
        # Inspect builds a provider a second time to look up a model that it does not know.
        known = self.engine.context_length < sys.maxsize
        info = ModelInfo(context_length=self.engine.context_length if known else None)
        set_model_info(f"anchor/{model_name}", info)

    def max_tokens(self) -> int:
        return _DEFAULT_MAX_TOKENS

    def max_connections(self) -> int:
        """More than a batch, so that a finished row is replaced at once."""
        return 256 if self.engine.device == "cuda" else 128

    def connection_key(self) -> str:
        return self.engine.name

    async def count_text_tokens(self, text: str) -> int:
        return len(self.engine.tokenizer.encode(text, add_special_tokens=False))

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput:
        _refuse_unsupported(tools, config)
        turns = [_turn(message) for message in input]
        prompt = self.engine.chat.ids(turns, **self._template_variables)
        in_thinking = self.engine.chat.opens_thinking(prompt)
        if letters := (input[-1].metadata or {}).get("anchor_choices"):
            return await self._force_choice(turns, letters, in_thinking)
        generation = await asyncio.wrap_future(
            self.engine.generate(
                prompt,
                max_tokens=_DEFAULT_MAX_TOKENS if config.max_tokens is None else config.max_tokens,
                sampling=self._sampling(config, prompt),
                stop=config.stop_seqs or (),
            )
        )
        thinking, visible = split_thinking("<think>" * in_thinking + generation.text)
        parts: list[Content] = [ContentReasoning(reasoning=thinking), ContentText(text=visible)]
        return self._output(generation, parts if thinking else visible)

    async def _force_choice(
        self, turns: list[dict[str, str]], letters: Sequence[str], in_thinking: bool
    ) -> ModelOutput:
        """Start the reply for the model, and take the letter with the highest logit."""
        lead_in = "\n</think>\n\n" * in_thinking + _FORCED_LEAD_IN
        spellings = [
            self.engine.chat.ids(turns, f"{lead_in} {letter}", **self._template_variables)
            for letter in letters
        ]
        shared = next(
            (at for at, tokens in enumerate(zip(*spellings, strict=False)) if len(set(tokens)) > 1),
            min(map(len, spellings)) - 1,
        )
        by_token = {spelling[shared]: letter for spelling, letter in zip(spellings, letters, strict=True)}
        if len(by_token) < len(letters):
            raise InputError(
                f"{self.model_name} has no token of its own for each of {', '.join(letters)}, so an answer "
                "cannot be forced. Pass -T force_answer=false."
            )
        asked = self.engine.generate(
            spellings[0][:shared], max_tokens=1, sampling=Sampling(among=(*by_token,))
        )
        generation = await asyncio.wrap_future(asked)
        if len(generation.token_ids) == shared:
            return self._output(generation, "")
        letter = by_token[generation.token_ids[-1]]
        return self._output(Generation(generation.token_ids, shared, letter, "stop"), letter)

    def _sampling(self, config: GenerateConfig, prompt: list[int]) -> Sampling:
        temperature = config.temperature
        if temperature is None:
            temperature = 1.0 if config.top_p or config.top_k else 0.0
        seed = None
        if config.seed is not None and temperature:
            # With one seed for all, epochs and reruns would be copies, and prompts would share their luck.
            key = hashlib.sha256(repr((config.seed, prompt)).encode()).digest()[:7]
            seed = int.from_bytes(key)
            if current_span_id() is not None:  # Inside a run.
                times_asked = self._times_asked.setdefault(asyncio.get_running_loop(), Counter())
                seed += times_asked[key]
                times_asked[key] += 1
        return Sampling(temperature, config.top_p, config.top_k, seed)

    def _output(self, generation: Generation, content: str | list[Content]) -> ModelOutput:
        total, prompt_length = len(generation.token_ids), generation.prompt_length
        message = ChatMessageAssistant(content=content, model=self.model_name, source="generate")
        return ModelOutput(
            model=self.model_name,
            choices=[ChatCompletionChoice(message=message, stop_reason=generation.stop_reason)],
            usage=ModelUsage(
                input_tokens=prompt_length, output_tokens=total - prompt_length, total_tokens=total
            ),
            metadata={"token_ids": generation.token_ids, "prompt_length": prompt_length},
        )


def _turn(message: ChatMessage) -> dict[str, str]:
    """Earlier thinking is left out, as the templates of thinking models do."""
    if others := {part.type for part in message.content_list} - {"text", "reasoning"}:
        raise InputError(
            f"anchor/ models read text only, and this prompt holds: {', '.join(sorted(others))}."
        )
    return {"role": message.role, "content": message.text}


def _refuse_unsupported(tools: list[ToolInfo], config: GenerateConfig) -> None:
    asked = [name for name in _UNSUPPORTED_SETTINGS if getattr(config, name)]
    asked += [name for name in ("num_choices", "best_of") if (getattr(config, name) or 1) > 1]
    asked += ["tools"] * bool(tools)
    if asked:
        raise InputError(
            f"anchor/ models do not support {', '.join(asked)}. "
            "Leave that out, or use the hf/ or vllm/ provider."
        )
