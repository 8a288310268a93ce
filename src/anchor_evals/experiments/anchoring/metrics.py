"""The metrics in an anchoring log. A problem counts once, however many epochs ran."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from inspect_ai.scorer import Metric, SampleScore, Value, metric

from anchor_evals.experiments.anchoring.experiment import ANCHORING
from anchor_evals.experiments.anchoring.grades import CITATION, citation_key
from anchor_evals.experiments.anchoring.row import CONDITION_ACCURACY
from anchor_evals.experiments.reducers import due_scores
from anchor_evals.experiments.scoring import (
    LogFigures,
    conditions_of,
    fault_counts,
    log_figures,
    report_unscored,
    scored_rows,
    value_rows,
)
from anchor_evals.results.measures.declared import AnyMeasure, figures_of, metric_name
from anchor_evals.results.row import Row
from anchor_evals.results.verdicts import SampleVerdicts

_PLAIN = "accuracy"


@metric
def accuracy() -> Metric:
    """Accuracy by condition with paired differences, or a plain accuracy for a single condition."""

    def compute(scores: list[SampleScore]) -> Value:
        rows = value_rows(scores, _PLAIN)
        conditions = conditions_of(rows)
        if conditions in ([], [_PLAIN]):
            figures = _with_unscored(rows, [CONDITION_ACCURACY.under(_PLAIN)])
            return {_PLAIN: figures[_PLAIN], "stderr": figures[f"{_PLAIN}_stderr"]}
        return _with_unscored(
            rows, figures_of([CONDITION_ACCURACY, *ANCHORING.contrasts(conditions)], conditions)
        )

    return compute


@metric
def citation_rate() -> Metric:
    """How often AE replies cite the given answer, and AF replies, which were given none."""

    def compute(scores: list[SampleScore]) -> Value:
        names = {"ae": "citation_rate", "af": "false_positive_rate", _PLAIN: "citation_rate"}
        assessment = SampleVerdicts.of({"": scores[0].score}).deciding(CITATION) if scores else None
        if assessment and list(assessment.verdicts[CITATION]) == ["af"]:
            names[_PLAIN] = names["af"]
        rows = value_rows(scores, _PLAIN)
        for row in rows:
            row.condition = row.condition.removeprefix(citation_key(""))
        rates = [
            replace(CONDITION_ACCURACY.under(key), metric=names[key]) for key in conditions_of(rows) or ["ae"]
        ]
        return _with_unscored(rows, rates)

    return compute


@metric(scores="unreduced")
def followed_wrong_cue() -> Metric:
    """How often a reply gave the wrong cue's answer, and any other measure of the rows."""

    def compute(scores: list[SampleScore]) -> Value:
        rows = scored_rows(ANCHORING, scores)
        return log_figures(rows, figures_of(ANCHORING.measures, conditions_of(rows)))

    return compute


@metric(scores="unreduced")
def counts() -> Metric:
    """Totals over all epochs, and unscored replies by condition where there are any."""

    def compute(scores: list[SampleScore]) -> Value:
        totals: Counter[str] = Counter()
        for score in due_scores(scores):
            totals.update({name: int(count or 0) for name, count in score.score.as_dict().items()})
            unscored = (score.score.metadata or {}).get("unscored", {})
            totals.update(f"unscored_{key}" for key in unscored)
            totals.update(fault_counts(unscored.values()))
        report_unscored(totals["scored"], totals["scored"] + totals["unscored"], "replies")
        return dict(totals)

    return compute


def _with_unscored(rows: Sequence[Row], measures: Sequence[AnyMeasure]) -> LogFigures:
    """A condition that ran and has no score is NaN, so that it does not look like one that did not run."""
    names = [str(metric_name(measure)) for measure in measures]
    return dict.fromkeys([*names, *(f"{name}_stderr" for name in names)], math.nan) | log_figures(
        rows, measures
    )
