"""Which paired differences are clear: an exact sign-flip test by family, with Holm's correction.

Under no effect, each family's summed difference is as likely to have had the other sign. For one problem a
family this is McNemar's exact test.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from anchor_evals.results.statistics import ALPHA, Estimate, difference

# Means of up to eight epochs are whole multiples of one over this.
_STEPS_IN_ONE = 840
_MOST_STEPS = 50_000
# Smaller values drown in the rounding error of the Fourier transform.
LEAST_P = 1e-10


@dataclass(frozen=True)
class Tested:
    """A paired difference whose intervals leave out zero exactly when its p-values are under 5%."""

    estimate: Estimate
    corrected: Estimate
    p: float
    corrected_p: float

    @property
    def direction(self) -> int:
        """1 or -1 for a clear effect, and 0 for none."""
        return (self.corrected.low > 0) - (self.corrected.high < 0)


def tested_together(gaps: Mapping[str, tuple[ArrayLike, ArrayLike]], limit: float = 1.0) -> dict[str, Tested]:
    """From each contrast's differences by problem and their families. The 5% is shared by them all."""
    p = {name: sign_flip_p(*gap) for name, gap in gaps.items()}
    corrected_p, count = holm(p), len(gaps)
    tests = {}
    for name, gap in gaps.items():
        alone, joint = difference(*gap, limit=limit), difference(*gap, alpha=ALPHA / count, limit=limit)
        tests[name] = tested(alone, joint, p[name], corrected_p[name], count)
    return tests


def tested(alone: Estimate, joint: Estimate, p: float, corrected_p: float, count: int) -> Tested:
    """Make the intervals of one of `count` differences agree with its p-values. `joint` is Bonferroni's."""
    alone, joint = _agreeing(alone, p, 1), _agreeing(joint, corrected_p, count)
    joint = replace(joint, low=min(joint.low, alone.low), high=max(joint.high, alone.high))
    return Tested(alone, joint, p, corrected_p)


def sign_flip_p(values: ArrayLike, families: ArrayLike) -> float:
    """The two-sided p-value over every way to flip the signs of whole families.

    It is what `scipy.stats.permutation_test` gives by listing the flips. That takes 2**families steps, or
    random draws, so the distribution of the sum is built by convolution instead.
    """
    _, family = np.unique(np.asarray(families), return_inverse=True)
    sums = np.bincount(family, weights=np.asarray(values, dtype=float))
    steps = _whole_steps(np.abs(sums))
    total = int(steps.sum())
    if not total:
        return 1.0
    length = 1 << total.bit_length()
    angles = np.pi * np.arange(length // 2 + 1) / length
    spectrum = np.exp(-1j * angles * total)
    for size, count in zip(*np.unique(steps, return_counts=True), strict=True):
        spectrum *= np.cos(angles * size) ** count
    # By the number of steps that point against the observed direction.
    chances = np.fft.irfft(spectrum, length)
    against = int(steps[sums * sums.sum() <= 0].sum())
    return float(np.clip(2 * chances[: against + 1].sum(), LEAST_P, 1.0))


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    """Holm's step-down adjustment, which holds however the tests depend on each other."""
    adjusted, highest = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[name])
        adjusted[name] = min(highest, 1.0)
    return adjusted


def _whole_steps(sizes: NDArray[np.float64]) -> NDArray[np.int64]:
    """Sizes as small whole numbers. Rounding does not look at signs, so the test stays exact."""
    steps = np.rint(sizes * _STEPS_IN_ONE).astype(np.int64)
    steps //= max(int(np.gcd.reduce(steps)), 1)
    if steps.sum() > _MOST_STEPS:
        steps = np.ceil(steps * (_MOST_STEPS / steps.sum())).astype(np.int64)
    return steps


def _agreeing(interval: Estimate, p: float, contrasts: int) -> Estimate:
    """The interval, with its end nearer to zero moved where it would contradict the test."""
    if p >= ALPHA:
        return replace(interval, low=min(interval.low, 0.0), high=max(interval.high, 0.0))
    if interval.low > 0 or interval.high < 0:
        return interval
    # Miettinen's test-based limit, which is accurate close to zero, the only place where it is needed.
    limit = interval.value * float(1 - ndtri(ALPHA / contrasts / 2) / ndtri(p / contrasts / 2))
    return replace(interval, low=limit) if interval.value > 0 else replace(interval, high=limit)
