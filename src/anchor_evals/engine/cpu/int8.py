"""Running a model's matrix products in 8-bit integers on a CPU. All else stays in float32.

Rounding to 8 bits turns a difference in the last bit of a float into another token some steps later. So
each token has its own scale and its own fixed order of sums, which keeps a reply independent of its batch.
"""

import ctypes
import mmap
import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import ACT2CLS
from transformers.pytorch_utils import Conv1D

from anchor_evals.core.errors import InputError
from anchor_evals.engine.cpu import steps
from anchor_evals.engine.cpu.blocks import fuse_blocks
from anchor_evals.engine.cpu.int8_kernels import best_kernel
from anchor_evals.engine.cpu.lanes import LANES, in_whole_lanes
from anchor_evals.engine.cpu.steps import LARGEST_LEVEL, Scaled

# In these, nearly all weights lie in linear layers. A mixture of experts keeps most of its own elsewhere.
KINDS = frozenset(
    {"llama", "mistral", "qwen2", "qwen3", "phi3", "smollm3", "granite", "olmo2"}
    | {"gemma", "gemma2", "gemma3_text", "gpt2"}
)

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
    embedding = model.get_input_embeddings().weight.data_ptr()

    def converted(weights: Sequence[Tensor], bias: Tensor | None = None) -> Int8Linear:
        layer = Int8Linear(weights, bias)
        for weight in weights:
            if weight.data_ptr() != embedding:  # The one weight that two modules may share.
                _discard(weight)
        return layer

    fuse_blocks(model, converted)
    for name in [name for name, _ in model.named_modules()]:
        module = model.get_submodule(name)
        if isinstance(module, nn.Linear | Conv1D):
            weight = module.weight.T if isinstance(module, Conv1D) else module.weight
            model.set_submodule(name, converted([weight], module.bias))
        elif type(module) is nn.Embedding:
            model.set_submodule(name, _Embedding(module.weight.detach()))
        elif name.endswith((".act_fn", ".act", ".activation_fn")):
            model.set_submodule(name, _Activation(module))
    # Copies, since one view of the checkpoint would keep its whole file in memory.
    for parameter in model.parameters():
        parameter.data = parameter.data.to(torch.float32, copy=True)
    model.float()
    model.runs_in_int8 = True


class Int8Linear(nn.Module):
    """One or more linear layers that share an input, with a byte for each weight."""

    takes_bytes = True

    def __init__(self, weights: Sequence[Tensor], bias: Tensor | None = None) -> None:
        super().__init__()
        self._bias = None if bias is None else bias.detach().to(torch.float32, copy=True)
        self._width, inputs = sum(map(len, weights)), in_whole_lanes(weights[0].shape[1])
        whole, scales = torch.empty(self._width, inputs, dtype=torch.int8), torch.empty(self._width)
        start = 0
        for weight in weights:
            for part in torch.split(weight.detach(), max(1, _NUMBERS_AT_ONCE // inputs)):
                rows = slice(start, start + len(part))
                whole[rows], scales[rows] = _round_weights(part)
                start += len(part)
        self._product = best_kernel()(whole, scales)

    def multiply(self, inputs: Scaled) -> Scaled:
        return Scaled(self._product(torch.from_numpy(inputs.values)).numpy(), inputs.scales)

    def forward(self, inputs: Tensor) -> Tensor:
        """From float32 to float32."""
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self._width)
        rows = _widened(inputs.flatten(0, -2)).contiguous().numpy()
        values, scales = map(torch.from_numpy, self.multiply(steps.prepare(rows, as_bytes=True)))
        output = values.mul_(scales[:, None]).view(*inputs.shape[:-1], -1)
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
    rotated = _widened(weight).to(torch.float32, copy=True, memory_format=torch.contiguous_format)
    steps.rotate(rotated.numpy())
    pairs = rotated[:, 0::2] + rotated[:, 1::2]
    step = torch.maximum(rotated.abs().amax(1), pairs.abs_().amax(1)).clamp_(min=1e-30) / LARGEST_LEVEL
    return rotated.div_(step[:, None]).round_(), step / steps.block_size(rotated.shape[1])


def _widened(rows: Tensor) -> Tensor:
    """With zeros up to a width that the kernels take."""
    missing = -rows.shape[1] % LANES
    return functional.pad(rows, (0, missing)) if missing else rows


def _discard(weight: Tensor) -> None:
    """Give the pages of a weight that nothing will read again back to the system.

    It is a view of its checkpoint, all of which would otherwise stay in memory until the last view is gone.
    """
    if sys.platform != "linux" or not (weight.is_contiguous() or weight.T.is_contiguous()):
        return
    start = weight.data_ptr() + -weight.data_ptr() % mmap.PAGESIZE
    pages = (weight.data_ptr() + weight.nbytes - start) // mmap.PAGESIZE
    if pages > 0:
        length = ctypes.c_size_t(pages * mmap.PAGESIZE)
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), length, mmap.MADV_DONTNEED)
