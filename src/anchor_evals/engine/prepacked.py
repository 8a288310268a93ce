"""Float32 weights in the layout of oneDNN's kernels, for an x86 CPU.

torch's own product rearranges the weights on every call. With the few rows of a decoding pass, that takes
as long as the arithmetic.
"""

from typing import Any

import torch
from torch import Tensor, nn

_USUAL_ROWS = 64
"""oneDNN picks a layout for this many rows, and then takes any number."""


def has_onednn() -> bool:
    """Whether torch has oneDNN's x86 kernels, and the processor runs them."""
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and bool(torch.backends.mkldnn.is_available())  # type: ignore[no-untyped-call]


def prepack(model: Any) -> None:
    """Convert a model's linear layers in place, where the model and the processor suit."""
    suits = all(weight.is_cpu and weight.dtype == torch.float32 for weight in model.parameters())
    suits = suits and not getattr(model.config, "quantization_config", None)
    if not (suits and has_onednn()):
        return
    # By name, so that each layer's old weights are freed before the next is copied.
    for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
        model.set_submodule(name, PrepackedLinear(model.get_submodule(name)))


class PrepackedLinear(nn.Module):
    """The same weights and the same arithmetic as the layer that it replaces."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
        self._bias = None if layer.bias is None else layer.bias.detach()
        self._width = layer.out_features

    def forward(self, inputs: Tensor) -> Tensor:
        """From [..., inputs] to [..., outputs]."""
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self._width)
        output: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "none", [], "")
        return output
