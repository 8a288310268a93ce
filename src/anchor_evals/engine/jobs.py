"""What can be asked of the engine, and the rules by which a reply grows and ends."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from transformers import TopKLogitsWarper, TopPLogitsWarper

from anchor_evals.core.errors import InputError

Site = Literal["block", "attention"]
StopReason = Literal["stop", "max_tokens", "model_length"]


@dataclass(frozen=True)
class Sampling:
    """How tokens are chosen. The default is greedy."""

    temperature: float = 0.0
    top_p: float | None = None
    top_k: int | None = None
    seed: int | None = None
    among: tuple[int, ...] = ()
    """If given, the best of these tokens is taken."""

    def __post_init__(self) -> None:
        if not self.temperature >= 0:
            raise InputError(f"temperature={self.temperature} must be 0 or more.")
        if self.top_p is not None and not 0 < self.top_p <= 1:
            raise InputError(f"top_p={self.top_p} must be above 0 and at most 1.")
        if self.top_k is not None and self.top_k < 1:
            raise InputError(f"top_k={self.top_k} must be 1 or more.")

    @property
    def greedy(self) -> bool:
        return not self.among and (self.temperature == 0 or self.top_k == 1)

    def draw(self, logits: torch.Tensor, generator: torch.Generator) -> int:
        if self.among:
            return self.among[int(logits[list(self.among)].argmax())]
        scores: Any = (logits.float() - logits.max())[None] / max(self.temperature, 1e-30)
        if self.top_k:
            scores = TopKLogitsWarper(self.top_k)(scores, scores)
        if self.top_p:
            scores = TopPLogitsWarper(self.top_p)(scores, scores)
        return int(torch.multinomial(scores[0].softmax(-1).cpu(), 1, generator=generator))


@dataclass(frozen=True)
class Generation:
    token_ids: list[int]
    """The prompt, then the reply with the token that ended it."""
    prompt_length: int
    text: str
    stop_reason: StopReason


@dataclass(eq=False, kw_only=True)
class Job:
    tokens: list[int]
    future: Future[Any] = field(default_factory=Future)
    """Stays pending while the job runs, so that it can be cancelled at any step."""

    @property
    def to_write(self) -> int:
        """The most tokens that may yet be added."""
        return 0

    def finish(self, result: object) -> None:
        with suppress(InvalidStateError):
            self.future.set_result(result)

    def fail(self, error: BaseException) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(error)


@dataclass(eq=False, kw_only=True)
class ReadJob(Job):
    indices: list[int]
    layers: list[int]
    site: Site


@dataclass(eq=False, kw_only=True)
class GenerateJob(Job):
    max_tokens: int
    context_length: int
    sampling: Sampling
    end_tokens: frozenset[int]
    stop: Sequence[str]
    decode: Callable[[Sequence[int]], str]

    def __post_init__(self) -> None:
        self.prompt_length = len(self.tokens)
        # A generator of its own makes a seeded reply independent of its batch.
        self._generator = torch.Generator()
        if self.sampling.seed is None:
            self._generator.seed()
        else:
            self._generator.manual_seed(self.sampling.seed)
        # A token holds at least a byte, so a new stop sequence lies within this many last tokens.
        self._stop_reach = max((len(text.encode()) + 4 for text in self.stop), default=0)
        if self.prompt_length >= self.context_length:
            self._end("model_length")

    @property
    def to_write(self) -> int:
        return min(self.prompt_length + self.max_tokens, self.context_length) - len(self.tokens)

    def advance(self, logits: torch.Tensor, best: int, finite: bool) -> None:
        """Add the next token, given its logits, their argmax, and whether their maximum is a number."""
        if not finite:
            self.fail(FloatingPointError("The model's logits are not finite. Try dtype bfloat16 or float32."))
            return
        token = best if self.sampling.greedy else self.sampling.draw(logits, self._generator)
        self.tokens.append(token)
        if token in self.end_tokens or self._said_stop():
            self._end("stop")
        elif len(self.tokens) - self.prompt_length >= self.max_tokens:
            self._end("max_tokens")
        elif len(self.tokens) >= self.context_length:
            self._end("model_length")

    def _said_stop(self) -> bool:
        if not self.stop:
            return False
        tail = self.decode(self.tokens[max(self.prompt_length, len(self.tokens) - self._stop_reach) :])
        return any(text in tail for text in self.stop)

    def _end(self, reason: StopReason) -> None:
        text = self.decode(
            [token for token in self.tokens[self.prompt_length :] if token not in self.end_tokens]
        )
        text = text[: min((text.index(stop) for stop in self.stop if stop in text), default=None)]
        self.finish(Generation(list(self.tokens), self.prompt_length, text, reason))
