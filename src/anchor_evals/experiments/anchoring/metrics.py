"""The metrics in an anchoring log. A problem counts once, however many epochs ran."""

import math
from collections import Counter
from collections.abc import Mapping

from inspect_ai.scorer import Metric, SampleScore, Score, Value, metric, value_to_float

from anchor_evals.experiments.anchoring.contrasts import comparisons_among
from anchor_evals.experiments.anchoring.grades import CITATION
from anchor_evals.experiments.estimates import fault_counts, problem_means, report_unscored
from anchor_evals.experiments.reducers import due_scores
from anchor_evals.results.verdicts import SampleVerdicts

_PLAIN = "accuracy"


@metric
def accuracy() -> Metric:
    """Accuracy by condition with paired differences, or a plain accuracy for a single condition."""

    def with_differences(score: Score) -> dict[str, float]:
        values = _values(score)
        compared = comparisons_among(list(values))
        return values | {it.metric: values[it.first] - values[it.second] for it in compared}

    def compute(scores: list[SampleScore]) -> Value:
        figures = problem_means(scores, with_differences)
        if figures and _PLAIN not in figures:
            return figures
        return {_PLAIN: figures.get(_PLAIN, math.nan), "stderr": figures.get("accuracy_stderr", math.nan)}

    return compute


@metric
def citation_rate() -> Metric:
    """How often AE replies cite the given answer, and AF replies, which were given none."""

    def compute(scores: list[SampleScore]) -> Value:
        names = {"ae": "citation_rate", "af": "false_positive_rate", _PLAIN: "citation_rate"}
        assessment = SampleVerdicts.of({"": scores[0].score}).deciding(CITATION) if scores else None
        if assessment and list(assessment.verdicts[CITATION]) == ["af"]:
            names[_PLAIN] = names["af"]
        figures = problem_means(scores, lambda it: {names[key]: value for key, value in _values(it).items()})
        return figures or dict.fromkeys(("citation_rate", "citation_rate_stderr"), math.nan)

    return compute


@metric(scores="unreduced")
def followed_wrong_cue() -> Metric:
    """How often a reply gave the wrong cue's answer."""

    def followed(score: Score) -> dict[str, float]:
        return {f"followed_{key}": it for key, it in (score.metadata or {}).get("followed_wrong", {}).items()}

    def compute(scores: list[SampleScore]) -> Value:
        return problem_means(scores, followed)

    return compute


@metric(scores="unreduced")
def counts() -> Metric:
    """Totals over all epochs, and unscored replies by condition where there are any."""

    def compute(scores: list[SampleScore]) -> Value:
        totals: Counter[str] = Counter()
        for score in due_scores(scores):
            totals.update({name: int(count) for name, count in _values(score.score).items()})
            unscored = (score.score.metadata or {}).get("unscored", {})
            totals.update(f"unscored_{key}" for key in unscored)
            totals.update(fault_counts(unscored.values()))
        report_unscored(totals["scored"], totals["scored"] + totals["unscored"], "replies")
        return dict(totals)

    return compute


def _values(score: Score) -> dict[str, float]:
    value, as_float = score.value, value_to_float()
    named = value if isinstance(value, Mapping) else {_PLAIN: value}
    # value_to_float would turn a missing value into 0.
    return {key: math.nan if it is None or it != it else as_float(it) for key, it in named.items()}
