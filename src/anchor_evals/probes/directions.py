"""Directions in the model's own units that point towards each class, a row a class, and their export."""

from pathlib import Path

import numpy as np

from anchor_evals.core.errors import InputError
from anchor_evals.core.files import replacing

DIRECTION_METHODS = ("rfm", "linear", "means")


def direction_key(method: str, shuffled: bool) -> str:
    """Its name among a saved probe's arrays."""
    return f"direction.{method}.shuffled" if shuffled else f"direction.{method}"


def mean_differences(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each class's mean, less that of all other points."""
    points = points.astype(np.float64)
    steps = []
    for label in np.unique(labels):
        steps.append(points[labels == label].mean(0) - points[labels != label].mean(0))
    return np.stack(steps)


def without_class_differences(steps: np.ndarray, differences: np.ndarray) -> np.ndarray:
    """Give the part of each step that is at right angles to the `mean_differences` of the true classes.

    No shuffle splits the classes quite evenly. Where they lie far apart, the direction from shuffled labels
    would be the true one again, and a control that works as well as the probe hides a real effect.
    """
    # The last class's difference follows from the others'.
    basis, _ = np.linalg.qr(differences[:-1].T)
    return np.asarray(steps - steps @ basis @ basis.T)


def unit_length(steps: np.ndarray) -> np.ndarray:
    """Each row at length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(steps, axis=-1, keepdims=True)
    return np.asarray(steps / np.where(lengths > 0, lengths, 1), np.float32)


def write_control_vector(file: Path, direction: np.ndarray, layer: int, model: str) -> None:
    """Write a GGUF control vector, the format that llama.cpp, repeng and EasySteer share.

    Those tools add `direction.N` to the output of block N, counted from 0 as our layers are.
    """
    from gguf import GGUFWriter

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
