"""A direction as a GGUF control vector, the format that llama.cpp, repeng and EasySteer share."""

from pathlib import Path

import numpy as np
from gguf import GGUFWriter

from anchor_evals.core.errors import InputError
from anchor_evals.core.files import replacing


def write_control_vector(file: Path, direction: np.ndarray, layer: int, model: str) -> None:
    """Those tools add `direction.N` to the output of block N, counted from 0 as our layers are."""
    if layer == 0:
        raise InputError(
            "This probe reads layer 0, and llama.cpp has no slot for a control vector there. "
            "Train it again with --layers that leave 0 out."
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as partial:
        writer = GGUFWriter(partial, "controlvector")
        writer.add_string("controlvector.model_hint", model)
        writer.add_uint32("controlvector.layer_count", 1)
        writer.add_tensor(f"direction.{layer}", direction)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
