"""A fitted Recursive Feature Machine as plain arrays: all that prediction needs, and all that is saved."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.special import softmax

from anchor_evals.probes.devices import Cpu
from anchor_evals.probes.kernel import distances, laplace, squared_norms

_POINTS_AT_ONCE = 2048


def class_codes(classes: int) -> np.ndarray:
    """One row a class: one-hot labels, rotated to drop the column that their sum makes redundant."""
    return np.asarray(helmert(classes).T)


@dataclass(frozen=True)
class Machine:
    mean: np.ndarray
    spread: np.ndarray
    centers: np.ndarray
    """The training points, standardised and projected."""
    weights: np.ndarray
    prior: np.ndarray
    length: float
    sharpness: float
    projection: np.ndarray | None = None
    """T, with M = T Tᵀ. None for the identity."""

    def outputs(self, points: np.ndarray, device: Cpu) -> np.ndarray:
        """The regression on one-hot labels, a column a class."""
        centers, weights = device.put(self.centers), device.put(self.weights)
        projection = None if self.projection is None else device.put(self.projection)
        norms, parts = squared_norms(device, centers), [self.weights[:0]]
        for start in range(0, len(points), _POINTS_AT_ONCE):
            standardised = (points[start : start + _POINTS_AT_ONCE] - self.mean) / self.spread
            part = device.put(standardised.astype(self.centers.dtype, copy=False))
            if projection is not None:
                part = part @ projection
            distance = distances(device, part @ centers.T, squared_norms(device, part), norms)
            parts.append(device.get(laplace(device, distance, self.length) @ weights))
        return np.asarray(np.concatenate(parts) @ class_codes(len(self.prior)).T + self.prior)

    def direction(self, column: int) -> np.ndarray:
        """The mean gradient of a class's output at the centres, as a step in the points' own units."""
        device, centers = Cpu(), self.centers.astype(np.float64)
        points = centers[:: -(-len(centers) // _POINTS_AT_ONCE)]
        norms = squared_norms(device, points), squared_norms(device, centers)
        distance = distances(device, points @ centers.T, *norms)
        # The kernel has no gradient where two points coincide.
        slope = laplace(device, distance, self.length) / np.where(distance > 0, distance, np.inf)
        weights = self.weights @ class_codes(len(self.prior))[column]
        gradient = (slope.sum(0) * weights) @ centers - (slope @ weights) @ points
        if self.projection is not None:
            gradient = self.projection @ gradient
        # A dimension that never varied has an infinite spread, and takes no step.
        return np.asarray(gradient * np.where(np.isfinite(self.spread), self.spread, 0))

    def probabilities(self, points: np.ndarray, device: Cpu) -> np.ndarray:
        return np.asarray(softmax(self.sharpness * self.outputs(points, device), axis=1))
