"""The last lines of `inspect eval`: a few headline figures, below the log's many metrics."""

import shlex
from functools import partial
from math import isnan, nan

import click
from inspect_ai.log import EvalLog
from inspect_ai.util import display_type

from anchor_evals.results.experiment import Experiment, find_experiment
from anchor_evals.results.logs import location
from anchor_evals.results.measures.declared import AnyMeasure, figures_of, metric_name
from anchor_evals.results.run_info import run_info
from anchor_evals.text.controls import escape_controls

_MOST_CONTRASTS = 4
_MOST_MEASURES = 4


def close_with_headline(log: EvalLog) -> None:
    """Print a finished task's headline figures when the command ends, which is after Inspect's own panel."""
    command = click.get_current_context(silent=True)
    if command and display_type() not in ("none", "log") and (lines := headline_lines(log)):
        command.call_on_close(partial(click.echo, "\n".join(map(escape_controls, lines))))


def headline_lines(log: EvalLog) -> list[str]:
    """Give a log's main figures, as its metrics have them. There are none for a task that failed."""
    info = run_info(log)
    if info is None or log.status != "success" or log.results is None:
        return []
    metrics: dict[str, float] = {}
    for score in reversed(log.results.scores):  # The first scorer decides.
        metrics |= {name: metric.value for name, metric in score.metrics.items()}
    experiment, rows = find_experiment(info.experiment), {}
    for measure in _headline_measures(experiment, info.conditions, metrics):
        title = f"{measure.name} ({measure.condition})" if measure.condition else measure.name
        rows[title.replace("_", " ")] = _in_words(metrics, str(metric_name(measure)), signed=measure.signed)
    if not rows and "accuracy" in metrics:
        rows["Accuracy"] = _in_words(metrics | {"accuracy_stderr": metrics.get("stderr", nan)}, "accuracy")
    if not rows:
        return []
    unscored = metrics.get("unscored", metrics.get("unscored_replies"))
    if unscored is not None:
        rows["Unscored replies"] = f"{unscored:,.0f}"
    width = max(map(len, rows))
    return [
        "",
        f"{log.eval.task}, {log.eval.model} (± one standard error)",
        *(f"  {title:<{width}}  {figure}" for title, figure in rows.items()),
        f"For intervals, verdicts and cautions: anchor-evals report {shlex.quote(location(log))}",
    ]


def _headline_measures(
    experiment: Experiment, conditions: list[str], metrics: dict[str, float]
) -> list[AnyMeasure]:
    """Of those that the log has, give the main contrasts, or else the first few, and the main measures."""
    contrasts = [figure for figure in experiment.contrasts(conditions) if metric_name(figure) in metrics]
    leading = [contrast for contrast in contrasts if contrast.main] or contrasts
    others = figures_of(experiment.measures, conditions)
    main = [figure for figure in others if figure.main and metric_name(figure) in metrics]
    return [*leading[:_MOST_CONTRASTS], *main[:_MOST_MEASURES]]


def _in_words(metrics: dict[str, float], name: str, *, signed: bool = False) -> str:
    if isnan(metrics[name]):
        return "nothing was scored"
    error = metrics.get(f"{name}_stderr", nan)
    spread = "" if isnan(error) else f" ± {100 * error:.1f}"
    return f"{100 * metrics[name]:+.1f}{spread} points" if signed else f"{100 * metrics[name]:.1f}{spread} %"
