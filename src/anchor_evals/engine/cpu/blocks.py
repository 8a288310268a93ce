"""Llama's block, and those like it, as four matrix products with one compiled step between each two."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from anchor_evals.engine.attention import Scoring
from anchor_evals.engine.cpu import steps
from anchor_evals.engine.cpu.attention import CpuPass
from anchor_evals.engine.cpu.lanes import LANES
from anchor_evals.engine.cpu.steps import Floats, Norm, Scaled

KINDS = frozenset({"llama", "mistral", "qwen2", "qwen3", "smollm3"})

_MOST_GATES = 6 << 20
"""Floats in one output of the widest product. glibc would get a larger block from the system each time."""


class Product(Protocol):
    """The weights of one or more linear layers that share an input."""

    takes_bytes: bool

    def multiply(self, inputs: Scaled) -> Scaled:
        """The layers' outputs side by side, without their biases."""


MakeProduct = Callable[[Sequence[Tensor]], Product]


def fuse_blocks(model: Any, make_product: MakeProduct) -> None:
    """Replace the model's blocks, if they are of a form that `FusedBlock` computes."""
    if model.config.model_type not in KINDS or model.config.hidden_act != "silu":
        return
    blocks = model.get_decoder().layers
    if all(map(_suits, blocks)):
        for number in range(len(blocks)):  # One by one, so that each block's old weights are freed.
            blocks[number] = FusedBlock(blocks[number], make_product)


def _suits(block: Any) -> bool:
    attention, mlp = block.self_attn, block.mlp
    unbiased = (attention.o_proj, mlp.gate_proj, mlp.up_proj, mlp.down_proj)
    layers = (attention.q_proj, attention.k_proj, attention.v_proj, *unbiased)
    return (
        all(type(layer) is nn.Linear and layer.in_features % LANES == 0 for layer in layers)
        and all(layer.bias is None for layer in unbiased)
        and attention.head_dim % (2 * LANES) == 0
    )


def _floats(weight: Tensor) -> Floats:
    """A copy, since one view of a checkpoint would keep its whole file in memory."""
    return weight.detach().to(torch.float32, copy=True).numpy()


class _NormedInput(nn.Module):
    """From the residual stream to a product's input. It is a module so that hooks can read that stream."""

    def __init__(self, norm: Any, as_bytes: bool) -> None:
        super().__init__()
        self._norm, self._as_bytes = Norm(_floats(norm.weight), norm.variance_epsilon), as_bytes

    def forward(self, stream: Tensor) -> Scaled:
        return steps.prepare(stream.numpy()[0], self._as_bytes, self._norm)


class FusedBlock(nn.Module):
    """Computes what the block that it replaces did, and changes the residual stream in place."""

    def __init__(self, block: Any, make_product: MakeProduct) -> None:
        super().__init__()
        attention, mlp, config = block.self_attn, block.mlp, block.self_attn.config
        projections = (attention.q_proj, attention.k_proj, attention.v_proj)
        self._to_heads = make_product([layer.weight for layer in projections])
        self._from_heads = make_product([attention.o_proj.weight])
        self._to_gates = make_product([mlp.gate_proj.weight, mlp.up_proj.weight])
        self._from_gates = make_product([mlp.down_proj.weight])
        self._as_bytes = self._to_heads.takes_bytes
        self._tokens_at_once = max(1, _MOST_GATES // (2 * config.intermediate_size))
        self.input_layernorm = _NormedInput(block.input_layernorm, self._as_bytes)
        self.post_attention_layernorm = _NormedInput(block.post_attention_layernorm, self._as_bytes)

        query_heads, key_heads, width = (
            config.num_attention_heads,
            config.num_key_value_heads,
            attention.head_dim,
        )
        self._layer, self._key_heads = attention.layer_idx, key_heads
        self._turned_heads = query_heads + key_heads if getattr(attention, "use_rope", True) else 0
        # Mistral has one window for all layers, and Llama has none whatever its configuration says.
        window = config.sliding_window if config.model_type == "mistral" else None
        self._scoring = Scoring(attention.scaling, None, getattr(attention, "sliding_window", window))
        self._bias: Floats = np.zeros((query_heads + 2 * key_heads, width), np.float32)
        if attention.q_proj.bias is not None:
            self._bias = _floats(torch.cat([layer.bias for layer in projections])).reshape(-1, width)
        self._head_norms = Norm(np.empty((0, width), np.float32))
        if hasattr(attention, "q_norm"):
            weights = [attention.q_norm.weight] * query_heads + [attention.k_norm.weight] * key_heads
            self._head_norms = Norm(_floats(torch.stack(weights)), attention.q_norm.variance_epsilon)

    def forward(
        self, stream: Tensor, *, position_embeddings: tuple[Tensor, Tensor], packed_pass: CpuPass, **_: object
    ) -> Tensor:
        """`stream` is [1, tokens, width]."""
        rows = stream.numpy()[0]
        outputs, scales = self._to_heads.multiply(self.input_layernorm(stream))
        heads = outputs.reshape(len(rows), *self._bias.shape)
        angles = [part.contiguous().numpy()[0] for part in position_embeddings]
        steps.finish_heads(heads, scales, self._bias, self._head_norms, self._turned_heads, angles)
        attended = packed_pass.attend_joined(self._layer, heads, self._key_heads, self._scoring)
        inputs = steps.prepare(attended.reshape(len(rows), -1), self._as_bytes)
        steps.add_to_stream(rows, self._from_heads.multiply(inputs))

        normed = self.post_attention_layernorm(stream)
        parts = -(-len(rows) // self._tokens_at_once)
        for number in range(parts):
            part = slice(len(rows) * number // parts, len(rows) * (number + 1) // parts)
            gates = self._to_gates.multiply(Scaled(normed.values[part], normed.scales[part]))
            inputs = steps.prepare_gated(gates, self._as_bytes)
            steps.add_to_stream(rows[part], self._from_gates.multiply(inputs))
        return stream
