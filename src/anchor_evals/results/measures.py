"""From a run's replies to estimates: epochs are averaged within a problem before anything else."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from anchor_evals.results.runs import SAMPLE, Run
from anchor_evals.results.statistics import Estimate, difference, rate


@dataclass(frozen=True)
class Contrast:
    estimate: Estimate
    corrected: Estimate
    """With the interval that holds together with those of the run's other contrasts."""
    direction: int
    """1 or -1 for a clear effect; 0 where the corrected interval holds zero."""
    fragile: bool
    """The effect is clear, but some scoring of the unscored replies would erase it."""

    @property
    def verdict(self) -> str:
        if not self.direction:
            return "no clear effect"
        return ("higher" if self.direction > 0 else "lower") + (", but see unscored" if self.fragile else "")


@dataclass(frozen=True)
class Pairs:
    """Differences by problem and epoch, and the least and most they could be with the unscored filled in."""

    values: "pd.Series[float]"
    least: "pd.Series[float]"
    most: "pd.Series[float]"


def by_problem(values: "pd.Series[float]") -> "pd.Series[float]":
    """Values indexed by problem and epoch, as one mean for each problem that has any."""
    means = values.dropna().astype(float).groupby(level="id", observed=True).mean()
    return means.set_axis(means.index.astype("str"))


def rate_of(run: Run, values: "pd.Series[float]") -> Estimate | None:
    """Each problem weighs the same."""
    problems = by_problem(values)
    return rate(problems, run.families[problems.index]) if len(problems) else None


def rates_of(run: Run, column: str) -> dict[str, Estimate]:
    """By condition, where the column has values."""
    found = {condition: rate_of(run, run.column(column, condition)) for condition in run.conditions}
    return {condition: estimate for condition, estimate in found.items() if estimate}


def share_of(
    run: Run, values: "pd.Series[float] | pd.Series[bool]", weights: "pd.Series[float] | float" = 1.0
) -> Estimate | None:
    """Each reply weighs the same, so the share agrees with counts. `values` is indexed as `run.frame`."""
    known = values.dropna().astype(float)
    if known.empty:
        return None
    weight = pd.Series(weights, known.index, float)
    sums = pd.DataFrame({"value": known * weight, "weight": weight})
    sums = sums.groupby(run.frame["id"].loc[known.index].astype("str")).sum()
    return rate(sums["value"] / sums["weight"], run.families[sums.index], sums["weight"])


def accuracy_pairs(run: Run, first: str, second: str) -> Pairs:
    """Accuracy under `first` minus that under `second`."""
    unscored = run.frame.loc[run.frame["unscored"].notna(), [*SAMPLE, "condition"]].set_index(SAMPLE)

    def filled(condition: str, score: float) -> "pd.Series[float]":
        scores = run.column("correct", condition)
        return scores.mask(scores.index.isin(unscored.index[unscored["condition"] == condition]), score)

    values = run.column("correct", first) - run.column("correct", second)
    return Pairs(values, filled(first, 0) - filled(second, 1), filled(first, 1) - filled(second, 0))


def contrasts_of(run: Run, pairs: Mapping[str, Pairs]) -> dict[str, Contrast]:
    """Those that the run has data for, corrected for how many they are."""
    gaps = {name: gap for name, pair in pairs.items() if len(gap := by_problem(pair.values))}
    contrasts = {}
    for name, gap in gaps.items():
        families = run.families[gap.index]
        corrected = difference(gap, families, contrasts=len(gaps))
        direction = (corrected.low > 0) - (corrected.high < 0)
        worst = by_problem(pairs[name].least if direction > 0 else pairs[name].most).mean()
        fragile = bool(direction and direction * worst <= 0)
        contrasts[name] = Contrast(difference(gap, families), corrected, direction, fragile)
    return contrasts
