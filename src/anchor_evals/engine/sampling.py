"""Choosing the next token of many requests at once, on the device that holds their logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from anchor_evals.core.errors import InputError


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

    @cached_property
    def random(self) -> bool:
        """Whether tokens are drawn by chance."""
        return not self.among and self.temperature > 0 and self.top_k != 1


@dataclass(frozen=True)
class TokenLogprobs:
    """The model's own log probabilities at one new token: before temperature, cuts and `among`."""

    token: int
    logprob: float
    top: dict[int, float]
    """The likeliest tokens, best first."""
    among: dict[int, float]
    """The tokens of `Sampling.among`, in that order. They are not rescaled to sum to one."""


class Chooser:
    """A request's settings and its own random numbers, so that a seeded reply ignores its batch."""

    def __init__(self, sampling: Sampling, logprobs: int | None = None) -> None:
        self.sampling = sampling
        self.logprobs = logprobs
        """How many of the likeliest tokens to report, or None for no log probabilities."""
        self.is_plain = logprobs is None and not sampling.random and not sampling.among
        """It wants the likeliest token, and nothing else."""
        self._generator: torch.Generator | None = None

    def fill_with_noise(self, row: Tensor) -> None:
        """Overwrite `row` with the request's next exponential variates."""
        if self._generator is None:
            self._generator = torch.Generator(row.device)
            if self.sampling.seed is None:
                self._generator.seed()
            else:
                self._generator.manual_seed(self.sampling.seed)
        row.exponential_(generator=self._generator)


@dataclass(slots=True)
class NextToken:
    """A request's next token."""

    token: int
    logprobs: TokenLogprobs | None = None


class Logits:
    """The logits of one pass, as [rows, vocabulary]."""

    def __init__(self, logits: Tensor) -> None:
        self._logits = logits
        if logits.is_cpu and logits.dtype == torch.float32:  # NumPy finds it several times as fast.
            best = torch.from_numpy(logits.numpy().argmax(-1))
            top = logits.gather(1, best[:, None])[:, 0]
        else:
            top, best = logits.max(-1)
        self._finite: list[bool] = top.isfinite().tolist()
        self._best: list[int] = best.tolist()

    def choose(self, choosers: dict[int, Chooser]) -> dict[int, NextToken]:
        """A token for each of these rows. A row whose logits are not finite is left out."""
        tokens = {row: self._best[row] for row in choosers if self._finite[row]}
        choosers = {row: choosers[row] for row in tokens if not choosers[row].is_plain}
        if drawing := {row: chooser for row, chooser in choosers.items() if chooser.sampling.random}:
            drawn = _draw(self._logits[list(drawing)], list(drawing.values()))
            tokens.update(zip(drawing, drawn, strict=True))
        if limited := {row: each.sampling.among for row, each in choosers.items() if each.sampling.among}:
            scores = _pick(self._logits, limited)
            tokens.update({row: max(scores[row], key=scores[row].__getitem__) for row in limited})
        reports = self._logprobs(choosers, tokens)
        return {row: NextToken(token, reports.get(row)) for row, token in tokens.items()}

    def _logprobs(self, choosers: dict[int, Chooser], tokens: dict[int, int]) -> dict[int, TokenLogprobs]:
        counts = {row: each.logprobs for row, each in choosers.items() if each.logprobs is not None}
        if not counts:
            return {}
        logprobs = self._logits[list(counts)].float().log_softmax(-1)
        top = logprobs.topk(min(max(counts.values()), logprobs.shape[1]))
        top_tokens, top_values = top.indices.tolist(), top.values.tolist()
        named = _pick(
            logprobs, {i: (tokens[row], *choosers[row].sampling.among) for i, row in enumerate(counts)}
        )
        return {
            row: TokenLogprobs(
                token=tokens[row],
                logprob=named[i][tokens[row]],
                top=dict(zip(top_tokens[i][:count], top_values[i][:count], strict=True)),
                among={token: named[i][token] for token in choosers[row].sampling.among},
            )
            for i, (row, count) in enumerate(counts.items())
        }


def _pick(scores: Tensor, tokens: dict[int, tuple[int, ...]]) -> dict[int, dict[int, float]]:
    """The scores of some tokens in some rows, with one copy from the device."""
    rows = [row for row, wanted in tokens.items() for _ in wanted]
    columns = [token for wanted in tokens.values() for token in wanted]
    values = iter(scores[rows, columns].tolist())
    return {row: {token: next(values) for token in wanted} for row, wanted in tokens.items()}


def _draw(logits: Tensor, choosers: Sequence[Chooser]) -> list[int]:
    """Draw by a race: the token with the highest probability over its own exponential variate wins.

    One uniform variate and a running sum would be cheaper, but there the rounding of a batch moves every
    boundary, and so picks another of the many unlikely tokens. A race changes only where it is nearly tied.
    """
    settings = [chooser.sampling for chooser in choosers]

    def column(values: Sequence[Any], dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(values, dtype=dtype, device=logits.device)[:, None]

    scores = logits.float() - logits.amax(-1, keepdim=True)
    scores /= column([max(each.temperature, 1e-30) for each in settings])
    ranks = [each.top_k if each.top_k and each.top_k < scores.shape[1] else 0 for each in settings]
    if any(ranks):
        rank = column(ranks, torch.long)
        lowest = scores.topk(max(ranks)).values.gather(1, (rank - 1).clamp(min=0))
        scores.masked_fill_(scores < lowest.masked_fill(rank == 0, -torch.inf), -torch.inf)
    probabilities = scores.softmax(-1)
    noise = scores  # Its memory is free to use again.
    for chooser, row in zip(choosers, noise, strict=True):
        chooser.fill_with_noise(row)
    race = torch.div(probabilities, noise.clamp_(min=torch.finfo(noise.dtype).tiny), out=noise)
    winners = race.argmax(-1)
    shares = [each.top_p if each.top_p and each.top_p < 1 else torch.inf for each in settings]
    if min(shares) < 1:
        _keep_within_top_p(winners, race, probabilities, column(shares)[:, 0])
    return winners.tolist()


def _keep_within_top_p(winners: Tensor, race: Tensor, probabilities: Tensor, top_p: Tensor) -> None:
    """Where a winner is outside top_p, race again among the likelier tokens. This needs no sorting."""
    rows = torch.arange(len(winners), device=winners.device)
    while len(rows):
        likelier = probabilities > probabilities.gather(1, winners[rows, None])
        outside = (probabilities * likelier).sum(-1) >= top_p[rows]
        rows, probabilities = rows[outside], probabilities[outside]
        race = race[outside] * likelier[outside]
        winners[rows] = race.argmax(-1)
