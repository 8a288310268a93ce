"""Logistic regression with its penalty chosen on validation data: the linear probe and the text baselines."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController

from anchor_evals.probes.metrics import auc

_THREAD_POOLS = ThreadpoolController()
_PROBE_STRENGTHS = (1e-3, 1e-2, 1e-1, 1.0)


def fit_linear(
    train: Any, labels: np.ndarray, held_out: Any, held_labels: np.ndarray, strengths: Sequence[float]
) -> LogisticRegression:
    """`strengths` are scikit-learn's C, rising, so that each fit starts from the one before."""
    model, fits = LogisticRegression(warm_start=True, max_iter=200), []
    # One thread: the optimiser takes small steps in NumPy's and SciPy's pools by turns, and they get in
    # each other's way.
    with _THREAD_POOLS.limit(limits=1), warnings.catch_warnings():
        # Stopping early is one more penalty, and validation judges the result either way.
        warnings.simplefilter("ignore", ConvergenceWarning)
        for strength in strengths:
            fits.append(deepcopy(model.set_params(C=strength).fit(train, labels)))
    return max(fits, key=lambda fit: auc(held_labels, fit.predict_proba(held_out)))


class LinearProbe:
    """Logistic regression on standardised vectors."""

    def __init__(self, train: np.ndarray, labels: np.ndarray, held: np.ndarray, held_labels: np.ndarray):
        self._scaler = StandardScaler().fit(train)
        scaled_train, scaled_held = self._scaler.transform(train), self._scaler.transform(held)
        self._model = fit_linear(scaled_train, labels, scaled_held, held_labels, _PROBE_STRENGTHS)

    def predict_proba(self, points: np.ndarray) -> np.ndarray:
        # In float32, confident probabilities round to 1 and tie, which would lower the AUC.
        return np.asarray(self._model.predict_proba(self._scaler.transform(points.astype(np.float64))))

    def directions(self) -> np.ndarray:
        """Return a step towards each class, in the vectors' own units."""
        weights = self._model.coef_
        if len(weights) == 1:  # Of two classes, scikit-learn keeps only the second's weights.
            weights = np.concatenate([-weights, weights])
        return np.asarray(weights * self._scaler.scale_)
