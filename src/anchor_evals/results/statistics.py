"""Intervals for rates and paired differences, from one value a problem, clustered by family.

A cluster-robust standard error alone is zero at 0% and 100%, and too small with few families. So the
clusters set an effective number of problems, and that number goes into a score-type interval with a
t quantile.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

ALPHA = 0.05

# The design effect is shrunk toward "a family rises or falls as one" with the weight of this much of one
# family. It decides where the data say nothing (all replies alike), and fades as soon as they vary.
_PRIOR_FAMILIES = 0.03


@dataclass(frozen=True)
class Estimate:
    """A share from 0 to 1, or a difference of two, with its interval."""

    value: float
    low: float
    high: float
    n: int
    """Problems. Epochs do not add to it."""
    families: int


@dataclass(frozen=True)
class _Spread:
    mean: float
    variance: float
    """Of one problem's value."""
    effective_n: float
    quantile: float
    n: int
    families: int

    def estimate(self, low: float, high: float) -> Estimate:
        return Estimate(self.mean, min(low, self.mean), max(high, self.mean), self.n, self.families)


def rate(
    values: ArrayLike, families: ArrayLike, weights: ArrayLike | None = None, *, alpha: float = ALPHA
) -> Estimate:
    """The mean of values from 0 to 1, with Wilson's interval on the effective number of problems."""
    spread = _spread(values, families, weights, alpha)
    if spread.families < 2:
        return spread.estimate(0.0, 1.0)
    p, t = spread.mean, spread.quantile
    # Averaged epochs vary less than single replies do, and count for that much more.
    padding = 1 / spread.n
    n = spread.effective_n * (p * (1 - p) + padding) / (spread.variance + padding)
    centre = (p + t * t / (2 * n)) / (1 + t * t / n)
    half = t * sqrt(max(p * (1 - p), 0.0) / n + t * t / (4 * n * n)) / (1 + t * t / n)
    return spread.estimate(max(centre - half, 0.0), min(centre + half, 1.0))


def difference(
    values: ArrayLike,
    families: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    alpha: float = ALPHA,
    limit: float = 1.0,
) -> Estimate:
    """The mean of paired differences.

    `limit` is the largest that a value can be: 1 for a difference of shares, and 2 for one of differences.
    """
    spread = _spread(values, families, weights, alpha)
    if spread.families < 2:
        return spread.estimate(-limit, limit)
    # Imagined pairs, half at +1 and half at -1, keep the interval open when no real pair disagrees.
    imagined = spread.quantile**2 / 2
    n = spread.effective_n + imagined
    real = spread.effective_n / n
    centre = real * spread.mean
    variance = real * (spread.variance + spread.mean**2) + imagined / n - centre**2
    half = spread.quantile * sqrt(variance / n)
    return spread.estimate(max(centre - half, -limit), min(centre + half, limit))


def clustered_variance(moves: ArrayLike, families: ArrayLike, weights: ArrayLike) -> float:
    """The variance of a mean, from how far each problem moves it, with each family taken as one draw."""
    _, family = np.unique(np.asarray(families), return_inverse=True)
    sizes = np.bincount(family, weights=np.asarray(weights, dtype=float))
    by_family = np.bincount(family, weights=np.asarray(moves, dtype=float))
    # Dividing by one minus the leverage (CR2) undoes the residuals' pull toward their own mean.
    return float(np.sum(by_family**2 / (1 - sizes / sizes.sum())))


def _spread(values: ArrayLike, families: ArrayLike, weights: ArrayLike | None, alpha: float) -> _Spread:
    x = np.asarray(values, dtype=float)
    w: NDArray[np.float64] = np.ones(len(x)) if weights is None else np.asarray(weights, dtype=float)
    mean = float(np.average(x, weights=w))
    w = w / w.sum()
    _, family = np.unique(np.asarray(families), return_inverse=True)
    share = np.bincount(family, weights=w)
    variance = float(w @ (x - mean) ** 2)
    if len(share) < 2:
        return _Spread(mean, variance, 1.0, np.inf, len(x), 1)

    residuals = w * (x - mean)
    clustered = clustered_variance(residuals, family, w)
    independent = np.sum(residuals**2 / (1 - w))
    problems, whole_families = 1 / np.sum(w**2), 1 / np.sum(share**2)
    prior = _PRIOR_FAMILIES / whole_families
    design_effect = (clustered + prior / whole_families) / (independent + prior / problems)
    # Families of unequal size leave fewer degrees of freedom than their count.
    quantile = float(stdtrit(max(whole_families - 1, 1.0), 1 - alpha / 2))
    # Never narrower than the interval that unrelated problems would give.
    design_effect = max(design_effect, (ndtri(1 - alpha / 2) / quantile) ** 2)
    return _Spread(mean, variance, float(problems / design_effect), quantile, len(x), len(share))
