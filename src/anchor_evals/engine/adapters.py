"""Putting a LoRA adapter on its base model."""

import warnings
from pathlib import Path
from typing import Any

import torch
from peft import PeftConfig, PeftModel
from safetensors import safe_open

from anchor_evals.core.errors import InputError
from anchor_evals.engine.checkpoints import Checkpoint

_WEIGHTS = "adapter_model.safetensors"


def with_adapter(model: Any, adapter: Checkpoint, vocabulary: int) -> Any:
    """The base model's own class, computing what the adapted model does."""
    weights = adapter.file(_WEIGHTS)
    if weights is None:  # peft would fall back on a pickle.
        raise InputError(f"The adapter {adapter.name} has no {_WEIGHTS}. Save it again with save_pretrained.")
    folder = str(weights.parent)
    config: Any = PeftConfig.from_pretrained(folder)
    # The others add tokens to the prompt, or switch on partway through it, in a wrapper that we do not call.
    if config.peft_type != "LORA" or config.alora_invocation_tokens:
        raise InputError(f"{adapter.name} is not a plain LoRA adapter, the only kind that anchor/ loads.")
    if vocabulary > model.get_input_embeddings().num_embeddings and _saves_embeddings(weights, vocabulary):
        model.resize_token_embeddings(vocabulary, mean_resizing=False)
    config.inference_mode = True
    try:
        adapted = PeftModel(model, config)
        with warnings.catch_warnings():  # Keys that do not match are refused below, or are harmless.
            warnings.filterwarnings("ignore", ".*adapter keys")
            report = adapted.load_adapter(folder, "default")
    except (RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split()[:40])
        raise InputError(
            f"The adapter {adapter.name} does not fit {config.base_model_name_or_path}. "
            f"Check base_model_name_or_path in its adapter_config.json. ({cause})"
        ) from error
    # With added tokens, peft saves a second copy of the embeddings under a name that it never reads.
    unread = [key for key in report.unexpected_keys if ".modules_to_save." not in key]
    # peft would only warn, and leave those layers as they were.
    if unmatched := [*report.missing_keys, *unread]:
        raise InputError(
            f"{len(unmatched)} weights of the adapter {adapter.name} are missing or fit no layer, such as "
            f"{unmatched[0]}. Check its base_model_name_or_path, or save it again."
        )
    # Added into weights of fewer bits, a small update would be rounded away.
    if model.dtype == torch.float32 and not getattr(model, "is_quantized", False):
        return adapted.merge_and_unload()
    return adapted.get_base_model()


def _saves_embeddings(weights: Path, vocabulary: int) -> bool:
    """Whether the adapter was trained with added tokens, and brings a row for each."""
    with safe_open(weights, "pt") as file:
        shapes = [file.get_slice(name).get_shape() for name in file.keys()]  # noqa: SIM118
    return any(shape[:1] == [vocabulary] for shape in shapes)
