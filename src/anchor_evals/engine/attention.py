"""Attention for many rows packed into one sequence, over a cache with a slot for each token.

transformers calls this in place of its own attention. All else in the model runs unchanged.
"""

import warnings
from array import array
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

IMPLEMENTATION = "anchor_packed"

_RUN = 16
"""Ragged rows are padded to a multiple of this, so that their softmax works on a dense matrix."""
_MOST_GATHERED = 1 << 16
"""Tokens of the cache that one padded group may copy."""
_MOST_RAGGED_QUERIES = 4
"""With more queries than this, copying a row's keys for a dense kernel pays."""
_MOST_SCORES = 1 << 19
"""Scores that a ragged group works on at once, unless one head of keys has more."""


@dataclass(slots=True)
class Span:
    """One row's share of a forward pass."""

    positions: list[int]
    """The tokens to compute, in rising order."""
    slots: "array[int]"
    """The cache slot of each of the row's tokens, from its first."""


def without_cudnn() -> AbstractContextManager[None]:
    """Keep attention off cuDNN, which builds a plan for each new shape. Nearly every pass brings some."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def long_tensor(numbers: Sequence[int] | Sequence[Sequence[int]]) -> Tensor:
    """NumPy reads a list several times as fast as torch does."""
    return torch.from_numpy(np.array(numbers, dtype=np.int64))


class KeyValues:
    """For each layer, keys and values as [heads, slots, head width], on that layer's device."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._layers: dict[int, tuple[Tensor, Tensor]] = {}

    def layer(self, index: int, like: Tensor) -> tuple[Tensor, Tensor]:
        if index not in self._layers:
            shape = (like.shape[0], self._capacity, like.shape[2])
            self._layers[index] = like.new_empty(shape), like.new_empty(shape)
        return self._layers[index]


class Pass:
    """One forward pass. The indices that it needs are built once and serve every layer."""

    def __init__(
        self, cache: KeyValues, spans: Sequence[Span], to_store: dict[int, int], same_in_any_batch: bool
    ) -> None:
        """`to_store` gives the slot for each token of the pass whose keys the cache lacks.

        With `same_in_any_batch` every token attends alone, which is slower but the same to the last bit.
        """
        self._same_in_any_batch = same_in_any_batch
        self._cache = cache
        self._spans = dict(zip(accumulate((len(span.positions) for span in spans), initial=0), spans))  # noqa: B905
        self._to_store = long_tensor([list(to_store), list(to_store.values())])
        self._groups: dict[tuple[torch.device, int | None], list[_Padded | _Ragged]] = {}

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, window: int | None, scoring: "_Scoring"
    ) -> Tensor:
        """From [heads, tokens, width] to [tokens, heads, width]."""
        keys, values = self._cache.layer(layer, key)
        self._to_store = self._to_store.to(key.device)
        tokens, slots = self._to_store
        # Stored before any row attends, so a row can use a prefix that another computes in this pass.
        keys.index_copy_(1, slots, key.index_select(1, tokens))
        values.index_copy_(1, slots, value.index_select(1, tokens))
        if (query.device, window) not in self._groups:
            self._groups[query.device, window] = self._group(window, len(query) // len(key), keys)
        query = query.transpose(0, 1)
        output = query.new_empty(query.shape)
        for group in self._groups[query.device, window]:
            attended = group.attend(query.index_select(0, group.tokens), keys, values, scoring)
            output.index_copy_(0, group.tokens, attended)
        return output

    def _group(self, window: int | None, sharing: int, keys: Tensor) -> list["_Padded | _Ragged"]:
        if self._same_in_any_batch:
            return [_Ragged(self._spans, window, sharing, keys)]
        in_place = keys.device.type == "cpu" and keys.dtype == torch.float32
        longest = _MOST_RAGGED_QUERIES if in_place else 1
        groups: list[_Padded | _Ragged] = []
        singles = {}
        for start, span in self._spans.items():
            if len(span.positions) > longest:
                groups.append(_Padded({start: span}, window, sharing, keys))
            else:
                singles[start] = span
        if singles and in_place:
            return [*groups, _Ragged(singles, window, sharing, keys)]
        # Longest first, in groups that are at most half padding.
        lengths = np.array([span.positions[0] + 1 for span in singles.values()], dtype=int)
        order = np.argsort(-lengths, kind="stable")
        starts, lengths = np.array(list(singles))[order].tolist(), lengths[order]
        while starts:
            size = max(1, min(_MOST_GATHERED // lengths[0], (2 * lengths >= lengths[0]).sum()))
            groups.append(_Padded({start: singles[start] for start in starts[:size]}, window, sharing, keys))
            starts, lengths = starts[size:], lengths[size:]
        return groups


@dataclass(frozen=True)
class _Scoring:
    scale: float
    cap: float | None

    def capped(self, scores: Tensor) -> Tensor:
        return torch.tanh(scores / self.cap) * self.cap if self.cap else scores


def _first_visible(position: int, window: int | None) -> int:
    return max(0, position - window + 1) if window else 0


def _padded(slots: "array[int]", length: int) -> "array[int]":
    """Lengthen `slots` by repeating one of its own: any other might hold NaN, which no mask hides."""
    if len(slots) < length:
        slots += slots[-1:] * (length - len(slots))
    return slots


def _joined(rows: Iterable["array[int]"]) -> Tensor:
    return torch.frombuffer(bytearray().join(rows), dtype=torch.int32)


class _Padded:
    """Rows with equally many queries: their keys are copied side by side for a dense kernel."""

    def __init__(self, spans: dict[int, Span], window: int | None, sharing: int, keys: Tensor) -> None:
        positions = np.array([at for span in spans.values() for at in span.positions]).reshape(len(spans), -1)
        ends = positions[:, -1] + 1
        firsts = np.maximum(positions[:, 0] - window + 1, 0) if window else np.zeros_like(ends)
        length = int((ends - firsts).max())
        slots = array("i")
        for span, first, end in zip(spans.values(), firsts.tolist(), ends.tolist(), strict=True):
            slots += _padded(span.slots[first:end], length)
        self._slots = torch.frombuffer(slots, dtype=torch.int32).view(-1, length).to(keys.device)
        tokens = np.array(list(spans))[:, None] + np.arange(positions.shape[1])
        self.tokens = torch.from_numpy(tokens.ravel()).to(keys.device)
        # Each query's mask is a stretch of one band, whose middle stands for the query's own token.
        band = keys.new_full((2 * length - 1,), -torch.inf)
        band[_first_visible(length - 1, window) : length] = 0
        starts = torch.from_numpy(length - 1 - (positions - firsts[:, None]).ravel()).to(keys.device)
        mask = band.unfold(0, length, 1).index_select(0, starts).view(*positions.shape, length)
        # For each query and head that shares its keys. With one query a row, this copies nothing.
        self._mask = mask[:, None, :, None].expand(-1, 1, -1, sharing, -1).flatten(2, 3)

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, scoring: _Scoring) -> Tensor:
        rows, heads, width = len(self._slots), len(keys), query.shape[-1]
        keys, values = (
            cache.index_select(1, self._slots.flatten()).view(heads, rows, -1, width).transpose(0, 1)
            for cache in (keys, values)
        )
        # Heads that share keys become extra queries, so the keys need no repeating.
        sharing = query.shape[1] // heads
        packed = query.view(rows, -1, heads, sharing, width).transpose(1, 2).flatten(2, 3)
        if scoring.cap:
            scores = scoring.capped(packed @ keys.mT * scoring.scale) + self._mask
            output = scores.softmax(-1, dtype=torch.float32).to(values.dtype) @ values
        else:
            output = functional.scaled_dot_product_attention(
                packed, keys, values, self._mask, scale=scoring.scale
            )
        return output.reshape(rows, heads, -1, sharing, width).transpose(1, 2).reshape(query.shape)


class _Ragged:
    """Queries one by one, on the CPU: sparse kernels read the cache in place, with no copy."""

    def __init__(self, spans: dict[int, Span], window: int | None, sharing: int, keys: Tensor) -> None:
        self.tokens = torch.tensor(
            [start + i for start, span in spans.items() for i in range(len(span.positions))]
        )
        visible = [
            span.slots[_first_visible(at, window) : at + 1]
            for span in spans.values()
            for at in span.positions
        ]
        lengths = np.array([len(row) for row in visible])
        runs = -(-lengths // _RUN)
        # Heads that share keys follow each other, while those keys are in the processor's cache.
        slots = _joined(
            _padded(row, n * _RUN) * sharing for row, n in zip(visible, runs.tolist(), strict=True)
        )
        all_heads, capacity, _ = keys.shape
        fitting = range(1, min(all_heads, _MOST_SCORES // len(slots)) + 1)
        self._heads = heads = max((count for count in fitting if all_heads % count == 0), default=1)
        self._columns = (torch.arange(heads)[:, None] * capacity + slots).flatten()
        # From here on there is an entry for each head of keys, query, and head that shares those keys.
        self._runs = torch.from_numpy(np.tile(runs.repeat(sharing), heads))
        ends = self._runs.cumsum(0) * _RUN
        self._bounds = functional.pad(ends, (1, 0))
        self._query_of_run = torch.repeat_interleave(self._runs)
        used = torch.from_numpy(np.tile((lengths - (runs - 1) * _RUN).repeat(sharing), heads))
        self._padding = (ends[:, None] - _RUN + torch.arange(_RUN))[torch.arange(_RUN) >= used[:, None]]
        with warnings.catch_warnings(action="ignore"):  # torch calls its sparse tensors beta.
            self._scores = torch.sparse_csr_tensor(
                self._bounds,
                self._columns,
                torch.zeros(len(self._columns)),
                (len(ends), heads * capacity),
                check_invariants=False,
            )

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, scoring: _Scoring) -> Tensor:
        by_head = torch.unflatten(query, 1, (len(keys), -1)).transpose(0, 1)
        parts = [slice(first, first + self._heads) for first in range(0, len(keys), self._heads)]
        output = torch.cat(
            [self._attend_with_some_heads(by_head[part], keys[part], values[part], scoring) for part in parts]
        )
        return output.transpose(0, 1).reshape(query.shape)

    def _attend_with_some_heads(
        self, query: Tensor, keys: Tensor, values: Tensor, scoring: _Scoring
    ) -> Tensor:
        self._scores.values().zero_()
        torch.sparse.sampled_addmm(
            self._scores, query.flatten(0, 2), keys.flatten(0, 1).T, alpha=scoring.scale, out=self._scores
        )
        scores = (
            scoring.capped(self._scores.values()).index_fill_(0, self._padding, -torch.inf).view(-1, _RUN)
        )
        top = torch.segment_reduce(scores.amax(1), "max", lengths=self._runs)
        weights = scores.sub_(top.index_select(0, self._query_of_run)[:, None]).exp_()
        total = torch.segment_reduce(weights.sum(1), "sum", lengths=self._runs)
        output = functional.embedding_bag(
            self._columns,
            values.flatten(0, 1),
            self._bounds,
            mode="sum",
            per_sample_weights=weights.flatten(),
            include_last_offset=True,
        )
        return output.div_(total[:, None]).view(query.shape)


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packed_pass: Pass,
    scaling: float,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    scoring = _Scoring(scaling, softcap)
    return packed_pass.attend(module.layer_idx, query[0], key[0], value[0], sliding_window, scoring)[
        None
    ], None


AttentionInterface.register(IMPLEMENTATION, _attention)
