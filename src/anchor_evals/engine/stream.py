"""Where a model's residual stream can be read, and hooks that keep or steer chosen tokens of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import nn

from anchor_evals.core.errors import InputError
from anchor_evals.engine.attention import long_tensor
from anchor_evals.engine.jobs import Site
from anchor_evals.engine.steering import Steering, steer_each

# The norm whose input is the stream after attention. Its name alone does not tell: in Gemma 2 and
# OLMo 2, `post_attention_layernorm` acts on the attention's output, before the stream is added back.
_READS_STREAM_AFTER_ATTENTION = {
    **dict.fromkeys(
        ("llama", "mistral", "mixtral", "qwen2", "qwen2_moe", "qwen3", "qwen3_moe", "gemma", "phi3"),
        "post_attention_layernorm",
    ),
    **dict.fromkeys(("smollm3", "granite", "olmo", "gpt_oss"), "post_attention_layernorm"),
    **dict.fromkeys(("gemma2", "gemma3_text"), "pre_feedforward_layernorm"),
    **dict.fromkeys(("gpt2", "gpt_neo"), "ln_2"),
    "olmo2": "mlp",
}

Kept = dict[tuple[Site, int], torch.Tensor]


class Stream:
    def __init__(self, model: Any) -> None:
        self._config = model.config.get_text_config()
        stacks = (module for module in model.get_decoder().modules() if isinstance(module, nn.ModuleList))
        self._blocks = next((stack for stack in stacks if len(stack) == self._config.num_hidden_layers), None)
        self.median_norms: list[float] = []
        """Of each block's output. The engine measures them before it takes a steered request."""

    def module(self, site: Site, layer: int) -> nn.Module:
        """The module whose output (`block`) or input (`attention`) is the stream at that place."""
        kind = self._config.model_type
        if self._blocks is None:
            raise InputError(f"Activations cannot be read from a {kind} model: it has no list of blocks.")
        if site == "block":
            return self._blocks[layer]
        if kind not in _READS_STREAM_AFTER_ATTENTION:
            raise InputError(
                f"site=attention is not known for {kind} models. Use site=block, or a model of one of these "
                f"kinds: {', '.join(sorted(_READS_STREAM_AFTER_ATTENTION))}."
            )
        return self._blocks[layer].get_submodule(_READS_STREAM_AFTER_ATTENTION[kind])

    @contextmanager
    def keeping(self, places: Iterable[tuple[Site, int]], indices: list[int]) -> Iterator[Kept]:
        """Fill a dict with [indices, width] at each place, from a forward pass over one row."""
        kept: Kept = {}
        chosen = torch.tensor(indices, dtype=torch.long)

        def keep(place: tuple[Site, int], module: nn.Module, inputs: Any, output: Any = None) -> None:
            stream = inputs if output is None else output
            stream = stream if isinstance(stream, torch.Tensor) else stream[0]
            kept[place] = stream.flatten(0, -2)[chosen]

        with ExitStack() as hooks:
            for place in set(places):
                module = self.module(*place)
                add = (
                    module.register_forward_hook if place[0] == "block" else module.register_forward_pre_hook
                )
                hooks.callback(add(partial(keep, place)).remove)
            yield kept

    @contextmanager
    def steering(
        self, steerings: Iterable[Steering], choose: Callable[[Steering, int], list[int]]
    ) -> Iterator[None]:
        """Change blocks' outputs in passes over one row. Enter it before `keeping`, which then sees that.

        `choose` gives the indices that a steering changes in a pass of so many tokens.
        """

        by_layer: dict[int, list[Steering]] = defaultdict(list)
        for steering in steerings:
            for layer in steering.layers:
                by_layer[layer].append(steering)

        # One hook for all of a layer's steerings: a batch may hold as many as it has rows.
        def steer(layer: int, module: nn.Module, inputs: Any, output: Any) -> None:
            stream = output if isinstance(output, torch.Tensor) else output[0]
            stream = stream.view(-1, stream.shape[-1])
            chosen = [choose(steering, len(stream)) for steering in by_layer[layer]]
            indices = long_tensor([index for own in chosen for index in own]).to(stream.device)
            which = [number for number, own in enumerate(chosen) for _ in own]
            stream[indices] = steer_each(stream[indices], by_layer[layer], which, self.median_norms[layer])

        with ExitStack() as hooks:
            for layer in by_layer:
                hook = self.module("block", layer).register_forward_hook(partial(steer, layer))
                hooks.callback(hook.remove)
            yield


def stack_layers(kept: Kept, site: Site, layers: list[int], rows: slice | list[int]) -> torch.Tensor:
    """Float32 [layers, rows, width] on the CPU."""
    return torch.stack([kept[site, layer][rows].to("cpu", torch.float32) for layer in layers])
