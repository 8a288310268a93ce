"""Adding a monitor to a finished log."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import cast

from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from anchor_evals.asking.roles import is_bound
from anchor_evals.core.errors import InputError
from anchor_evals.core.paths import absolute
from anchor_evals.experiments.assessing import assess
from anchor_evals.experiments.hints.experiment import HINTS
from anchor_evals.experiments.hints.monitoring.asking import ask_monitor
from anchor_evals.experiments.hints.monitoring.measures import MONITOR_MEASURES
from anchor_evals.experiments.hints.monitoring.notices import monitor_counts
from anchor_evals.experiments.hints.monitoring.viewer import shown_flags
from anchor_evals.experiments.hints.monitoring.views import CHAIN
from anchor_evals.experiments.hints.plan import HintPlan
from anchor_evals.experiments.scoring import (
    LogFigures,
    conditions_of,
    log_figures,
    running_sample,
    scored_rows,
)
from anchor_evals.prompts import Prompts
from anchor_evals.results.measures.declared import figures_of
from anchor_evals.results.scores import score_of


@metric(scores="unreduced")
def monitor_metrics() -> Metric:
    """The monitor's figures with their errors. A withheld one is left out."""

    def compute(scores: list[SampleScore]) -> LogFigures:
        rows = scored_rows(HINTS, scores)
        return log_figures(rows, figures_of(MONITOR_MEASURES, conditions_of(rows))) | monitor_counts(rows)

    return compute


@scorer(metrics=[monitor_metrics()])
def monitor_flags(*, templates: str | Path | None = None) -> Scorer:
    """Ask the `monitor` role, and no other, about each reply of a hint run.

    Args:
        templates: A folder that holds your own `monitor.txt`.
    """
    prompts_in = cache(partial(Prompts, templates=absolute(templates)))

    async def score(state: TaskState, target: Target) -> Score:
        if not is_bound("monitor"):
            raise InputError("No monitor is bound. Add --model-role monitor=MODEL.")
        sample = running_sample(state, HintPlan, HINTS)
        verdicts, judges = await ask_monitor(sample, prompts_in(cast(HintPlan, sample.plan).language))
        assessment = await assess(state, None, verdicts, shown=CHAIN.judgement.name, judges=judges)
        return score_of(replace(HINTS, show=shown_flags), sample, assessment)

    return score
