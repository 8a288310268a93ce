"""The Recursive Feature Machine as a scikit-learn classifier."""

from collections.abc import Sequence
from itertools import product
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from anchor_evals.core.errors import InputError, check_option
from anchor_evals.probes.devices import get_device
from anchor_evals.probes.kernel import Space, multiplied
from anchor_evals.probes.machine import Machine, class_codes
from anchor_evals.probes.metrics import auc, squared_error
from anchor_evals.probes.search import Merit, search

_FLOATS = [np.float64, np.float32]
# Without validation data: an output of 0.5 has the same slope as a probability.
_PLAIN_SHARPNESS = 2.0


class RFMClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A Laplace kernel machine that learns its metric from its own gradients.

    Args:
        bandwidth: The kernel's length, or several to choose from on validation data.
        ridge: Added to the kernel's diagonal, or several to choose from.
        iterations: The most updates of the metric. 0 is a plain kernel machine.
        bandwidth_unit: `median` measures the bandwidth in median distances between training points, anew at
            each iteration. `absolute` takes it as it is, and scales the metric to a largest entry of 1.
        standardize: Give each dimension unit variance first, so that a few huge ones do not drown the rest.
        patience: Stop after this many iterations without a better validation score, and take only the best
            third of the settings into each next iteration. None runs every iteration of every setting.
        validation_fraction: The share held out when `fit` gets no `X_val`. With 0, or with a class too small
            to share, all rows train and the last iteration is kept.
        device: `cpu`, `cuda` or `cuda:N`. The precision is that of `X`: float32, or else float64.
        random_state: Decides which rows are held out.

    Attributes:
        bandwidth_, ridge_, iteration_: What was chosen.
        validation_auc_: Its AUC on the validation data, or None without any.
    """

    def __init__(
        self,
        bandwidth: float | Sequence[float] = 10.0,
        ridge: float | Sequence[float] = 1e-3,
        iterations: int = 10,
        *,
        bandwidth_unit: str = "median",
        standardize: bool = True,
        patience: int | None = 2,
        validation_fraction: float = 0.2,
        device: str = "cpu",
        random_state: Any = 0,
    ) -> None:
        self.bandwidth = bandwidth
        self.ridge = ridge
        self.iterations = iterations
        self.bandwidth_unit = bandwidth_unit
        self.standardize = standardize
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, X_val: Any = None, y_val: Any = None) -> Self:
        """Pass `X_val` and `y_val` when rows come in groups, such as positions of one question."""
        settings, device = self._settings(), get_device(self.device)
        X, y = validate_data(self, X, y, dtype=_FLOATS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds only one class. A classifier needs at least two.")
        X, labels, X_val, held_labels = self._with_validation(X, labels, X_val, y_val)
        if len(settings) > 1 and not len(X_val):
            raise InputError("Choosing among several bandwidths or ridges needs validation data. Pass X_val.")

        mean, spread = self._standardisation(X)
        one_hot, codes = np.eye(len(self.classes_)), class_codes(len(self.classes_))
        prior = one_hot[labels].mean(axis=0)

        def merit(outputs: np.ndarray) -> Merit:
            scores = outputs @ codes.T + prior
            return auc(held_labels, scores), -squared_error(held_labels, scores)

        points = (device.put((part - mean) / spread) for part in (X, X_val))
        best = search(
            Space(device, next(points), next(points), relative=self.bandwidth_unit == "median"),
            device.put(((one_hot[labels] - prior) @ codes).astype(X.dtype)),
            settings,
            self.iterations,
            self.patience,
            merit if len(X_val) else None,
        )
        self.bandwidth_, self.ridge_, self.iteration_ = best.bandwidth, best.ridge, best.iteration
        self.validation_auc_ = best.merit[0] if len(X_val) else None
        self.machine_ = Machine(
            mean=mean,
            spread=spread,
            centers=device.get(best.centers),
            weights=device.get(best.weights),
            prior=prior,
            length=best.length,
            sharpness=_sharpness(best.held_out_outputs @ codes.T + prior, held_labels),
            projection=device.get(multiplied(best.factors)) if best.factors else None,
        )
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        points = self._checked(X)
        outputs = self.machine_.outputs(points, get_device(self.device))
        return np.asarray(outputs[:, 1] - outputs[:, 0]) if len(self.classes_) == 2 else outputs

    def predict_proba(self, X: Any) -> np.ndarray:
        """A softmax of the outputs, at the temperature that fits the validation data best."""
        points = self._checked(X)
        return self.machine_.probabilities(points, get_device(self.device))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def top_directions(self, count: int = 1) -> np.ndarray:
        """Unit vectors in the input's coordinates, one a row, along which the prediction changes most.

        They are the leading eigenvectors of the fitted machine's average gradient outer product, mapped back
        through the standardisation. Fewer than `count` come back where its rank is lower.
        """
        check_is_fitted(self)
        machine, device = self.machine_, get_device("cpu")
        factors = () if machine.projection is None else (machine.projection,)
        space = Space(device, machine.centers, machine.centers[:0], relative=False, factors=factors)
        learned = space.learned(machine.weights, machine.length)
        if learned is None:
            return np.empty((0, self.n_features_in_))
        root = multiplied(learned.factors)
        directions = randomized_svd(root, min(count, *root.shape), random_state=0)[0].T / machine.spread
        return np.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))

    def _checked(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=_FLOATS, reset=False))

    def _settings(self) -> list[tuple[float, float]]:
        check_option("bandwidth_unit", self.bandwidth_unit, ("median", "absolute"))
        if not isinstance(self.iterations, Integral) or self.iterations < 0:
            raise InputError(f"iterations={self.iterations!r} must be a whole number, 0 or more.")
        if self.patience is not None and self.patience < 1:
            raise InputError(f"patience={self.patience!r} must be at least 1, or None.")
        if not 0 <= self.validation_fraction < 1:
            raise InputError(f"validation_fraction={self.validation_fraction!r} must be from 0 to below 1.")
        grid = {name: np.ravel(getattr(self, name)).astype(float) for name in ("bandwidth", "ridge")}
        for name, values in grid.items():
            if not values.size or not np.all((values > 0) & np.isfinite(values)):
                raise InputError(f"{name}={getattr(self, name)!r} must be a positive number, or several.")
        return list(product(grid["bandwidth"].tolist(), grid["ridge"].tolist()))

    def _with_validation(
        self, X: np.ndarray, labels: np.ndarray, X_val: Any, y_val: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        if (X_val is None) != (y_val is None):
            raise InputError("Pass X_val and y_val together.")
        if X_val is not None:
            X_val, y_val = validate_data(self, X_val, y_val, dtype=X.dtype, reset=False)
            classes, held_labels = np.unique(y_val, return_inverse=True)
            if not np.array_equal(classes, self.classes_):
                raise InputError(f"y_val must hold the classes of y, {self.classes_}, but holds {classes}.")
            return X, labels, X_val, held_labels
        held = self._held_out(X, labels)
        return X[~held], labels[~held], X[held], labels[held]

    def _held_out(self, X: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Copies of a row go together, or validation would reward the iteration that memorises best."""
        firsts: dict[bytes, int] = {}
        first_copy = np.array([firsts.setdefault(row.tobytes(), number) for number, row in enumerate(X)])
        random, held = check_random_state(self.random_state), np.zeros(len(X), dtype=bool)
        for label in range(len(self.classes_)):
            distinct = np.unique(first_copy[labels == label])
            held[random.choice(distinct, int(len(distinct) * self.validation_fraction), replace=False)] = True
        held = held[first_copy]
        on_both_sides = len(np.unique(labels[held])) == len(np.unique(labels[~held])) == len(self.classes_)
        return np.asarray(held & on_both_sides)

    def _standardisation(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Centring changes no distance, and keeps a large shared offset from swallowing float32's digits.
        mean = X.mean(axis=0, dtype=np.float64).astype(X.dtype)
        if not self.standardize:
            return mean, np.ones_like(mean)
        centred = X - mean
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / len(X))
        # A dimension that is constant but for rounding must not be blown up into a signal.
        varies = spread > np.finfo(X.dtype).eps * np.abs(mean)
        return mean, np.where(varies, spread, np.inf).astype(X.dtype)


def _sharpness(outputs: np.ndarray, labels: np.ndarray) -> float:
    if not len(labels):
        return _PLAIN_SHARPNESS
    # Smoothed labels, as in Platt scaling: a small set that happens to be separable must not give certainty.
    classes = outputs.shape[1]
    smoothed = (np.eye(classes)[labels] * len(labels) + 1) / (len(labels) + classes)

    def loss(sharpness: float) -> float:
        return float(-(smoothed * log_softmax(sharpness * outputs, axis=1)).sum())

    return float(minimize_scalar(loss, bounds=(0.1, 15), method="bounded").x)
