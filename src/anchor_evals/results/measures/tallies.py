"""A measure's sums by problem, and the estimate that they give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum, nan, sqrt
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from anchor_evals.results.measures.declared import Term
from anchor_evals.results.row import Row
from anchor_evals.results.statistics import ALPHA, Estimate, clustered_variance, difference, rate

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

_ROUNDING = 1e-9
"""A denominator this small is a sum of fractions that cancel."""


@dataclass(frozen=True, eq=False)
class ProblemIndex:
    """A run's problems, in the order of every tally's arrays."""

    ids: list[str]
    families: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        """List the problems of these rows. One that has no family is its own."""
        numbers: dict[tuple[str, str], int] = {}
        families = {}
        for row in rows:
            name = ("family", row.family) if row.family else ("problem", row.id)
            families[row.id] = numbers.setdefault(name, len(numbers))
        return cls(list(families), np.array(list(families.values()), dtype=np.int64))

    @cached_property
    def places(self) -> dict[str, int]:
        """Each problem's place, by its id."""
        return {problem: place for place, problem in enumerate(self.ids)}

    def places_of(self, problems: Iterable[str]) -> NDArray[np.int64]:
        """Give the place of each of these problems."""
        return np.array([self.places[problem] for problem in problems], dtype=np.int64)

    def only(self, problems: Sequence[str]) -> Self:
        """Give the index of these problems alone."""
        return type(self)(list(problems), self.families[self.places_of(problems)])


@dataclass(frozen=True, eq=False)
class ProblemMeans:
    """One value for each problem, with its epochs averaged. NaN where a problem has none."""

    index: ProblemIndex
    values: Array
    least: Array
    most: Array
    """With `least`, what each problem's value could be, however its unscored replies were scored."""
    signed: bool = False

    @classmethod
    def of(cls, terms: Sequence[Term], index: ProblemIndex, *, signed: bool = False) -> Self:
        """Average the terms within each epoch of a problem, and then the epochs."""
        whole_range = (-1.0 if signed else 0.0, 1.0)
        table = []
        for term in terms:
            if term.value is None:
                table.append((nan, *(term.bounds or whole_range), term.weight, term.epoch))
            else:
                table.append((term.value, *(term.bounds or (term.value,) * 2), term.weight, term.epoch))
        values, least, most, weights, epochs = np.array(table, dtype=float).reshape(-1, 5).T
        problems = index.places_of(term.problem for term in terms)
        stride = int(epochs.max(initial=0)) + 1
        samples, sample_of_term = np.unique(problems * stride + epochs.astype(int), return_inverse=True)

        def by_problem(of_terms: Array) -> Array:
            of_samples = _means(of_terms, weights, sample_of_term, len(samples))
            return _means(of_samples, np.ones(len(samples)), samples // stride, len(index.ids))

        return cls(index, by_problem(values), by_problem(least), by_problem(most), signed)

    def minus(self, other: Self) -> Self:
        """Give the differences from another tally of the same run."""
        values, least, most = self.values - other.values, self.least - other.most, self.most - other.least
        return type(self)(self.index, values, least, most, signed=True)

    def only(self, problems: Sequence[str]) -> Self:
        """Give the tally of these problems alone, in their order."""
        kept = self.index.places_of(problems)
        index = self.index.only(problems)
        return type(self)(index, self.values[kept], self.least[kept], self.most[kept], self.signed)

    @property
    def sizes(self) -> Array:
        """Each problem's weight: 0 where it does not count."""
        return (~np.isnan(self.values)).astype(float)

    @property
    def comparable(self) -> Mask:
        """The problems on which it can be set against another run."""
        return self.sizes > 0

    @property
    def is_empty(self) -> bool:
        """Whether it has no value to estimate from."""
        return not self.sizes.any()

    @property
    def ratio(self) -> float:
        """The figure alone."""
        return fsum(self.values[self.comparable]) / int(self.comparable.sum())

    @property
    def moves(self) -> Array:
        """How far each problem moves the figure."""
        return np.nan_to_num(self.values - self.ratio) / float(self.sizes.sum())

    def estimate(self, alpha: float = ALPHA) -> Estimate:
        """Give the figure with its interval."""
        values, families = self.values[self.comparable], self.index.families[self.comparable]
        if self.signed:
            return difference(values, families, alpha=alpha)
        return rate(values, families, alpha=alpha)


@dataclass(frozen=True, eq=False)
class ReplySums:
    """Sums over each problem's replies. The figure is `totals` over `weights` less `chance`, capped at 1."""

    index: ProblemIndex
    totals: Array
    weights: Array
    """Of the replies whose value is known."""
    chance: Array
    unknown: Array
    """The weight of the replies whose value is not known."""

    @classmethod
    def of(cls, terms: Sequence[Term], index: ProblemIndex) -> Self:
        """Add up the terms of each problem."""
        problems = index.places_of(term.problem for term in terms)
        values = np.array([nan if term.value is None else term.value for term in terms])
        weights = np.array([term.weight for term in terms])
        counted = np.where((weights > 0) & ~np.isnan(values), weights, 0.0)
        unknown = np.where((weights > 0) & np.isnan(values), weights, 0.0)
        parts = (np.nan_to_num(values) * counted, counted, np.maximum(-weights, 0.0), unknown)
        return cls(index, *(np.bincount(problems, part, len(index.ids)).astype(float) for part in parts))

    def only(self, problems: Sequence[str]) -> Self:
        """Give the tally of these problems alone, in their order."""
        kept = self.index.places_of(problems)
        sums = (part[kept] for part in (self.totals, self.weights, self.chance, self.unknown))
        return type(self)(self.index.only(problems), *sums)

    @property
    def sizes(self) -> Array:
        """Each problem's weight: 0 where it does not count."""
        return self.weights + self.chance

    @property
    def comparable(self) -> Mask:
        """Every problem that was asked: two models need not switch, say, on the same ones."""
        return np.ones(len(self.index.ids), dtype=bool)

    @property
    def is_empty(self) -> bool:
        """Whether its denominator is nothing, or no more than chance explains."""
        return self._denominator < _ROUNDING

    @property
    def may_be_all_chance(self) -> bool:
        """Whether chance leaves nothing of its denominator, or so little that no value is ruled out."""
        if not self.chance.any():
            return False
        if self.is_empty:
            return True
        estimate = self._known_estimate(ALPHA)
        # With one family the interval is the whole range, however little chance explains.
        return estimate.families > 1 and estimate.low <= 0 and estimate.high >= 1

    @property
    def _denominator(self) -> float:
        return fsum(self.weights) - fsum(self.chance)

    @property
    def ratio(self) -> float:
        """The figure alone, before it is capped."""
        return fsum(self.totals) / self._denominator

    @property
    def moves(self) -> Array:
        """How far each problem moves the figure, by the delta method."""
        return (self.totals - self.ratio * (self.weights - self.chance)) / self._denominator

    def estimate(self, alpha: float = ALPHA) -> Estimate:
        """Give the figure with its interval, which allows for the unknown replies being anything."""
        estimate = self._known_estimate(alpha)
        if not self.unknown.any():
            return estimate
        all_no = replace(self, weights=self.weights + self.unknown)
        all_yes = replace(all_no, totals=self.totals + self.unknown)
        low, high = all_no._known_estimate(alpha).low, all_yes._known_estimate(alpha).high
        return replace(estimate, low=min(estimate.low, low), high=max(estimate.high, high))

    def _known_estimate(self, alpha: float) -> Estimate:
        """It is a share, over the part of that share's denominator that chance leaves.

        The two intervals are joined by Donner and Zou's method for a ratio (MOVER).
        """
        share = self._share(self.totals, self.weights, alpha)
        if not self.chance.any():
            return share
        by_chance = self._share(self.chance, self.sizes, alpha)
        left, least_left, most_left = map(_left_by_chance, (by_chance.value, by_chance.high, by_chance.low))
        low = _lower_limit(share.value, share.low, left, most_left)
        # The upper limit of a ratio is one over the lower limit of its inverse.
        inverse = _lower_limit(left, least_left, share.value, share.high)
        # The lower limit shrinks with a capped value, so that the interval stays open.
        ratio, excess = self.ratio, max(self.ratio, 1.0)
        return replace(share, value=ratio / excess, low=min(low, ratio) / excess, high=1 / max(inverse, 1.0))

    def _share(self, parts: Array, wholes: Array, alpha: float) -> Estimate:
        counts = wholes > 0
        return rate(parts[counts] / wholes[counts], self.index.families[counts], wholes[counts], alpha=alpha)


Tally: TypeAlias = ProblemMeans | ReplySums


def standard_error(tally: Tally) -> float:
    """Give the error, clustered by family, that the figure's interval is built on. NaN for one family."""
    counts = tally.sizes > 0
    families = tally.index.families[counts]
    if len(np.unique(families)) < 2:
        return nan
    return sqrt(clustered_variance(tally.moves[counts], families, tally.sizes[counts]))


def shared_problems(tallies: Sequence[Tally]) -> list[str]:
    """Give the problems that all of these tallies' runs were asked."""
    first, *others = (tally.index for tally in tallies)
    return [problem for problem in first.ids if all(problem in other.places for other in others)]


def _means(values: Array, weights: Array, groups: NDArray[np.int64], count: int) -> Array:
    """The weighted mean of the known values in each of `count` groups. NaN for a group with none."""
    known = np.where(np.isnan(values), 0.0, weights)
    totals, sizes = (np.bincount(groups, part, count) for part in (np.nan_to_num(values) * known, known))
    means: Array = np.divide(totals, sizes, out=np.full(count, nan), where=sizes > 0)
    return means


def _left_by_chance(by_chance: float) -> float:
    """From the share of all weight that stands for chance, the part of the rest that it does not explain."""
    if by_chance >= 0.5:
        return 0.0
    return 1 - by_chance / (1 - by_chance)


def _lower_limit(top: float, top_low: float, bottom: float, bottom_high: float) -> float:
    """The r at which top - r * bottom is as large as its own margin of error."""
    constant = top_low * (2 * top - top_low)
    if constant <= 0:
        return 0.0
    square = bottom_high * (2 * bottom - bottom_high)
    product = top * bottom
    return constant / (product + sqrt(max(product**2 - square * constant, 0.0)))
