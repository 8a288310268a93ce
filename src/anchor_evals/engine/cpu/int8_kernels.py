"""Three ways to multiply whole numbers by 8-bit weights. They give the same result, at different speeds."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from anchor_evals.engine.cpu.float32 import has_onednn

Int8Product = Callable[[Tensor], Tensor]
"""From [tokens, inputs] in bytes to [tokens, outputs] in float32."""
Kernel = Callable[[Tensor, Tensor], Int8Product]
"""From the weights, and a scale for each of their rows."""

_ZERO = 128
"""The byte that stands for an input of 0."""
_WEIGHTS_AT_ONCE = 1 << 20


def best_kernel() -> Kernel:
    """The fastest on this processor."""
    if not has_onednn():
        return as_floats
    has_vnni = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni"))
    # torch means to remove FBGEMM's products, so they are used only where oneDNN's are slow.
    has_fbgemm = hasattr(torch, "_make_per_channel_quantized_tensor")
    return fbgemm if has_fbgemm and not has_vnni and torch.backends.quantized.engine == "x86" else onednn


def onednn(weights: Tensor, scales: Tensor) -> Int8Product:
    """Without VNNI it rearranges the weights on every call, which takes longer than decoding's arithmetic."""
    packed = (
        torch.ops.onednn.qlinear_prepack(weights, None),
        scales,
        torch.zeros(len(scales), dtype=torch.long),
    )
    output: tuple[Any, ...] = None, 1.0, 0, torch.float32, "none", [], ""
    multiply = torch.ops.onednn.qlinear_pointwise.default
    return lambda inputs: multiply(inputs, 1.0, _ZERO, *packed, *output)


def fbgemm(weights: Tensor, scales: Tensor) -> Int8Product:
    """It rearranges the weights once, on any x86 processor."""
    zeros = torch.zeros(len(scales), dtype=torch.long)
    with warnings.catch_warnings(action="ignore"):  # Of that removal.
        quantised = torch._make_per_channel_quantized_tensor(weights, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(quantised, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda inputs: multiply(inputs.float().sub_(_ZERO), 1.0, _ZERO, packed)


def as_floats(weights: Tensor, scales: Tensor) -> Int8Product:
    """For any processor. It saves only memory."""
    parts = torch.split(weights, max(1, _WEIGHTS_AT_ONCE // weights.shape[1]))

    def multiply(inputs: Tensor) -> Tensor:
        levels = inputs.float().sub_(_ZERO)
        return torch.cat([levels @ part.float().T for part in parts], dim=-1).mul_(scales)

    return multiply
