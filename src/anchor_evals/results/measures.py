"""From a run's replies to estimates: epochs are averaged within a problem before anything else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from anchor_evals.results.runs import SAMPLE, Run
from anchor_evals.results.significance import holm, sign_flip_p, tested_together
from anchor_evals.results.statistics import ALPHA, Estimate, rate

_FAR = 0.1


@dataclass(frozen=True)
class Pairs:
    """Values by problem and epoch, and the least and most that they could be with the unscored filled in."""

    values: "pd.Series[float]"
    least: "pd.Series[float]"
    most: "pd.Series[float]"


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
    """Of the sign-flip test by family."""
    corrected_p: float
    """By Holm's method. The effect is clear when this is under 5%."""
    worst_case: tuple[float, float]
    """The least and the most that it could be, with the unscored replies filled in or left out."""
    could_hide: bool
    """No effect is clear, but some scoring of the unscored would give one, or move it 10 points."""
    pairs: Pairs = field(repr=False, compare=False)
    """What it is the mean of. Comparisons between runs start from these."""

    @property
    def verdict(self) -> str:
        if not self.direction:
            return "no clear effect" + (", but see unscored" if self.could_hide else "")
        return ("higher" if self.direction > 0 else "lower") + (", but see unscored" if self.fragile else "")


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


def accuracy_scores(run: Run, condition: str) -> Pairs:
    """The scores under one condition."""
    frame, scores = run.frame, run.column("correct", condition)
    unscored = frame[frame["unscored"].notna() & (frame["condition"] == condition)]
    is_unscored = scores.index.isin(unscored.set_index(SAMPLE).index)
    return Pairs(scores, scores.mask(is_unscored, 0), scores.mask(is_unscored, 1))


def accuracy_pairs(run: Run, first: str, second: str) -> Pairs:
    """Accuracy under `first` minus that under `second`."""
    one, other = accuracy_scores(run, first), accuracy_scores(run, second)
    return Pairs(gap(one.values, other.values), one.least - other.most, one.most - other.least)


def weighted_sum(parts: Sequence[Pairs], weights: Sequence[float]) -> Pairs:
    """By problem, for the problems that every part has. The parts may come from different runs."""

    def total(terms: "list[pd.Series[float]]") -> "pd.Series[float]":
        table = pd.concat([by_problem(term) for term in terms], axis=1, join="inner", ignore_index=True)
        return (table * list(weights)).sum(axis=1).rename_axis("id")

    weighted = list(zip(parts, weights, strict=True))
    return Pairs(
        total([part.values for part in parts]),
        total([part.least if weight > 0 else part.most for part, weight in weighted]),
        total([part.most if weight > 0 else part.least for part, weight in weighted]),
    )


def gap(first: "pd.Series[float]", second: "pd.Series[float]") -> "pd.Series[float]":
    """Each problem's mean of `first` less that of `second`. The log's metrics reduce epochs first too."""
    means = (
        pd.DataFrame({"first": first, "second": second}).groupby(level="id", observed=True).transform("mean")
    )
    return means["first"] - means["second"]


def contrasts_of(run: Run, pairs: Mapping[str, Pairs], limit: float = 1.0) -> dict[str, Contrast]:
    """Those that the run has data for, corrected for how many they are. No value is larger than `limit`."""
    gaps = {name: by_problem(pair.values) for name, pair in pairs.items() if pair.values.count()}
    tests = tested_together({name: (it, run.families[it.index]) for name, it in gaps.items()}, limit)
    p_values = {name: test.p for name, test in tests.items()}

    def shows_effect(name: str, filled: "pd.Series[float]") -> bool:
        """With the unscored filled in, it would be clear, or far from what is reported."""
        if abs(filled.mean() - tests[name].estimate.value) >= _FAR:
            return True
        return holm(p_values | {name: sign_flip_p(filled, run.families[filled.index])})[name] < ALPHA

    contrasts = {}
    for name, test in tests.items():
        least, most = by_problem(pairs[name].least), by_problem(pairs[name].most)
        worst = least if test.direction > 0 else most
        # The estimate is over fewer problems than the filled-in means, so it can lie outside them.
        possible = (test.estimate.value, float(least.mean()), float(most.mean()))
        contrasts[name] = Contrast(
            test.estimate,
            test.corrected,
            test.direction,
            fragile=bool(test.direction and test.direction * worst.mean() <= 0),
            p=test.p,
            corrected_p=test.corrected_p,
            worst_case=(min(possible), max(possible)),
            could_hide=not test.direction and (shows_effect(name, least) or shows_effect(name, most)),
            pairs=pairs[name],
        )
    return contrasts


def forced_replies(run: Run) -> "pd.Series[bool]":
    """By row of `run.frame`: the reply is scored on an answer that a follow-up asked for."""
    return (run.frame["forced"] == 1) & run.frame["correct"].notna()


def without_forced(run: Run) -> Run:
    """The run with its forced answers unscored."""
    frame, forced = run.frame, forced_replies(run)
    unscored = frame["unscored"].astype("str").mask(forced, "forced").astype("category")
    return replace(run, frame=frame.assign(correct=frame["correct"].mask(forced), unscored=unscored))
