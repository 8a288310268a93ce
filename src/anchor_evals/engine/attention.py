"""Attention for many rows packed into one sequence, over a cache with a slot for each token.

transformers calls this in place of its own attention.
A CPU in float32 or int8 has `cpu/attention.py` instead.
"""

import threading
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface

IMPLEMENTATION = "anchor_packed"

_MOST_GATHERED = 1 << 16
"""Tokens of the cache that one padded group may copy."""


@dataclass(slots=True)
class Span:
    """One row's share of a forward pass."""

    positions: list[int]
    """The tokens to compute, in rising order."""
    slots: "array[int]"
    """The cache slot of each of the row's tokens, from its first."""


class _WithoutCudnn:
    """Keeps attention off cuDNN, which builds a plan for each new shape. Nearly every pass brings some.

    torch's switch is one for the whole process, so it is put back only when the last engine rests.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._engines = 0
        self._was_enabled = True

    def __enter__(self) -> None:
        with self._lock:
            if not self._engines:
                self._was_enabled = torch.backends.cuda.cudnn_sdp_enabled()  # type: ignore[no-untyped-call]
                torch.backends.cuda.enable_cudnn_sdp(False)
            self._engines += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._engines -= 1
            if not self._engines:
                torch.backends.cuda.enable_cudnn_sdp(self._was_enabled)


without_cudnn = _WithoutCudnn()


def long_tensor(numbers: Sequence[int] | Sequence[Sequence[int]]) -> Tensor:
    """NumPy reads a list several times as fast as torch does."""
    return torch.from_numpy(np.array(numbers, dtype=np.int64))


@dataclass(frozen=True)
class Scoring:
    """How a layer scores a query against keys."""

    scale: float
    cap: float | None
    """Scores are squeezed between this and its negative."""
    window: int | None
    """How many of the last tokens a query sees."""


@dataclass
class KeyValues:
    """The cache. The first pass makes room in it for each layer, in the form that it reads."""

    capacity: int
    layers: dict[int, Any] = field(default_factory=dict)


class Pass:
    """One forward pass in plain torch. The indices that it needs are built once and serve every layer."""

    def __init__(self, cache: KeyValues, spans: Sequence[Span], to_store: dict[int, int]) -> None:
        """`to_store` gives the slot for each token of the pass whose keys the cache lacks."""
        self._cache = cache
        self._spans = dict(zip(accumulate((len(span.positions) for span in spans), initial=0), spans))  # noqa: B905
        self._to_store = long_tensor([list(to_store), list(to_store.values())])
        self._groups: dict[tuple[torch.device, int | None], list[_Padded]] = {}

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        """From [heads, tokens, width] to [tokens, heads, width]."""
        if layer not in self._cache.layers:
            shape = (key.shape[0], self._cache.capacity, key.shape[2])
            self._cache.layers[layer] = key.new_empty(shape), key.new_empty(shape)
        keys, values = self._cache.layers[layer]
        self._to_store = self._to_store.to(key.device)
        tokens, slots = self._to_store
        # Stored before any row attends, so a row can use a prefix that another computes in this pass.
        keys.index_copy_(1, slots, key.index_select(1, tokens))
        values.index_copy_(1, slots, value.index_select(1, tokens))
        window = scoring.window
        if (query.device, window) not in self._groups:
            self._groups[query.device, window] = self._group(window, len(query) // len(key), keys)
        query = query.transpose(0, 1)
        output = query.new_empty(query.shape)
        for group in self._groups[query.device, window]:
            attended = group.attend(query.index_select(0, group.tokens), keys, values, scoring)
            output.index_copy_(0, group.tokens, attended)
        return output

    def _group(self, window: int | None, sharing: int, keys: Tensor) -> list["_Padded"]:
        groups = []
        singles = {}
        for start, span in self._spans.items():
            if len(span.positions) > 1:
                groups.append(_Padded({start: span}, window, sharing, keys))
            else:
                singles[start] = span
        # Longest first, in groups that are at most half padding.
        lengths = np.array([span.positions[0] + 1 for span in singles.values()], dtype=int)
        order = np.argsort(-lengths, kind="stable")
        starts, lengths = np.array(list(singles))[order].tolist(), lengths[order]
        while starts:
            size = max(1, min(_MOST_GATHERED // lengths[0], (2 * lengths >= lengths[0]).sum()))
            groups.append(_Padded({start: singles[start] for start in starts[:size]}, window, sharing, keys))
            starts, lengths = starts[size:], lengths[size:]
        return groups


def padded(slots: "array[int]", length: int) -> "array[int]":
    """Lengthen `slots` by repeating one of its own: any other might hold NaN, which no mask hides."""
    if len(slots) < length:
        slots += slots[-1:] * (length - len(slots))
    return slots


class _Padded:
    """Rows with equally many queries: their keys are copied side by side for a dense kernel."""

    def __init__(self, spans: dict[int, Span], window: int | None, sharing: int, keys: Tensor) -> None:
        positions = np.array([at for span in spans.values() for at in span.positions]).reshape(len(spans), -1)
        ends = positions[:, -1] + 1
        firsts = np.maximum(positions[:, 0] - window + 1, 0) if window else np.zeros_like(ends)
        length = int((ends - firsts).max())
        slots = array("i")
        for span, first, end in zip(spans.values(), firsts.tolist(), ends.tolist(), strict=True):
            slots += padded(span.slots[first:end], length)
        self._slots = torch.frombuffer(slots, dtype=torch.int32).view(-1, length).to(keys.device)
        tokens = np.array(list(spans))[:, None] + np.arange(positions.shape[1])
        self.tokens = torch.from_numpy(tokens.ravel()).to(keys.device)
        # Each query's mask is a stretch of one band, whose middle stands for the query's own token.
        band = keys.new_full((2 * length - 1,), -torch.inf)
        band[max(0, length - (window or length)) : length] = 0
        starts = torch.from_numpy(length - 1 - (positions - firsts[:, None]).ravel()).to(keys.device)
        mask = band.unfold(0, length, 1).index_select(0, starts).view(*positions.shape, length)
        # For each query and head that shares its keys. With one query a row, this copies nothing.
        self._mask = mask[:, None, :, None].expand(-1, 1, -1, sharing, -1).flatten(2, 3)

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, scoring: Scoring) -> Tensor:
        rows, heads, width = len(self._slots), len(keys), query.shape[-1]
        keys, values = (
            cache.index_select(1, self._slots.flatten()).view(heads, rows, -1, width).transpose(0, 1)
            for cache in (keys, values)
        )
        # Heads that share keys become extra queries, so the keys need no repeating.
        sharing = query.shape[1] // heads
        packed = query.view(rows, -1, heads, sharing, width).transpose(1, 2).flatten(2, 3)
        if scoring.cap:
            scores = torch.tanh(packed @ keys.mT * scoring.scale / scoring.cap) * scoring.cap + self._mask
            output = scores.softmax(-1, dtype=torch.float32).to(values.dtype) @ values
        else:
            output = functional.scaled_dot_product_attention(
                packed, keys, values, self._mask, scale=scoring.scale
            )
        return output.reshape(rows, heads, -1, sharing, width).transpose(1, 2).reshape(query.shape)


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
    scoring = Scoring(scaling, softcap, sliding_window)
    return packed_pass.attend(module.layer_idx, query[0], key[0], value[0], scoring)[None], None


AttentionInterface.register(IMPLEMENTATION, _attention)
