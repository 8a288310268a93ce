"""How many tokens the fast path keeps and computes at once."""

import platform
from dataclasses import dataclass, replace
from typing import Any

import psutil  # type: ignore[import-untyped]
import torch

from anchor_evals.engine.loading import is_quantised

_FEWEST_PER_PASS = 8
_MOST_CACHED = 1 << 19
_MOST_CACHED_ON_CPU = 24_576


@dataclass(frozen=True)
class Budget:
    cached: int
    """Tokens in the key-value cache. This, not a number of rows, sets the size of the batch."""
    per_pass: int
    nearly_free: int
    """A pass with fewer tokens than this waits on reading the weights, so it has room for guesses."""

    @classmethod
    def of(cls, model: Any, cached: int | None = None) -> "Budget":
        config = model.config.get_text_config()
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        number_bytes = 2 if caches_halves(model) else model.dtype.itemsize
        token_bytes = 2 * config.num_hidden_layers * heads * width * number_bytes
        if gpus := {weight.device for weight in model.parameters() if weight.is_cuda}:
            free = min(torch.cuda.mem_get_info(gpu)[0] for gpu in gpus) * len(gpus)
            return cls(cached or min(_MOST_CACHED, int(0.6 * free) // token_bytes), 2048, 128)
        fitting = psutil.virtual_memory().available // 3 // token_bytes
        return cls(cached or min(_MOST_CACHED_ON_CPU, fitting), 512, 24)

    def halved(self) -> "Budget | None":
        """None where nothing is left to give up."""
        if self.per_pass <= _FEWEST_PER_PASS:
            return None
        return replace(self, cached=self.cached // 2, per_pass=self.per_pass // 2)


def caches_halves(model: Any) -> bool:
    """An int8 model keeps its keys and values in float16, on any processor with instructions for that."""
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    return is_quantised(model) and (is_arm or torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"))


def is_out_of_memory(error: Exception) -> bool:
    # Only CUDA has an exception of its own for it.
    said = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    return said or isinstance(error, MemoryError | torch.OutOfMemoryError)
