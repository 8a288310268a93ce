"""Running a model's matrix products in 8-bit integers on a CPU. All else stays in float32.

Rounding to 8 bits turns a difference in the last bit of a float into another token some steps later. So
each token has its own scale and every sum here is exact, which keeps a reply independent of its batch.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import ACT2CLS
from transformers.pytorch_utils import Conv1D

from anchor_evals.core.errors import InputError
from anchor_evals.engine.int8_kernels import best_kernel

# In these, nearly all weights lie in linear layers. A mixture of experts keeps most of its own elsewhere.
KINDS = frozenset(
    {"llama", "mistral", "qwen2", "qwen3", "phi3", "smollm3", "granite", "olmo2"}
    | {"gemma", "gemma2", "gemma3_text", "gpt2"}
)

_LARGEST = 127
_EXACT_SUM = 2.0**23
"""Whole numbers whose sizes add up to about this have an exact float32 sum, in any order."""
_WIDEST_FACTOR = 64
_NUMBERS_AT_ONCE = 1 << 18
"""Work on this many stays in the processor's cache."""


def quantise(model: Any) -> None:
    """Convert a model in place, a few rows at a time, from the dtype that it was saved in."""
    kind = model.config.get_text_config().model_type
    if getattr(model.config, "quantization_config", None):
        raise InputError(f"{model.name_or_path} was saved quantised. Leave dtype=int8 out.")
    if kind not in KINDS:
        raise InputError(
            f"dtype=int8 is not known to suit {kind} models. Use dtype=bfloat16, or a model of one of these "
            f"kinds: {', '.join(sorted(KINDS))}."
        )
    inputs = _Inputs()
    for name in [name for name, _ in model.named_modules()]:
        module = model.get_submodule(name)
        if isinstance(module, nn.Linear | Conv1D):
            weight = module.weight.T if isinstance(module, Conv1D) else module.weight
            model.set_submodule(name, Int8Linear(weight.detach(), module.bias, inputs))
        elif type(module) is nn.Embedding:
            model.set_submodule(name, _Embedding(module.weight.detach()))
        elif name.endswith((".act_fn", ".act", ".activation_fn")):
            model.set_submodule(name, _Activation(module))
    # Copies, since one view of the checkpoint would keep its whole file in memory.
    for parameter in model.parameters():
        parameter.data = parameter.data.to(torch.float32, copy=True)
    model.float()


def is_quantised(model: nn.Module) -> bool:
    """Whether `quantise` has converted this model."""
    return any(isinstance(module, Int8Linear) for module in model.modules())


class _Inputs:
    """Rounds the input of a linear layer. It keeps the last, as several layers in a row read the same."""

    def __init__(self) -> None:
        self._last: tuple[Tensor, Tensor, Tensor] | None = None

    def rounded(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """A whole number from -127 to 127 for each input, and each token's scale."""
        if self._last is None or self._last[0] is not inputs:
            tokens = inputs.flatten(0, -2)
            parts = map(_round_inputs, torch.split(tokens, max(1, _NUMBERS_AT_ONCE // tokens.shape[1])))
            levels, scales = (torch.cat(it) for it in zip(*parts, strict=True))
            self._last = inputs, levels, scales
        return self._last[1:]


def _round_inputs(tokens: Tensor) -> tuple[Tensor, Tensor]:
    sizes = tokens.abs()
    grid = sizes.sum(-1, keepdim=True).clamp_(min=1e-20) / _EXACT_SUM
    rotated = _rotate(torch.div(tokens, grid, out=sizes).round_())
    step = torch.abs(rotated, out=sizes).amax(-1, keepdim=True).clamp_(min=1) / _LARGEST
    return rotated.div_(step).round_(), step * grid


class Int8Linear(nn.Module):
    """A linear layer with a byte for each weight."""

    def __init__(self, weight: Tensor, bias: Tensor | None, inputs: _Inputs | None = None) -> None:
        super().__init__()
        self._inputs = inputs or _Inputs()
        self._bias = None if bias is None else bias.detach().to(torch.float32, copy=True)
        whole, scales = torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight))
        count = max(1, _NUMBERS_AT_ONCE // weight.shape[1])
        for start in range(0, len(weight), count):
            rows = slice(start, start + count)
            whole[rows], scales[rows] = _round_weights(weight[rows].float())
        self._product, self._width = best_kernel()(whole, scales), len(weight)

    def forward(self, inputs: Tensor) -> Tensor:
        """From float32 to float32."""
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self._width)
        levels, scales = self._inputs.rounded(inputs)
        output = self._product(levels).mul_(scales).view(*inputs.shape[:-1], -1)
        return output if self._bias is None else output.add_(self._bias)


class _Embedding(nn.Module):
    """Keeps its table as it was saved, often in 16 bits."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self._table = table.clone()
        self.num_embeddings = len(table)

    def forward(self, ids: Tensor) -> Tensor:
        return self._table[ids].float()


class _Activation(nn.Module):
    """torch's own activations round the last few numbers of each thread's share in another way."""

    def __init__(self, function: nn.Module) -> None:
        super().__init__()
        self._is_silu = type(function) is ACT2CLS["silu"]
        self._function = function.forward

    def forward(self, inputs: Tensor) -> Tensor:
        if self._is_silu:
            divisor = inputs.neg().exp_().add_(1)
            return torch.div(inputs, divisor, out=divisor)
        output: Tensor = self._function(inputs.double())
        return output.float()


def _round_weights(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers, and each row's scale.

    Without VNNI a processor adds the products of two neighbours in 16 bits, and clips what is over. Inputs
    reach 255 there, so two neighbouring weights may add up to no more than 128.
    """
    rotated = _rotate(weight)
    pairs = rotated[:, 0:-1:2] + rotated[:, 1::2]
    step = torch.maximum(rotated.abs().amax(1), pairs.abs_().amax(1)).clamp_(min=1e-30) / _LARGEST
    return rotated.div_(step[:, None]).round_(), step / _block(weight.shape[1])


def _rotate(rows: Tensor) -> Tensor:
    """Spread each channel over its block by a Hadamard transform, so that no outlier sets the scale.

    Done to both weights and inputs, it multiplies their product by the size of the block.
    """
    block = _block(rows.shape[-1])
    inner = min(block, _WIDEST_FACTOR)
    rotated = rows.reshape(-1, inner) @ _hadamard(inner)
    if block > inner:
        rotated = _hadamard(block // inner) @ rotated.view(-1, block // inner, inner)
    return rotated.view(rows.shape)


def _block(width: int) -> int:
    """The largest power of two that divides `width`, up to a limit that keeps the transform cheap."""
    return min(width & -width, 16 * _WIDEST_FACTOR)


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), _hadamard(size // 2))
