"""Compiling kernels with Numba, and running them on torch's own threads.

Numba's `prange` may start a second team of threads. torch's keep spinning after each product, and the two
teams would fight for the cores.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_START_TEAM = ctypes.cast(getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", 0), ctypes.c_void_p).value
"""The function of torch's OpenMP that runs another on all its threads. None where torch has no such."""
_TURNS_A_THREAD = 12
"""More turns even out the threads' work. Fewer keep neighbouring memory with one thread."""
_LEAST_TO_SHARE = 1 << 14
"""With fewer numbers than this, waking other threads takes longer than the work."""


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function on first use, and keep the result on disk if any folder can be written to."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def team_for(numbers: int) -> tuple[int, int]:
    """The first argument of a loop from `in_parallel`, for work on so many numbers."""
    if _START_TEAM is None or numbers < _LEAST_TO_SHARE:
        return 0, 1
    return _START_TEAM, torch.get_num_threads()


def in_parallel(function: Callable[..., None]) -> Any:
    """Turn `function(item, *arguments)` into `loop(team, count, arguments)`, for compiled code to call.

    Each thread takes the next few items from 0 to `count` until none is left. The loop gives whether all
    went well, which it does unless memory ran out.
    """
    body = inlined(function)

    @inlined
    def work(taken: Any, threads: int, count: int, arguments: Any) -> None:
        few = max(1, count // (_TURNS_A_THREAD * threads))
        first = _add_atomically(taken, few)
        while first < count:
            for item in range(first, min(first + few, count)):
                body(item, *arguments)
            first = _add_atomically(taken, few)

    @intrinsic
    def loop(typing: Any, team: Any, count: Any, arguments: Any) -> Any:
        kinds = (types.CPointer(types.intp), types.intp, types.intp, arguments)
        work.compile(kinds)
        result = work.overloads[kinds]

        def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([result.library])
            start, threads = cgutils.unpack_tuple(builder, values[0])
            taken, failures = (cgutils.alloca_once_value(builder, cgutils.intp_t(0)) for _ in range(2))
            fields = cgutils.make_anonymous_struct(builder, [failures, taken, threads, *values[1:]])
            shared = cgutils.alloca_once_value(builder, fields)
            entry = _write_entry(context, builder.module, shared.type, result)
            with builder.if_else(builder.icmp_signed(">", threads, threads.type(1))) as (several, one):
                with several:
                    whole = cgutils.int32_t
                    kind = ir.FunctionType(ir.VoidType(), [entry.type, shared.type, whole, whole])
                    start_team = builder.inttoptr(start, kind.as_pointer())
                    builder.call(start_team, [entry, shared, builder.trunc(threads, whole), whole(0)])
                with one:
                    builder.call(entry, [shared])
            return cgutils.is_null(builder, builder.load(failures))

        return types.boolean(team, count, arguments), write

    return loop


def _write_entry(context: Any, module: Any, shared_type: Any, work: Any) -> Any:
    """The C function that a thread starts in. It gets a count of failures, then the arguments of `work`."""
    entry = ir.Function(
        module, ir.FunctionType(ir.VoidType(), [shared_type]), module.get_unique_name("entry")
    )
    entry.linkage = "internal"
    builder = ir.IRBuilder(entry.append_basic_block())
    failures, *arguments = cgutils.unpack_tuple(builder, builder.load(entry.args[0]))
    status, _ = context.call_internal_no_propagate(builder, work.fndesc, work.signature, arguments)
    builder.atomic_rmw("add", failures, builder.zext(status.is_error, cgutils.intp_t), "monotonic")
    builder.ret_void()
    return entry


@intrinsic
def _add_atomically(typing: Any, counter: Any, amount: Any) -> Any:
    """Add to a counter that threads share, and give what it held before."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", *values, "monotonic")

    return types.intp(counter, types.intp), write


@inlined
def check(went_well: bool) -> None:
    """Raise what a thread of a loop could not."""
    if not went_well:
        raise MemoryError
