"""Sixteen floats as one value in compiled code. LLVM maps that to whatever registers the processor has.

Left to itself, a compiler may sum in another order for another length of array. Here the order is written
down, so a token's result has the same bits in any batch.

Numba compiles a kernel anew only when the kernel's own file changes. After an edit here or in `compiling.py`,
delete this folder's `__pycache__`.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from anchor_evals.engine.cpu.compiling import inlined

LANES = 16

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_WHOLES = ir.VectorType(ir.IntType(32), LANES)
_HALVES = ir.VectorType(ir.HalfType(), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)
_STORED_AS = {types.float32: _FLOATS, types.uint16: _HALVES, types.uint8: _BYTES}
"""Numba has no float16, so an array of uint16 stands for it."""
_ROUNDER = 1.5 * 2**23
"""Adding this to a small float rounds it, and leaves the whole number in the sum's last bits."""


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("anchor_evals.Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_LANES = _LanesType()
_SQUARE = types.UniTuple(_LANES, LANES)


def _each(number: float) -> Any:
    return _FLOATS([number] * LANES)


def _shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, _WHOLES(list(order)))


def _call(builder: Any, name: str, *operands: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, operands)


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number stands for sixteen of itself."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_each(0), number, cgutils.int32_t(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _operation(build: Callable[..., Any]) -> Any:
    """A function for compiled code, from one that writes its LLVM instructions. It takes lanes or numbers."""

    @intrinsic
    def operation(typing: Any, *kinds: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = zip(cgutils.unpack_tuple(builder, values[0]), signature.args[0], strict=True)
            return build(builder, *(_as_lanes(context, builder, *operand) for operand in operands))

        return _LANES(types.StarArgTuple.from_types(kinds)), write

    return operation


def _define(symbol: Any, instruction: str) -> None:
    operation = _operation(lambda builder, left, right: getattr(builder, instruction)(left, right))

    @overload(symbol)
    def on_lanes(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures.
        return (lambda left, right: operation(left, right)) if _LANES in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

lanes_of = _operation(lambda builder, number: number)
absolute = _operation(lambda builder, lanes: _call(builder, "fabs", lanes))
multiply_add = _operation(lambda builder, *operands: _call(builder, "fmuladd", *operands))


def _at_least(builder: Any, lanes: Any, floor: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", lanes, floor), floor, lanes)


def _at_most(builder: Any, lanes: Any, ceiling: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", lanes, ceiling), ceiling, lanes)


larger = _operation(_at_least)


@_operation
def exp(builder: Any, power: Any) -> Any:
    """As 2^n times a short series. It is 0 below e^-60, which keeps slow subnormal numbers out of sums."""
    power = _at_most(builder, power, _each(87))
    rounded = _call(builder, "fmuladd", power, _each(1 / math.log(2)), _each(_ROUNDER + 127))
    doublings = builder.fsub(rounded, _each(_ROUNDER + 127))
    rest = power
    for part_of_log_2 in (0.693359375, math.log(2) - 0.693359375):
        rest = _call(builder, "fmuladd", doublings, _each(-part_of_log_2), rest)
    series = _each(1 / math.factorial(7))
    for degree in reversed(range(7)):
        series = _call(builder, "fmuladd", series, rest, _each(1 / math.factorial(degree)))
    exponent = builder.shl(builder.bitcast(rounded, _WHOLES), _WHOLES([23] * LANES))
    result = builder.fmul(series, builder.bitcast(exponent, _FLOATS))
    return builder.select(builder.fcmp_ordered("<", power, _each(-60)), _each(0), result)


@_operation
def hide_outside(builder: Any, lanes: Any, start: Any, end: Any) -> Any:
    """Minus infinity in each lane whose number is below `start`, or is `end` or more."""
    numbers = _FLOATS([float(lane) for lane in range(LANES)])
    inside = builder.and_(builder.fcmp_ordered(">=", numbers, start), builder.fcmp_ordered("<", numbers, end))
    return builder.select(inside, lanes, _each(-math.inf))


@_operation
def hadamard(builder: Any, lanes: Any) -> Any:
    """The Hadamard transform of the sixteen numbers."""
    for distance in (1, 2, 4, 8):
        partners = _shuffle(builder, lanes, lanes, [lane ^ distance for lane in range(LANES)])
        signs = _FLOATS([-1.0 if lane & distance else 1.0 for lane in range(LANES)])
        lanes = _call(builder, "fmuladd", lanes, signs, partners)
    return lanes


def _reduction(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def reduction(typing: Any, kind: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            (lanes,) = values
            for distance in (8, 4, 2, 1):
                partners = _shuffle(builder, lanes, lanes, [lane ^ distance for lane in range(LANES)])
                lanes = combine(builder, lanes, partners)
            return builder.extract_element(lanes, cgutils.int32_t(0))

        return types.float32(_LANES), write

    return reduction


total = _reduction(lambda builder, left, right: builder.fadd(left, right))
largest = _reduction(_at_least)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of the lanes that start at an index of an array, which are the first two arguments."""
    kind, index_kinds = signature.args[:2]
    index = zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    places = [context.cast(builder, *place, types.intp) for place in index]
    array = context.make_array(kind)(context, builder, values[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, places)
    return builder.bitcast(pointer, _STORED_AS[kind.dtype].as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The sixteen floats from an index on. Nothing checks that the array has so many."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = builder.load(_address(context, builder, signature, values), align=1)
        return builder.fpext(lanes, _FLOATS) if array.dtype == types.uint16 else lanes

    return _LANES(array, index), write


@intrinsic
def store(typing: Any, array: Any, index: Any, kind: Any) -> Any:
    """The reverse of `load`. Into bytes, each number is rounded and 128 is added."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = _as_lanes(context, builder, values[2], kind)
        if array.dtype == types.uint16:
            lanes = builder.fptrunc(lanes, _HALVES)
        elif array.dtype == types.uint8:
            rounded = builder.fadd(lanes, _each(_ROUNDER + 128))
            lanes = builder.trunc(builder.bitcast(rounded, _WHOLES), _BYTES)
        builder.store(lanes, _address(context, builder, signature, values), align=1)

    return types.none(array, index, kind), write


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring an index of an array into the processor's cache."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, second_level, as_data = map(cgutils.int32_t, (0, 2, 1))
        builder.call(function, [address, for_reading, second_level, as_data])

    return types.none(array, index), write


@intrinsic
def load_square(typing: Any, array: Any, starts: Any, first: Any) -> Any:
    """A tuple of lanes from a flat array: one at each of the sixteen `starts` from the `first` on."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def load_row(array: Any, starts: Any, at: Any) -> Any:
            return load(array, (starts[np.uintp(at)],))

        square = []
        for row in range(LANES):
            arguments = [*values[:2], builder.add(values[2], values[2].type(row))]
            square.append(
                context.compile_internal(builder, load_row, _LANES(array, starts, first), arguments)
            )
        return context.make_tuple(builder, _SQUARE, square)

    return _SQUARE(array, starts, first), write


@intrinsic
def transposed(typing: Any, kind: Any) -> Any:
    """The columns of a square, as its rows."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, values[0])
        for distance in (1, 2, 4, 8):
            upper = [LANES + lane - distance if lane & distance else lane for lane in range(LANES)]
            lower = [LANES + lane if lane & distance else lane + distance for lane in range(LANES)]
            for row in range(LANES):
                if not row & distance:
                    pair = rows[row], rows[row + distance]
                    rows[row] = _shuffle(builder, *pair, upper)
                    rows[row + distance] = _shuffle(builder, *pair, lower)
        return context.make_tuple(builder, _SQUARE, rows)

    return _SQUARE(_SQUARE), write


@intrinsic
def times_square(typing: Any, array: Any, index: Any, kind: Any) -> Any:
    """The product of the sixteen floats from an index on, as a row, and a square."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.bitcast(_address(context, builder, signature, values), ir.FloatType().as_pointer())
        sums: list[Any] = []  # Two, so that a step need not wait for the one before.
        for number, row in enumerate(cgutils.unpack_tuple(builder, values[2])):
            factor = builder.load(builder.gep(first, [cgutils.int32_t(number)]))
            factors = _as_lanes(context, builder, factor, types.float32)
            if number < 2:
                sums.append(builder.fmul(factors, row))
            else:
                sums[number % 2] = _call(builder, "fmuladd", factors, row, sums[number % 2])
        return builder.fadd(*sums)

    return _LANES(array, index, _SQUARE), write


@inlined
def scratch(size: int) -> Any:
    """Room for floats, starting on a line of the processor's cache so that no load spans two."""
    room = np.empty(size + LANES, np.float32)
    start = -np.intp(room.ctypes.data) % (4 * LANES) // 4
    return room[start : start + size]


def in_whole_lanes(size: int) -> int:
    """The least multiple of sixteen that holds `size`."""
    return size + -size % LANES
