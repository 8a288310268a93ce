"""Attention on a CPU. It reads the cache where it lies, and gives a token the same bits in any batch."""

import math
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from anchor_evals.engine.attention import KeyValues, Scoring, Span, padded
from anchor_evals.engine.cpu import lanes
from anchor_evals.engine.cpu.compiling import check, compiled, in_parallel, inlined, team_for
from anchor_evals.engine.cpu.lanes import LANES, in_whole_lanes, load, store

Floats = NDArray[np.float32]

_LINE = 64
"""Bytes in a line of the processor's cache."""
_QUERIES_AT_ONCE = 48
"""A tile has about this many queries. Each key is read once for all of them."""
_AHEAD = 3 * LANES
"""Keys are fetched this many tokens before they are needed: the processor cannot guess the next slot."""


class _Layout(NamedTuple):
    """A pass in the form that the kernel reads. It serves every layer."""

    tiles: NDArray[np.int64]
    """For each tile of a row's tokens: its first token, how many it has, and its row's place in `starts`."""
    positions: NDArray[np.int64]
    """Of each token, in its row."""
    starts: NDArray[np.int64]
    """Row after row, where each token lies in one head of the cache. Rows are padded to whole lanes."""


class CpuPass:
    """One forward pass, as `Pass` is for other devices."""

    def __init__(
        self, cache: KeyValues, spans: Sequence[Span], to_store: dict[int, int], halves: bool
    ) -> None:
        """With `halves`, the cache holds float16."""
        self._cache = cache
        self._cache_type = np.uint16 if halves else np.float32
        self._spans = spans
        self._to_store = np.array([list(to_store), list(to_store.values())], np.int64)
        self._layout: _Layout | None = None

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        """From [heads, tokens, width] to [tokens, heads, width]."""
        width = query.shape[-1]
        heads = torch.cat([part.transpose(0, 1) for part in (query, key, value)], dim=1)
        if width % LANES:
            heads = functional.pad(heads, (0, -width % LANES))
        attended = self.attend_joined(layer, heads.contiguous().numpy(), len(key), scoring)
        return torch.from_numpy(attended)[..., :width]

    def attend_joined(self, layer: int, heads: Floats, key_heads: int, scoring: Scoring) -> Floats:
        """`heads` is [tokens, heads, width], with the heads of queries, then of keys, then of values."""
        tokens, query_heads, width = len(heads), heads.shape[1] - 2 * key_heads, heads.shape[2]
        if layer not in self._cache.layers:
            shape = (2 * key_heads, self._cache.capacity, width)
            self._cache.layers[layer] = _aligned(shape, self._cache_type)
        cache = self._cache.layers[layer]
        if self._layout is None:
            self._layout = self._lay_out(max(1, _QUERIES_AT_ONCE * key_heads // query_heads), width)
        output = np.empty((tokens, query_heads, width), np.float32)
        settings = (np.float32(scoring.scale), np.float32(scoring.cap or 0), scoring.window or 0)
        team = team_for(len(self._layout.starts) * query_heads * width)
        _store_and_attend(team, heads, cache, self._to_store, *self._layout, *settings, output)
        return output

    def _lay_out(self, tile_size: int, width: int) -> _Layout:
        tiles: list[tuple[int, int, int]] = []
        positions: list[int] = []
        slots = array("i")
        for span in self._spans:
            first, end = len(positions), len(positions) + len(span.positions)
            for start in range(first, end, tile_size):
                tiles.append((start, min(tile_size, end - start), len(slots)))
            positions += span.positions
            length = span.positions[-1] + 1
            slots += padded(span.slots[:length], in_whole_lanes(length))
        starts = np.array(padded(slots, len(slots) + _AHEAD), np.int64) * width
        return _Layout(np.array(tiles), np.array(positions), starts)


def _aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array that starts on a line of the processor's cache. NumPy asks for huge pages for it."""
    size = math.prod(shape) * dtype().itemsize
    room = np.empty(size + _LINE, np.uint8)
    start = -room.ctypes.data % _LINE
    return room[start : start + size].view(dtype).reshape(shape)


@in_parallel
def _store_heads(cached_head: int, heads: Floats, cache: Any, to_store: Any) -> None:
    head = heads.shape[1] - len(cache) + cached_head
    for number in range(to_store.shape[1]):
        token, slot = to_store[0, number], to_store[1, number]
        for column in range(0, heads.shape[2], LANES):
            store(cache, (cached_head, slot, column), load(heads, (token, head, column)))


@inlined
def _next_square(cached: Any, starts: Any, first: int, column: int) -> Any:
    """Sixteen columns of sixteen tokens. It also starts to fetch those of tokens that are soon to follow."""
    if column * cached.itemsize % _LINE == 0:
        for ahead in range(LANES):
            lanes.prefetch(cached, (starts[np.uintp(first + _AHEAD + ahead)] + column,))
    return lanes.load_square(cached[column:], starts, first)


@inlined
def _weigh(scores: Floats, query: int, start: int, end: int, cap: float) -> Any:
    """Turn one query's scores into weights, with 0 outside `start` to `end`. Returns their sum."""
    highest = lanes.lanes_of(-np.inf)
    for block in range(len(scores)):
        some = load(scores, (block, query, 0))
        if cap:
            some = (1 - 2 / (lanes.exp(some * (2 / cap)) + 1)) * cap  # tanh
        some = lanes.hide_outside(some, start - block * LANES, end - block * LANES)
        store(scores, (block, query, 0), some)
        highest = lanes.larger(highest, some)
    top, sums = lanes.largest(highest), lanes.lanes_of(0)
    for block in range(len(scores)):
        weights = lanes.exp(load(scores, (block, query, 0)) - top)
        store(scores, (block, query, 0), weights)
        sums = sums + weights
    return lanes.total(sums)


@in_parallel
def _attend_tiles(
    item: int,
    heads: Floats,
    cache: Any,
    tiles: Any,
    positions: Any,
    starts: Any,
    scale: float,
    cap: float,
    window: int,
    output: Floats,
) -> None:
    """One tile's queries for one head of keys. Both products go by squares of 16 tokens and 16 columns."""
    key_heads, width = len(cache) // 2, heads.shape[2]
    key_head, tile = divmod(item, len(tiles))
    keys, values = cache[key_head].ravel(), cache[key_heads + key_head].ravel()
    first_token, tokens, row_start = tiles[tile, 0], tiles[tile, 1], tiles[tile, 2]
    sharing = output.shape[1] // key_heads
    count = tokens * sharing
    # Blocks oldest at fixed positions, so that a tile's other queries add nothing but zeros to a sum.
    oldest = max(0, positions[first_token] + 1 - window) // LANES * LANES if window else 0
    blocks = (positions[first_token + tokens - 1] - oldest) // LANES + 1
    room = lanes.scratch(count * (2 * width + blocks * LANES + 1))
    queries = room[: count * width].reshape(count, width)
    sums = room[count * width : 2 * count * width].reshape(count, width)
    scores = room[2 * count * width : -count].reshape(blocks, count, LANES)
    inverse_sums = room[-count:]

    for query in range(count):
        token, head = first_token + query // sharing, key_head * sharing + query % sharing
        for column in range(0, width, LANES):
            store(queries, (query, column), load(heads, (token, head, column)) * scale)
            store(sums, (query, column), 0)
    for block in range(blocks):
        first_key = row_start + oldest + block * LANES
        for query in range(count):
            store(scores, (block, query, 0), 0)
        for column in range(0, width, LANES):
            square = lanes.transposed(_next_square(keys, starts, first_key, column))
            for query in range(count):
                more = lanes.times_square(queries, (query, column), square)
                store(scores, (block, query, 0), load(scores, (block, query, 0)) + more)
    for query in range(count):
        end = positions[first_token + query // sharing] + 1 - oldest
        inverse_sums[query] = 1 / _weigh(scores, query, end - window if window else 0, end, cap)
    for block in range(blocks):
        first_key = row_start + oldest + block * LANES
        for column in range(0, width, LANES):
            square = _next_square(values, starts, first_key, column)
            for query in range(count):
                more = lanes.times_square(scores, (block, query, 0), square)
                store(sums, (query, column), load(sums, (query, column)) + more)
    for query in range(count):
        token, head = first_token + query // sharing, key_head * sharing + query % sharing
        for column in range(0, width, LANES):
            store(output, (token, head, column), load(sums, (query, column)) * inverse_sums[query])


@compiled
def _store_and_attend(
    team: Any,
    heads: Floats,
    cache: Any,
    to_store: Any,
    tiles: Any,
    positions: Any,
    starts: Any,
    scale: float,
    cap: float,
    window: int,
    output: Floats,
) -> None:
    # Stored before any row attends, so a row can use a prefix that another computes in this pass.
    check(_store_heads(team, len(cache), (heads, cache, to_store)))
    arguments = (heads, cache, tiles, positions, starts, scale, cap, window, output)
    check(_attend_tiles(team, len(tiles) * len(cache) // 2, arguments))
