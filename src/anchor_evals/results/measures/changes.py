"""How any measure differs between runs: from a baseline, or along a trend.

A share of a model's own switches is over other replies in each run, so it has no difference for each problem.
The runs' own intervals are joined by Newcombe's method (MOVER), with the correlation that the shared problems
give.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp, log, sqrt
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

from anchor_evals.results.measures.contrasts import Contrast, weighted_sum
from anchor_evals.results.measures.tallies import Array, ProblemMeans, Tally, shared_problems
from anchor_evals.results.significance import LEAST_P, holm, tested
from anchor_evals.results.statistics import ALPHA, Estimate


@dataclass(frozen=True)
class Combination:
    """A weighted sum of one figure over several runs, on the problems that all of them have."""

    tallies: Sequence[Tally]
    weights: Sequence[float]
    correlations: Array
    """Between the runs' terms, each with the sign of its weight."""
    problems: int
    """Those that some run's figure is about."""
    families: int
    filled_in: tuple[float, ...] = ()
    """The least and the most that the unscored could make it, unless its interval allows for them already."""

    @classmethod
    def of(cls, tallies: Sequence[Tally], weights: Sequence[float]) -> Self | None:
        """Give None where the shared problems leave some run without the figure."""
        asked = shared_problems(tallies)
        comparable = np.all([tally.only(asked).comparable for tally in tallies], axis=0)
        problems = [problem for problem, is_kept in zip(asked, comparable, strict=True) if is_kept]
        kept = [tally.only(problems) for tally in tallies]
        if any(tally.is_empty for tally in kept):
            return None
        counted = kept[0].index.families[np.any([tally.sizes > 0 for tally in kept], axis=0)]
        sizes = len(counted), len(np.unique(counted))
        return cls(kept, weights, _correlations(kept, weights), *sizes, _filled_in(tallies, weights))

    def estimate(self, alpha: float = ALPHA) -> Estimate:
        """Give the sum with its interval."""
        value, below, above = 0.0, [], []
        for tally, weight in zip(self.tallies, self.weights, strict=True):
            own = tally.estimate(alpha)
            value += weight * own.value
            down, up = own.value - own.low, own.high - own.value
            below.append(abs(weight) * (down if weight > 0 else up))
            above.append(abs(weight) * (up if weight > 0 else down))
        # Runs that agree on a few families must not pass for runs that always agree.
        trust = self.families / (self.families + 2 * float(ndtri(alpha / 2)) ** 2)
        correlations = trust * self.correlations + (1 - trust) * np.eye(len(self.tallies))
        low = value - sqrt(np.dot(below, correlations @ below))
        high = value + sqrt(np.dot(above, correlations @ above))
        return Estimate(float(value), float(low), float(high), self.problems, self.families)

    def p_value(self) -> float:
        """Give the level at which the interval just reaches zero."""

        def margin(log_alpha: float) -> float:
            estimate = self.estimate(exp(log_alpha))
            return max(estimate.low, -estimate.high)

        lowest, highest = log(LEAST_P), log(0.999)
        if margin(highest) <= 0:
            return 1.0
        if margin(lowest) > 0:
            return LEAST_P
        return exp(brentq(margin, lowest, highest, xtol=1e-4))


def changes_of(combinations: Mapping[str, Combination]) -> dict[str, Contrast]:
    """Test these together."""
    p_values = {name: combination.p_value() for name, combination in combinations.items()}
    corrected_p, count = holm(p_values), len(combinations)
    changes = {}
    for name, combination in combinations.items():
        alone, joint = combination.estimate(), combination.estimate(ALPHA / count)
        test = tested(alone, joint, p_values[name], corrected_p[name], count)
        possible = (alone.value, *combination.filled_in)
        changes[name] = Contrast(
            test.estimate,
            test.corrected,
            test.direction,
            fragile=bool(test.direction) and min(possible) <= 0 <= max(possible),
            p=test.p,
            corrected_p=test.corrected_p,
            worst_case=(min(possible), max(possible)),
            could_hide=False,
        )
    return changes


def _filled_in(tallies: Sequence[Tally], weights: Sequence[float]) -> tuple[float, ...]:
    means = [tally for tally in tallies if isinstance(tally, ProblemMeans)]
    if not means:
        return ()
    total = weighted_sum(means, weights)
    return float(np.nanmean(total.least)), float(np.nanmean(total.most))


def _correlations(tallies: Sequence[Tally], weights: Sequence[float]) -> Array:
    families = tallies[0].index.families
    moves = np.sign(weights)[:, None] * np.array([np.bincount(families, tally.moves) for tally in tallies])
    lengths = np.linalg.norm(moves, axis=1, keepdims=True)
    # A figure of 0% or 100% varies with nothing.
    units = np.divide(moves, lengths, out=np.zeros_like(moves), where=lengths > 1e-12)
    correlations: Array = units @ units.T
    np.fill_diagonal(correlations, 1.0)
    return correlations
