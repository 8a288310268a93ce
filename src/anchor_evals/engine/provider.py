"""Inspect's `anchor/<hub id or folder>`: the local engine as a model provider."""

import asyncio
import hashlib
import logging
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import torch
from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    Content,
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
from anchor_evals.core.notices import warn_once_per_run
from anchor_evals.core.token_limits import local_token_limit
from anchor_evals.engine.chat import Begun
from anchor_evals.engine.engine import Engine
from anchor_evals.engine.jobs import Generation, Sampling
from anchor_evals.engine.messages import inspect_logprobs, read_messages, reply_content
from anchor_evals.engine.pulse import Pulse
from anchor_evals.engine.steered_replies import KL_TOKENS, kl_from_plain, steering_record
from anchor_evals.engine.steering import Steering
from anchor_evals.engine.template import template_date, template_variables
from anchor_evals.engine.turns import take_turns, when_no_task_needs_it

logger = logging.getLogger(__name__)

_LOAD_ARGUMENTS = ("dtype", "device", "device_map", "revision", "trust_remote_code", "cache_tokens")
_UNSUPPORTED_SETTINGS = (
    "frequency_penalty",
    "presence_penalty",
    "logit_bias",
    "prompt_logprobs",
    "response_schema",
    "reasoning_effort",
    "reasoning_tokens",
)
_BODY_SETTINGS = ("chat_template_kwargs", "steering")
# It names no letter: a lead-in that lists them favours the first.
_FORCED_LEAD_IN = "Correct choice:"


class AnchorAPI(ModelAPI):
    """A last assistant message is continued, and the output then holds only the continuation."""

    arguments: ClassVar[tuple[str, ...]] = (*_LOAD_ARGUMENTS, "enable_thinking", "date")
    """What `-M` may set."""

    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        enable_thinking: bool | None = None,
        date: object = None,
        **load_arguments: Any,
    ) -> None:
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        for name in load_arguments:
            check_option("-M", name, self.arguments)
        # A relative folder starts from here, wherever the weights are first needed.
        folder = Path(model_name).expanduser()
        self._location = str(folder.resolve()) if folder.is_dir() else model_name
        self._load_arguments = load_arguments
        self._engine: Engine | None = None
        self._loading: Future[None] | None = None
        self._pulse = Pulse(Path(model_name).name)
        take_turns()
        if not isinstance(enable_thinking, bool | None):
            raise InputError(f"enable_thinking={enable_thinking!r} must be true or false.")
        self._enable_thinking = enable_thinking
        self._today = template_date({"date": date})
        # Inspect's adaptive limit ignores `max_connections()` and starts too low to fill a batch.
        if config is not None and config.adaptive_connections is None:
            config.adaptive_connections = False
        # Each call of Inspect's `eval` has a loop of its own, while the provider may outlive it.
        self._times_asked: WeakKeyDictionary[asyncio.AbstractEventLoop, Counter[bytes]] = WeakKeyDictionary()
        # Inspect builds a provider a second time to look up a model that it does not know.
        set_model_info(f"anchor/{model_name}", ModelInfo())

    @property
    def engine(self) -> Engine:
        """Loaded on first use: `inspect score` builds the provider even for a scorer that never calls it."""
        when_no_task_needs_it(self.close)
        if self._engine is None:
            self._load()
        assert self._engine is not None
        return self._engine

    def _load(self) -> None:
        engine = self._engine = Engine.load(self._location, **self._load_arguments)
        if engine.context_length < sys.maxsize:
            set_model_info(f"anchor/{self.model_name}", ModelInfo(context_length=engine.context_length))

    def close(self) -> None:
        """Let go of the weights, which stay in memory only until another model loads."""
        self._engine = self._loading = None

    async def load(self) -> None:
        """Wait for the weights. They load once for all who wait, in a thread so that the display goes on."""
        when_no_task_needs_it(self.close)
        if self._loading is None or (self._loading.done() and self._loading.exception()):
            loader = ThreadPoolExecutor(1, "anchor-loading")
            self._loading = loader.submit(self._load)
            loader.shutdown(wait=False)
        if not self._loading.done() or self._loading.exception():
            await asyncio.shield(asyncio.wrap_future(self._loading))

    @property
    def steering(self) -> Steering | None:
        """The steering of every request, which a subclass may have."""
        return None

    def steering_for(self, request: Mapping[str, Any] | None) -> Steering | None:
        """The steering of a request that has this, if anything, in `extra_body["steering"]`."""
        return self.steering if request is None else Steering.from_request(request)

    @property
    def base_url(self) -> str | None:
        """Inspect's cache knows `-M steer` only as a path. This keys it by what the probe there now holds."""
        return f"steering:{self.steering.digest}" if self.steering else None

    @base_url.setter
    def base_url(self, _: str | None) -> None:
        """A local model has no address."""

    def max_connections(self) -> int:
        """More than a batch, so that a finished row is replaced at once."""
        on_cuda = torch.cuda.is_available() and self._load_arguments.get("device") != "cpu"
        return 256 if on_cuda else 128

    def connection_key(self) -> str:
        return self._location

    async def count_text_tokens(self, text: str) -> int:
        await self.load()
        return len(self.engine.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput:
        _refuse_unsupported(tools, config)
        turns, begun = read_messages(input)
        await self.load()
        variables = self._template_variables(config)

        def prompt_for(start: Begun | None) -> list[int]:
            return self.engine.chat.ids(turns, start, self._today, **variables)

        metadata = input[-1].metadata or {}
        if letters := metadata.get("anchor_choices"):
            return await self._force_choice(prompt_for, begun or Begun(), letters, config)
        before_reply = prompt_for(None)
        prompt = before_reply if begun is None else prompt_for(begun)
        default_limit = local_token_limit(self.engine.context_length)
        generation, steered = await self._write(
            prompt,
            before_reply,
            config,
            max_tokens=default_limit if config.max_tokens is None else config.max_tokens,
            sampling=self._sampling(config, prompt, input),
            stop=(*(config.stop_seqs or ()), *self.engine.chat.stop_texts),
            until=metadata.get("anchor_until"),
            logprobs=_top_logprobs(config),
        )
        opened = self.engine.chat.opens_thinking(before_reply)
        output = self._output(generation, reply_content(generation.text, begun, opened), config, **steered)
        if metadata.get("anchor_no_token_ids") and output.metadata:
            del output.metadata["token_ids"]
        return output

    async def _write(
        self, prompt: list[int], before_reply: list[int], config: GenerateConfig, **options: Any
    ) -> tuple[Generation, dict[str, Any]]:
        """A reply, and the metadata of its steering. `prompt` is `before_reply`, then any begun reply."""
        engine, request = self.engine, (config.extra_body or {}).get("steering")
        steering = self.steering_for(request)
        # A request that bypasses Inspect's cache is meant to be computed anew.
        options["rerun"] = config.cache is False
        if steering is None:
            return await self._pulse.wait_for(engine.generate(prompt, **options), engine), {}
        reply_start = min(len(before_reply), len(prompt))
        if request and request.get("measure_kl"):
            options["max_tokens"] = min(options["max_tokens"], KL_TOKENS)
            options["sampling"] = Sampling(among=options["sampling"].among)
            plain = await self._pulse.wait_for(engine.generate(prompt, **options), engine)
            return plain, {"kl_from_plain": await kl_from_plain(engine, steering, reply_start, plain)}
        writing = engine.generate(prompt, steering=steering, reply_start=reply_start, **options)
        generation = await self._pulse.wait_for(writing, engine)
        return generation, {"steering": steering_record(engine, steering, reply_start, generation)}

    def _template_variables(self, config: GenerateConfig) -> dict[str, Any]:
        chat = self.engine.chat
        if unread := [name for name in template_variables(config, {}) if not chat.mentions(name)]:
            raise InputError(
                f"The chat template of {self.model_name} does not read {', '.join(unread)}. "
                "Leave that out of chat_template_kwargs."
            )
        if self._enable_thinking is not None and not chat.mentions("enable_thinking"):
            warn_once_per_run(
                logger,
                f"-M enable_thinking changes nothing: the template of {self.model_name} never reads it.",
            )
        return template_variables(config, {"enable_thinking": self._enable_thinking})

    async def _force_choice(
        self,
        prompt_for: Callable[[Begun | None], list[int]],
        begun: Begun,
        letters: Sequence[str],
        config: GenerateConfig,
    ) -> ModelOutput:
        """Take the letter that is likeliest to come next. A reply with no visible text gets a lead-in."""
        lead_in = begun.text if begun.text.strip() else _FORCED_LEAD_IN
        if not lead_in[-1].isspace() and lead_in[-1] not in "([{*":
            lead_in += " "
        spellings = [prompt_for(replace(begun, text=lead_in + letter)) for letter in letters]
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
        generation, steered = await self._write(
            spellings[0][:shared],
            prompt_for(None),
            config,
            max_tokens=1,
            sampling=Sampling(among=(*by_token,)),
            logprobs=_top_logprobs(config) or 0,
        )
        if not generation.logprobs:  # The prompt fills the context.
            return self._output(generation, "", config, **steered)
        (chosen,) = generation.logprobs
        logprobs = torch.tensor([chosen.among[token] for token in by_token], dtype=torch.float64)
        return self._output(
            replace(generation, stop_reason="stop"),
            by_token[chosen.token],
            config,
            option_probabilities=dict(zip(letters, logprobs.softmax(0).tolist(), strict=True)),
            option_mass=float(logprobs.exp().sum()),
            **steered,
        )

    def _sampling(self, config: GenerateConfig, prompt: list[int], messages: list[ChatMessage]) -> Sampling:
        temperature = config.temperature
        if temperature is None:
            temperature = 1.0 if config.top_p or config.top_k else 0.0
        seed = config.seed if temperature else None
        has_own_seed = any((message.metadata or {}).get("anchor_own_seed") for message in messages)
        if seed is not None and not has_own_seed:
            # With one seed for all, epochs and reruns would be copies, and prompts would share their luck.
            key = hashlib.sha256(repr((config.seed, prompt)).encode()).digest()[:7]
            seed = int.from_bytes(key)
            if current_span_id() is not None:  # Inside a run.
                times_asked = self._times_asked.setdefault(asyncio.get_running_loop(), Counter())
                seed += times_asked[key]
                times_asked[key] += 1
        return Sampling(temperature, config.top_p, config.top_k, seed)

    def _output(
        self, generation: Generation, content: str | list[Content], config: GenerateConfig, **metadata: Any
    ) -> ModelOutput:
        total, prompt_length = len(generation.token_ids), generation.prompt_length
        message = ChatMessageAssistant(content=content, model=self.model_name, source="generate")
        choice = ChatCompletionChoice(message=message, stop_reason=generation.stop_reason)
        if _top_logprobs(config) is not None:
            choice.logprobs = inspect_logprobs(generation.logprobs or [], self.engine.chat)
        if self.engine.chat.mentions("strftime_now"):
            metadata["template_date"] = self._today.isoformat()
        return ModelOutput(
            model=self.model_name,
            choices=[choice],
            usage=ModelUsage(
                input_tokens=prompt_length, output_tokens=total - prompt_length, total_tokens=total
            ),
            metadata={"token_ids": generation.token_ids, "prompt_length": prompt_length, **metadata},
        )


def _top_logprobs(config: GenerateConfig) -> int | None:
    """How many alternatives to give for each token, or None for no log probabilities."""
    return config.top_logprobs or (0 if config.logprobs else None)


def _refuse_unsupported(tools: list[ToolInfo], config: GenerateConfig) -> None:
    asked = [name for name in _UNSUPPORTED_SETTINGS if getattr(config, name)]
    asked += [name for name in ("num_choices", "best_of") if (getattr(config, name) or 1) > 1]
    asked += [f"extra_body.{name}" for name in config.extra_body or {} if name not in _BODY_SETTINGS]
    if tools:
        asked.append("tools")
    if asked:
        raise InputError(
            f"anchor/ models do not support {', '.join(asked)}. "
            "Leave that out, or use the hf/ or vllm/ provider."
        )
