"""An interval for a ratio of two sums over replies: a share, less the part that chance explains."""

from dataclasses import replace
from math import sqrt
from typing import cast

import pandas as pd

from anchor_evals.results.measures import share_of
from anchor_evals.results.runs import Run
from anchor_evals.results.statistics import Estimate


def ratio_of(run: Run, numerators: "pd.Series[float]", denominators: "pd.Series[float]") -> Estimate:
    """The ratio of the two sums, capped at 1. Where every denominator is 1, it is the share's own estimate.

    Args:
        run: The run whose frame both series are indexed as.
        numerators: From 0 to the reply's denominator. A reply with NaN is left out of the value, and the
            interval allows for its being anything.
        denominators: Positive for a reply that counts, and negative for one that stands for chance. Those
            of the replies with a numerator must have a positive sum.
    """
    is_known = numerators.notna()
    estimate = _known_ratio(run, numerators[is_known], denominators[is_known])
    if is_known.all():
        return estimate
    least = _known_ratio(run, numerators.fillna(0), denominators)
    most = _known_ratio(run, numerators.fillna(denominators), denominators)
    return replace(estimate, low=min(estimate.low, least.low), high=max(estimate.high, most.high))


def _known_ratio(run: Run, numerators: "pd.Series[float]", denominators: "pd.Series[float]") -> Estimate:
    """It is a share over alpha, the part of the share's denominator that chance leaves.

    The two intervals are joined by Donner and Zou's method for a ratio (MOVER).
    """
    counts = denominators > 0
    share = cast(Estimate, share_of(run, numerators[counts] / denominators[counts], denominators[counts]))
    if counts.all():
        return share
    # The odds of this share are 1 - alpha.
    chance = cast(Estimate, share_of(run, ~counts, denominators.abs()))

    def alpha_at(by_chance: float) -> float:
        return 1 - by_chance / (1 - by_chance) if by_chance < 0.5 else 0.0

    alpha, least_alpha, most_alpha = alpha_at(chance.value), alpha_at(chance.high), alpha_at(chance.low)
    low = _lower_limit(share.value, share.low, alpha, most_alpha)
    # The upper limit of a ratio is one over the lower limit of its inverse.
    inverse = _lower_limit(alpha, least_alpha, share.value, share.high)
    ratio = float(numerators.sum() / denominators.sum())
    # The lower limit shrinks with a capped value, so that the interval stays open.
    excess = max(ratio, 1.0)
    return replace(share, value=ratio / excess, low=min(low, ratio) / excess, high=1 / max(inverse, 1.0))


def _lower_limit(top: float, top_low: float, bottom: float, bottom_high: float) -> float:
    """The r at which top - r * bottom is as large as its own margin of error."""
    constant = top_low * (2 * top - top_low)
    if constant <= 0:
        return 0.0
    square = bottom_high * (2 * bottom - bottom_high)
    product = top * bottom
    return constant / (product + sqrt(max(product**2 - square * constant, 0.0)))
