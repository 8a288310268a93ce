"""What can be asked of the engine, and the rules by which a reply grows and ends."""

import re
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from anchor_evals.engine.sampling import Chooser, NextToken, TokenLogprobs
from anchor_evals.engine.sampling import Sampling as Sampling
from anchor_evals.engine.steered import SteeredTokens

Site = Literal["block", "attention"]
StopReason = Literal["stop", "max_tokens", "model_length"]


@dataclass(frozen=True)
class Generation:
    """A finished reply."""

    token_ids: list[int]
    """The prompt, then the reply with the token that ended it."""
    prompt_length: int
    text: str
    stop_reason: StopReason
    logprobs: list[TokenLogprobs] | None = None
    """If asked for: one for each of `token_ids` after the prompt."""
    answer_start: int | None = None
    """With a steering: where in `token_ids` the answer starts, if it does."""


@dataclass(eq=False, kw_only=True)
class Job:
    tokens: list[int]
    steered: SteeredTokens | None = None
    shares_cache: bool = True
    """Whether it may use tokens that other requests have computed."""
    future: Future[Any] = field(default_factory=Future)
    """Stays pending while the job runs, so that it can be cancelled at any step."""
    _own_mark: object = field(default_factory=object, init=False)

    @property
    def to_write(self) -> int:
        """The most tokens that may yet be added."""
        return 0

    @property
    def has_own_keys(self) -> bool:
        """Whether the cache may know one of its tokens by more than its id."""
        return self.steered is not None or not self.shares_cache

    def cache_key(self, position: int, token: int) -> Hashable:
        """What the cache knows a token by. A steered token, and so all after it, never passes for plain."""
        key: Hashable = token
        if self.steered and self.steered.covers(self.tokens, position):
            key = token, self.steered.steering.digest
        if position == 0 and not self.shares_cache:
            return key, self._own_mark
        return key

    def finish(self, result: object) -> None:
        with suppress(InvalidStateError):
            self.future.set_result(result)

    def fail(self, error: BaseException) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(error)


@dataclass(eq=False, kw_only=True)
class PredictJob(Job):
    """Gives the log probability of every next token, at each of `indices`."""

    indices: list[int]


@dataclass(eq=False, kw_only=True)
class ReadJob(Job):
    indices: list[int]
    layers: list[int]
    site: Site


@dataclass(eq=False, kw_only=True)
class GenerateJob(Job):
    max_tokens: int
    context_length: int
    chooser: Chooser
    end_tokens: frozenset[int]
    stop: Sequence[str]
    decode: Callable[[Sequence[int]], str]
    until: re.Pattern[str] | None = None

    def __post_init__(self) -> None:
        self.prompt_length = len(self.tokens)
        self._logprobs: list[TokenLogprobs] = []
        # A token holds at least a byte, so a new stop sequence lies within this many last tokens.
        self._stop_reach = max((len(text.encode()) + 4 for text in self.stop), default=0)
        if self.prompt_length >= self.context_length:
            self._end("model_length")

    @property
    def to_write(self) -> int:
        return min(self.prompt_length + self.max_tokens, self.context_length) - len(self.tokens)

    def advance(self, choice: NextToken | None) -> None:
        """Add the next token. None stands for logits that are not finite."""
        if choice is None:
            self.fail(FloatingPointError("The model's logits are not finite. Try dtype bfloat16 or float32."))
            return
        self.tokens.append(choice.token)
        if choice.logprobs:
            self._logprobs.append(choice.logprobs)
        if choice.token in self.end_tokens or self._said_stop():
            self._end("stop")
        elif len(self.tokens) - self.prompt_length >= self.max_tokens:
            self._end("max_tokens")
        elif len(self.tokens) >= self.context_length:
            self._end("model_length")

    def _said_stop(self) -> bool:
        if self.until and self.until.search(self.decode(self.tokens[self.prompt_length :])):
            return True
        if not self.stop:
            return False
        tail = self.decode(self.tokens[max(self.prompt_length, len(self.tokens) - self._stop_reach) :])
        return any(text in tail for text in self.stop)

    def _end(self, reason: StopReason) -> None:
        text = self.decode(
            [token for token in self.tokens[self.prompt_length :] if token not in self.end_tokens]
        )
        text = text[: min((text.index(stop) for stop in self.stop if stop in text), default=None)]
        logprobs = None if self.chooser.logprobs is None else self._logprobs
        answer_start = self.steered.answer_start(self.tokens) if self.steered else None
        self.finish(Generation(list(self.tokens), self.prompt_length, text, reason, logprobs, answer_start))
