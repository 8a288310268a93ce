"""What happens to each token between two matrix products, in one pass over memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anchor_evals.engine.cpu import lanes
from anchor_evals.engine.cpu.compiling import check, compiled, in_parallel, inlined, team_for
from anchor_evals.engine.cpu.lanes import LANES, load, store

Floats = NDArray[np.float32]

NOTHING: Floats = np.empty(0, np.float32)
"""In place of a norm's weight or a bias that the model does not have."""
LARGEST_LEVEL = 127
_TOKENS_AT_ONCE = 8
_WIDEST_BLOCK = 1024


class Scaled(NamedTuple):
    """A row for each token, which stands for its values times its scale. Widths are multiples of 16."""

    values: NDArray[Any]
    """Floats, or bytes in which 128 stands for 0."""
    scales: Floats


class Norm(NamedTuple):
    """An RMS norm."""

    weight: Floats = NOTHING
    epsilon: float = 0.0


_NO_NORM = Norm()


def prepare(rows: Floats, as_bytes: bool, norm: Norm = _NO_NORM) -> Scaled:
    """A product's input: `rows` after any norm and, for bytes, rotated and rounded."""
    return _prepared(rows, NOTHING, rows.shape[1], as_bytes, norm)


def prepare_gated(gates_and_values: Scaled, as_bytes: bool) -> Scaled:
    """A product's input: the SiLU of each row's first half, times its second half."""
    return _prepared(*gates_and_values, gates_and_values.values.shape[1] // 2, as_bytes, _NO_NORM)


def _prepared(rows: Floats, gate_scales: Floats, width: int, as_bytes: bool, norm: Norm) -> Scaled:
    output = np.empty((len(rows), width), np.uint8 if as_bytes else np.float32)
    scales = np.empty(len(rows), np.float32)
    _prepare(team_for(rows.size), rows, gate_scales, *norm, output, scales)
    return Scaled(output, scales)


def add_to_stream(stream: Floats, update: Scaled) -> None:
    """Add a product's output to the residual stream, in place."""
    _add(team_for(stream.size), stream, *update)


def finish_heads(heads: Floats, scales: Floats, bias: Floats, norms: Any, turned: int, angles: Any) -> None:
    """Make queries, keys and values of a product's output, in place.

    Args:
        heads: The output, as [tokens, heads, width].
        scales: Its scale for each token.
        bias: Its bias, as [heads, width].
        norms: A `Norm` with a row of weights for each of the first heads, or with no rows.
        turned: How many of the first heads are turned by their position.
        angles: The cosines and the sines of that turn, each as [tokens, width].
    """
    _finish_heads(team_for(heads.size), heads, scales, bias, *norms, turned, *angles)


@inlined
def _tokens_of(item: int, tokens: int) -> Any:
    return range(item * _TOKENS_AT_ONCE, min((item + 1) * _TOKENS_AT_ONCE, tokens))


@inlined
def _items(tokens: int) -> int:
    return -(-tokens // _TOKENS_AT_ONCE)


@compiled
def block_size(width: int) -> int:
    """The largest power of two that divides `width`, up to a limit that keeps the rotation cheap."""
    return min(width & -width, _WIDEST_BLOCK)


@inlined
def _rotate(row: Floats) -> None:
    for column in range(0, len(row), LANES):
        store(row, (column,), lanes.hadamard(load(row, (column,))))
    distance = LANES
    while distance < block_size(len(row)):
        for pair in range(0, len(row) // 2, LANES):
            column = pair + (pair & -distance)
            first, second = load(row, (column,)), load(row, (column + distance,))
            store(row, (column,), first + second)
            store(row, (column + distance,), first - second)
        distance *= 2


@compiled
def rotate(rows: Floats) -> None:
    """Spread each channel over its block by a Hadamard transform, so that no outlier sets the scale.

    Done to both weights and inputs, it multiplies their product by the size of the block.
    """
    for number in range(len(rows)):
        _rotate(rows[number])


@inlined
def _inverse_size(squares: Any, width: int, epsilon: float) -> Any:
    return 1 / np.sqrt(lanes.total(squares) / width + epsilon)


@in_parallel
def _prepare_tokens(
    item: int, rows: Floats, gate_scales: Floats, weight: Floats, epsilon: float, output: Any, scales: Floats
) -> None:
    width = output.shape[1]
    row = lanes.scratch(width)
    for token in _tokens_of(item, len(rows)):
        if len(gate_scales):
            scale = gate_scales[token]
            for column in range(0, width, LANES):
                gate, value = load(rows, (token, column)) * scale, load(rows, (token, width + column)) * scale
                store(row, (column,), gate / (1 + lanes.exp(0 - gate)) * value)
        elif len(weight):
            squares = lanes.lanes_of(0)
            for column in range(0, width, LANES):
                value = load(rows, (token, column))
                squares = lanes.multiply_add(value, value, squares)
            factor = _inverse_size(squares, width, epsilon)
            for column in range(0, width, LANES):
                store(row, (column,), load(rows, (token, column)) * factor * load(weight, (column,)))
        else:
            for column in range(0, width, LANES):
                store(row, (column,), load(rows, (token, column)))
        step = np.float32(1)
        if output.itemsize == 1:
            _rotate(row)
            sizes = sums = lanes.lanes_of(0)
            for column in range(0, width, LANES):
                value = load(row, (column,))
                sizes, sums = lanes.larger(sizes, lanes.absolute(value)), sums + value
            # A byte cannot say that its number was not finite. The sum makes the scale say so.
            step = np.float32(max(lanes.largest(sizes), 1e-30) / LARGEST_LEVEL + 0 * lanes.total(sums))
        scales[token], inverse = step, 1 / step
        for column in range(0, width, LANES):
            store(output, (token, column), load(row, (column,)) * inverse)


@compiled
def _prepare(team: Any, *arguments: Any) -> None:
    check(_prepare_tokens(team, _items(len(arguments[0])), arguments))


@in_parallel
def _add_tokens(item: int, stream: Floats, update: Floats, scales: Floats) -> None:
    for token in _tokens_of(item, len(stream)):
        for column in range(0, stream.shape[1], LANES):
            at = (token, column)
            store(stream, at, lanes.multiply_add(load(update, at), scales[token], load(stream, at)))


@compiled
def _add(team: Any, *arguments: Any) -> None:
    check(_add_tokens(team, _items(len(arguments[0])), arguments))


@in_parallel
def _finish_heads_of_tokens(
    item: int,
    heads: Floats,
    scales: Floats,
    bias: Floats,
    weights: Floats,
    epsilon: float,
    turned: int,
    cosines: Floats,
    sines: Floats,
) -> None:
    width = heads.shape[2]
    for token in _tokens_of(item, len(heads)):
        for head in range(heads.shape[1]):
            squares = lanes.lanes_of(0)
            for column in range(0, width, LANES):
                at = (token, head, column)
                value = lanes.multiply_add(load(heads, at), scales[token], load(bias, (head, column)))
                squares = lanes.multiply_add(value, value, squares)
                store(heads, at, value)
            if head < len(weights):
                factor = _inverse_size(squares, width, epsilon)
                for column in range(0, width, LANES):
                    at = (token, head, column)
                    store(heads, at, load(heads, at) * factor * load(weights, (head, column)))
            if head < turned:
                for column in range(0, width // 2, LANES):
                    at, opposite = (token, head, column), (token, head, column + width // 2)
                    cosine, sine = load(cosines, (token, column)), load(sines, (token, column))
                    first, second = load(heads, at), load(heads, opposite)
                    store(heads, at, first * cosine - second * sine)
                    store(heads, opposite, second * cosine + first * sine)


@compiled
def _finish_heads(team: Any, *arguments: Any) -> None:
    check(_finish_heads_of_tokens(team, _items(len(arguments[0])), arguments))
