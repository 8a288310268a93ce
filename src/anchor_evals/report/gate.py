"""A regression gate: one ruling for each figure of each run that is set against the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from anchor_evals.core.errors import InputError
from anchor_evals.report.comparing import Change, compare
from anchor_evals.report.findings import results_of
from anchor_evals.report.results import Results
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.measures.declared import metric_name
from anchor_evals.results.measures.limits import Limits, Ruling, widest_interval
from anchor_evals.results.run_names import select_runs
from anchor_evals.results.runs import SETUP, Run, by_experiment, differing


@dataclass(frozen=True)
class CheckedFigure:
    """The ruling on one figure of one run, with its grounds in words."""

    ruling: Ruling
    figure: str
    run: str
    grounds: str


def check_runs(runs: list[Run], baseline: str, metrics: Sequence[str], limits: Limits) -> list[CheckedFigure]:
    """Rule on each metric for every run other than the baseline's. None is passed over in silence."""
    baselines = select_runs(runs, baseline, "--baseline")
    others = [run for run in runs if run not in baselines]
    if not others:
        raise InputError(f"These logs hold no run but {baseline}'s. Add the log of the model to check.")
    _check_names(metrics, runs)
    changes: dict[Run, Change] = {}
    for alike in by_experiment([run for run in runs if any(_keys(run, metric) for metric in metrics)]):
        compared, _ = compare([results_of(run) for run in alike], baselines)
        changes |= {change.runs[1]: change for group in compared for change in group.differences}
    checked = []
    for metric in metrics:
        for run in others:
            for key in _keys(run, metric):
                ruling, grounds = _rule(changes.get(run), key, limits)
                checked.append(CheckedFigure(ruling, key, run.label, grounds))
        with_metric = {run.model for run in others if _keys(run, metric)}
        for name in dict.fromkeys(run.name for run in others if run.model not in with_metric):
            checked.append(CheckedFigure(Ruling.CANNOT_TELL, metric, name, "It has no run with this figure."))
    return list(dict.fromkeys(checked))


def _names(run: Run) -> dict[str, list[str]]:
    """Give the figures that each name stands for: a key, a log's metric, or a key less its condition."""
    figures = run.experiment.figures(run.conditions)
    names: dict[str, list[str]] = {}
    for figure in figures:
        if figure.condition:
            names.setdefault(figure.key.removeprefix(f"{figure.condition}_"), []).append(figure.key)
    for figure in figures:
        if logged := metric_name(figure):
            names.setdefault(logged, [figure.key])
    return names | {figure.key: [figure.key] for figure in figures}


def _keys(run: Run, metric: str) -> list[str]:
    return _names(run).get(metric, [])


def _check_names(metrics: Sequence[str], runs: list[Run]) -> None:
    known = sorted({name for run in runs for name in _names(run)})
    for metric in metrics:
        if metric not in known:
            nearest = ", ".join(get_close_matches(metric, known, n=6, cutoff=0))
            raise InputError(
                f"--metric {metric} is no figure of these logs. The nearest are: {nearest}. "
                "All are under `measures` in report.json."
            )


def _rule(change: Change | None, key: str, limits: Limits) -> tuple[Ruling, str]:
    if change is None:
        return Ruling.CANNOT_TELL, "The baseline has no run of this task on the same problems."
    if obstacle := _obstacle(change, key):
        return Ruling.CANNOT_TELL, obstacle
    contrast = _contrasts(change).get(key)
    if contrast is None:
        return Ruling.CANNOT_TELL, "The problems that both runs were asked do not give this figure."
    low, high = widest_interval(contrast)
    before, after = change.runs
    problems = len(before.families.index.intersection(after.families.index))
    grounds = (
        f"{100 * contrast.estimate.value:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f}) "
        f"from {before.label}, on {problems:,} problems."
    )
    ruling = limits.ruling(contrast)
    if ruling is not Ruling.CANNOT_TELL:
        return ruling, grounds
    if needed := limits.problems_to_settle(contrast, problems):
        return ruling, f"{grounds} About {needed:,} problems would settle it."
    if contrast.worst_case[1] - contrast.worst_case[0] > 1e-9:
        return ruling, f"{grounds} The unscored replies decide it, so more problems would not settle it."
    return ruling, f"{grounds} It lies on the limit, so more problems may not settle it."


def _obstacle(change: Change, key: str) -> str | None:
    """Say why a change in this figure would be no evidence about the model."""
    if unlike := [facet for facet in differing(change.runs) if facet in SETUP and facet != "dataset"]:
        return f"The runs differ in {', '.join(unlike)}, which could explain a change. Run both alike."
    for results in change.results:
        if results.run.unfinished:
            return f"The run of {results.run.label} did not finish. Finish it with inspect eval-retry."
        if missing := _why_missing(results, key):
            return missing
    return None


def _why_missing(results: Results, key: str) -> str | None:
    found = results.measures.get(key)
    if found is None:
        return f"No reply of {results.run.label} is of the kind that this figure is about."
    if found.withheld:
        mends = dict.fromkeys(gap.mend for gap in found.withheld if gap.mend)
        return " ".join([f"It is withheld for {results.run.label}: {found.reason}.", *mends])
    return None


def _contrasts(change: Change) -> dict[str, Contrast]:
    accuracy = change.runs[0].experiment.accuracy
    accuracies = {accuracy.under(condition).key: found for condition, found in change.accuracy.items()}
    return accuracies | change.contrasts | change.measures
