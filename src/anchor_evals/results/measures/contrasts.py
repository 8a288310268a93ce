"""Paired differences that are tested together, and what the unscored replies could do to each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from anchor_evals.results.measures.tallies import Array, ProblemMeans, shared_problems
from anchor_evals.results.significance import holm, sign_flip_p, tested_together
from anchor_evals.results.statistics import ALPHA, Estimate

_FAR = 0.1


@dataclass(frozen=True)
class Contrast:
    """A paired difference, and whether it is clear."""

    estimate: Estimate
    corrected: Estimate
    """With the interval that holds together with those of the run's other contrasts."""
    direction: int
    """1 or -1 for a clear effect; 0 where the corrected interval holds zero."""
    fragile: bool
    """The effect is clear, but some scoring of the unscored replies would erase it."""
    p: float
    corrected_p: float
    """By Holm's method. The effect is clear when this is under 5%."""
    worst_case: tuple[float, float]
    """The least and the most that it could be, with the unscored replies filled in or left out."""
    could_hide: bool
    """No effect is clear, but some scoring of the unscored would give one, or move it 10 points."""

    @property
    def verdict(self) -> str:
        """Its outcome in a few words."""
        if not self.direction:
            return "no clear effect" + (", but see unscored" if self.could_hide else "")
        return ("higher" if self.direction > 0 else "lower") + (", but see unscored" if self.fragile else "")


def contrasts_of(gaps: Mapping[str, ProblemMeans], limit: float = 1.0) -> dict[str, Contrast]:
    """Test those that have a value, corrected for how many they are. No value is larger than `limit`."""
    tests = tested_together(
        {name: _known(gap.values, gap) for name, gap in gaps.items() if not gap.is_empty}, limit
    )
    p_values = {name: test.p for name, test in tests.items()}

    def shows_effect(name: str, filled: Array) -> bool:
        """With the unscored filled in, it would be clear, or far from what is reported."""
        if abs(np.nanmean(filled) - tests[name].estimate.value) >= _FAR:
            return True
        return holm(p_values | {name: sign_flip_p(*_known(filled, gaps[name]))})[name] < ALPHA

    contrasts = {}
    for name, test in tests.items():
        gap = gaps[name]
        least, most = float(np.nanmean(gap.least)), float(np.nanmean(gap.most))
        worst = least if test.direction > 0 else most
        # The estimate is over fewer problems than the filled-in means, so it can lie outside them.
        possible = (test.estimate.value, least, most)
        contrasts[name] = Contrast(
            test.estimate,
            test.corrected,
            test.direction,
            fragile=bool(test.direction and test.direction * worst <= 0),
            p=test.p,
            corrected_p=test.corrected_p,
            worst_case=(min(possible), max(possible)),
            could_hide=not test.direction and (shows_effect(name, gap.least) or shows_effect(name, gap.most)),
        )
    return contrasts


def weighted_sum(parts: Sequence[ProblemMeans], weights: Sequence[float]) -> ProblemMeans:
    """Add up one figure of several runs, problem by problem."""
    problems = shared_problems(parts)
    values, least, most = np.zeros((3, len(problems)))
    for whole, weight in zip(parts, weights, strict=True):
        part = whole.only(problems)
        values += weight * part.values
        least += weight * (part.least if weight > 0 else part.most)
        most += weight * (part.most if weight > 0 else part.least)
    return ProblemMeans(parts[0].index.only(problems), values, least, most, signed=True)


def _known(values: Array, gap: ProblemMeans) -> tuple[Array, Array]:
    """The values that are not NaN, with their families."""
    known = ~np.isnan(values)
    return values[known], gap.index.families[known].astype(float)
