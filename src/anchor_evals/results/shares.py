"""Estimates of a run's checks and curves, which are read from its frame and are not measures themselves."""

import pandas as pd

from anchor_evals.results.runs import Run
from anchor_evals.results.statistics import Estimate, rate


def by_problem(values: "pd.Series[float]") -> "pd.Series[float]":
    """From values by problem and epoch, give one mean for each problem that has any."""
    means = values.dropna().astype(float).groupby(level="id", observed=True).mean()
    return means.set_axis(means.index.astype("str"))


def rate_of(run: Run, values: "pd.Series[float]") -> Estimate | None:
    """Give the mean of values by problem and epoch. Each problem weighs the same."""
    problems = by_problem(values)
    return rate(problems, run.families[problems.index]) if len(problems) else None


def share_of(run: Run, values: "pd.Series[float]") -> Estimate | None:
    """Give the mean of values that are indexed as `run.frame`. Each reply weighs the same."""
    known = values.dropna().astype(float)
    if known.empty:
        return None
    problems = known.groupby(run.frame["id"].loc[known.index].astype("str"))
    means = problems.mean()
    return rate(means, run.families[means.index], problems.size())
