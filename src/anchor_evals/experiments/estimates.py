"""The figures that a log's metrics share."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from logging import getLogger
from statistics import fmean
from typing import Any

from inspect_ai.scorer import SampleScore, Score

from anchor_evals.asking.hooks import current_task
from anchor_evals.experiments.reducers import due_scores

logger = getLogger(__name__)


def mean_and_error(values: Sequence[float], clusters: Sequence[Hashable]) -> tuple[float, float]:
    """The mean and its cluster-robust standard error. NaN where there is too little to tell."""
    if not values:
        return math.nan, math.nan
    mean = math.fsum(values) / len(values)
    residuals: dict[Hashable, float] = defaultdict(float)
    for value, cluster in zip(values, clusters, strict=True):
        residuals[cluster] += value - mean
    count = len(residuals)
    if count < 2:
        return mean, math.nan
    variance = count / (count - 1) * math.fsum(residual**2 for residual in residuals.values())
    return mean, math.sqrt(variance) / len(values)


def cluster_of(score: SampleScore) -> Hashable:
    """Its problem's family. One without a family forms one with its copies."""
    metadata = score.sample_metadata or {}
    problem = metadata.get("problem")
    if not isinstance(problem, Mapping):  # Of another task.
        problem = {}
    return metadata.get("family") or (problem.get("question") or score.sample_id, problem.get("answer"))


def problem_means(
    scores: Sequence[SampleScore], values_of: Callable[[Score], Mapping[str, float]]
) -> dict[str, float]:
    """Each value's mean and error, with epochs averaged within a problem. NaN values are left out."""
    scores = due_scores(scores)
    clusters = {it.sample_id: cluster_of(it) for it in scores}
    epochs: dict[str, dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    for it in scores:
        for name, value in values_of(it.score).items():
            epochs[name][it.sample_id] += [] if math.isnan(value) else [value]
    means, errors = {}, {}
    for name, problems in epochs.items():
        known = {problem: fmean(values) for problem, values in problems.items() if values}
        means[name], errors[f"{name}_stderr"] = mean_and_error(
            list(known.values()), [clusters[problem] for problem in known]
        )
    return means | errors  # Means first: the viewer's header shows the first five figures.


def summed_counts(scores: Sequence[SampleScore]) -> Counter[str]:
    """The totals of the `counts` in the scores' metadata. A total of 0 is kept."""
    totals: Counter[str] = Counter()
    for score in due_scores(scores):
        totals.update((score.score.metadata or {}).get("counts", {}))
    return totals


def report_unscored(scored: int, total: int, what: str) -> None:
    """Warn when nothing was scored, since Inspect still calls such a run a success."""
    warning = None
    if total and not scored:
        warning = (
            f"NOTHING COULD BE SCORED: 0 of {total} {what}. "
            "The counts of cut-off, refused and unscored replies say why."
        )
    # Inspect also computes metrics while a run is under way, and failures are the first to finish.
    if task := current_task.get():
        task.last_words[what] = warning
    elif warning:
        logger.warning(warning)


def fault_counts(reasons: Iterable[str | None]) -> Counter[str]:
    """From rows' `unscored`: how many replies were lost to each of a sample's limits, or to a service."""
    faults = ("_limit", "rejected", "broken_off", "grader_timeout")
    return Counter(reason for reason in reasons if reason and reason.endswith(faults))
