"""The figures that a log's metrics share."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from logging import getLogger

from anchor_evals.asking.running import current_task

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
