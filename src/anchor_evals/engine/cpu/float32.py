"""Float32 weights on a CPU. On x86 they are kept in the layout of oneDNN's kernels.

torch's own product rearranges the weights on every call. With the few rows of a decoding pass, that takes
as long as the arithmetic.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from anchor_evals.engine.cpu.blocks import fuse_blocks
from anchor_evals.engine.cpu.steps import Scaled

_USUAL_ROWS = 64
"""oneDNN picks a layout for this many rows, and then takes any number."""


def has_onednn() -> bool:
    """Whether torch has oneDNN's x86 kernels, and the processor runs them."""
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and bool(torch.backends.mkldnn.is_available())  # type: ignore[no-untyped-call]


def prepack(model: Any) -> None:
    """Convert a float32 model's blocks and linear layers in place."""
    if getattr(model.config, "quantization_config", None):
        return
    fuse_blocks(model, FloatLinear)
    # By name, so that each layer's old weights are freed before the next is copied.
    for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
        layer = model.get_submodule(name)
        model.set_submodule(name, FloatLinear([layer.weight], layer.bias))


class FloatLinear(nn.Module):
    """The same weights and the same arithmetic as the layers that it replaces."""

    takes_bytes = False

    def __init__(self, weights: Sequence[Tensor], bias: Tensor | None = None) -> None:
        super().__init__()
        self._weight = (torch.cat(list(weights)) if len(weights) > 1 else weights[0]).detach()
        self._bias = None if bias is None else bias.detach()
        self._width = len(self._weight)
        if has_onednn():
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, _USUAL_ROWS)

    def forward(self, inputs: Tensor) -> Tensor:
        """From [..., inputs] to [..., outputs]."""
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self._width)
        if not self._weight.is_mkldnn:
            return functional.linear(inputs, self._weight, self._bias)
        multiply = torch.ops.mkldnn._linear_pointwise.default
        output: Tensor = multiply(inputs, self._weight, self._bias, "none", [], "")
        return output

    def multiply(self, inputs: Scaled) -> Scaled:
        return Scaled(self.forward(torch.from_numpy(inputs.values)).numpy(), inputs.scales)
