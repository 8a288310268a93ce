"""Runs against a baseline, paired by problem, and the trend along them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anchor_evals.core.errors import InputError
from anchor_evals.report.findings import name_of
from anchor_evals.report.results import Results
from anchor_evals.results.measures.changes import Combination, changes_of
from anchor_evals.results.measures.contrasts import Contrast, contrasts_of, weighted_sum
from anchor_evals.results.runs import SETUP, Run, differing
from anchor_evals.results.statistics import Estimate

_FEWEST_FOR_A_TREND = 3


@dataclass(frozen=True)
class Change:
    """How runs differ. Accuracies, contrasts, main measures and the others are each corrected as a set."""

    results: Sequence[Results]
    """The baseline and another run, or all the runs of a trend."""
    accuracy: dict[str, Contrast]
    contrasts: dict[str, Contrast]
    measures: dict[str, Contrast]
    """The main ones first."""

    @property
    def runs(self) -> list[Run]:
        """In order."""
        return [results.run for results in self.results]

    @property
    def figures(self) -> dict[str, Contrast]:
        """The changes in contrasts and measures, by their keys."""
        return self.contrasts | self.measures


@dataclass(frozen=True)
class Compared:
    """All the changes from one baseline run."""

    differences: list[Change]
    """Each run minus the baseline."""
    trend: Change | None
    """The least-squares slope, from one run to the next."""


def compare(results: list[Results], baselines: list[Run]) -> tuple[list[Compared], list[str]]:
    """One experiment's runs against those of them that are `baselines`, and a notice of any left out."""
    candidates = [of_run for of_run in results if of_run.run in baselines]
    partners = {
        of_run.run: _partner(of_run.run, candidates) for of_run in results if of_run.run not in baselines
    }
    notices = [
        f"{run.label} is not compared: the baseline has no {name_of(run.experiment).lower()} run "
        "on the same problems."
        for run, partner in partners.items()
        if partner is None
    ]
    compared = []
    for base in candidates:
        others = [of_run for of_run in results if partners.get(of_run.run) is base]
        # Only the user can say that the baseline is not the first checkpoint.
        in_order = [of_run for of_run in results if of_run is base or partners.get(of_run.run) is base]
        trend = _trend(in_order if base.run.is_named else [base, *others])
        if others:
            compared.append(Compared([_change([base, other], [-1, 1]) for other in others], trend))
    return compared, notices


def _partner(run: Run, candidates: list[Results]) -> Results | None:
    """The baseline's run on the same problems, and if it has several, the one that was set up alike."""
    found = [
        of_run
        for of_run in candidates
        if _dataset_hash(of_run.run) == _dataset_hash(run)
        and not of_run.run.families.index.intersection(run.families.index).empty
    ]
    alike = [of_run for of_run in found if not set(differing([of_run.run, run])) & set(SETUP)] or found
    if len(alike) > 1:
        labels = "; ".join(of_run.run.label for of_run in alike)
        raise InputError(f"--baseline fits {len(alike)} runs on the same problems. Use one of: {labels}.")
    return alike[0] if alike else None


def _dataset_hash(run: Run) -> str:
    """Without the name: two files can hold the same problems, as each model's imported replies do."""
    return (run.facets["dataset"] or "").rpartition(" ")[2]


def _change(results: Sequence[Results], weights: Sequence[float]) -> Change:
    accuracy, gaps = {}, {}
    for condition in results[0].accuracy:
        key = results[0].run.experiment.accuracy.under(condition).key
        if all(condition in of_run.accuracy for of_run in results):
            accuracy[condition] = weighted_sum([of_run.problem_means(key) for of_run in results], weights)
    for key in results[0].contrasts:
        if all(key in of_run.contrasts for of_run in results):
            gaps[key] = weighted_sum([of_run.problem_means(key) for of_run in results], weights)
    main, others = (_combinations(results, weights, main=is_main) for is_main in (True, False))
    # A contrast runs from -1 to 1, and an accuracy over half of that.
    limit = float(np.abs(weights).sum())
    measures = changes_of(main) | changes_of(others)
    return Change(results, contrasts_of(accuracy, limit / 2), contrasts_of(gaps, limit), measures)


def _combinations(
    results: Sequence[Results], weights: Sequence[float], *, main: bool
) -> dict[str, Combination]:
    """Of the main measures, or of the others, that no run withholds."""
    combinations = {}
    for key, first in results[0].others.items():
        found = [of_run.measures.get(key) for of_run in results]
        tallies = [measured.tally for measured in found if measured and measured.tally]
        is_wanted = first.measure.main == main and len(tallies) == len(results)
        if is_wanted and (combination := Combination.of(tallies, weights)):
            combinations[key] = combination
    return combinations


def _trend(results: list[Results]) -> Change | None:
    if len(results) < _FEWEST_FOR_A_TREND:
        return None
    steps = len(results) - 1
    places = np.arange(len(results)) - steps / 2
    # Intervals are made for the scale of a difference, so fit the rise over all steps and then divide.
    whole = _change(results, list(steps * places / (places @ places)))
    return Change(
        results,
        {key: _divided(contrast, steps) for key, contrast in whole.accuracy.items()},
        {key: _divided(contrast, steps) for key, contrast in whole.contrasts.items()},
        {key: _divided(contrast, steps) for key, contrast in whole.measures.items()},
    )


def _divided(contrast: Contrast, divisor: int) -> Contrast:
    def smaller(estimate: Estimate) -> Estimate:
        return replace(
            estimate, value=estimate.value / divisor, low=estimate.low / divisor, high=estimate.high / divisor
        )

    least, most = contrast.worst_case
    return replace(
        contrast,
        estimate=smaller(contrast.estimate),
        corrected=smaller(contrast.corrected),
        worst_case=(least / divisor, most / divisor),
    )


def comparison_data(compared: list[Compared]) -> dict[str, list[dict[str, Any]]]:
    """The entries `comparisons` and `trends` of report.json."""
    comparisons = []
    for change in (change for group in compared for change in group.differences):
        base, run = change.runs
        names = {"model": run.model, "label": run.label, "baseline": base.model, "baseline_label": base.label}
        comparisons.append(names | _change_data(change))
    trends = [
        {"labels": [run.label for run in group.trend.runs], **_change_data(group.trend)}
        for group in compared
        if group.trend
    ]
    return {"comparisons": comparisons, "trends": trends}


def _change_data(change: Change) -> dict[str, Any]:
    def flat(contrast: Contrast) -> dict[str, Any]:
        rest = {name: value for name, value in vars(contrast).items() if name != "estimate"}
        return vars(contrast.estimate) | rest

    return {
        "experiment": change.runs[0].experiment.name,
        "differs_in": differing(change.runs),
        "accuracy": {key: flat(contrast) for key, contrast in change.accuracy.items()},
        "contrasts": {key: flat(contrast) for key, contrast in change.contrasts.items()},
        "measures": {key: flat(contrast) for key, contrast in change.measures.items()},
    }
