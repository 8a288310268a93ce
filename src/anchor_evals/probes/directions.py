"""Directions in the model's own units that point towards each class, a row a class."""

import numpy as np

DIRECTION_METHODS = ("rfm", "linear", "means")


def direction_key(method: str, shuffled: bool) -> str:
    """Its name among a saved probe's arrays."""
    return f"direction.{method}.shuffled" if shuffled else f"direction.{method}"


def mean_differences(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each class's mean, less that of all other points."""
    points = points.astype(np.float64)
    return np.stack([points[labels == it].mean(0) - points[labels != it].mean(0) for it in np.unique(labels)])


def linear_steps(weights: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """From scikit-learn's weights on standardised points. For two classes it has one row, the second's."""
    return np.asarray((np.concatenate([-weights, weights]) if len(weights) == 1 else weights) * spread)


def unit_length(steps: np.ndarray) -> np.ndarray:
    """Each row at length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(steps, axis=-1, keepdims=True)
    return np.asarray(steps / np.where(lengths > 0, lengths, 1), np.float32)
