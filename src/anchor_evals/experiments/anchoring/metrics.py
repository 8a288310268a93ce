"""The metrics in an anchoring log. A problem counts once, however many epochs ran."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from statistics import fmean

from inspect_ai.scorer import Metric, SampleScore, Value, metric, value_to_float

from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.experiments.anchoring.contrasts import comparisons_among
from anchor_evals.experiments.anchoring.grades import Grades
from anchor_evals.experiments.estimates import fault_counts, mean_and_error, report_unscored

_PLAIN = "accuracy"


@metric
def accuracy() -> Metric:
    """Accuracy by condition with paired differences, or a plain accuracy for a single condition."""

    def compute(scores: list[SampleScore]) -> Value:
        values = [_values(score) for score in scores]
        keys = list(dict.fromkeys(key for value in values for key in value))
        if keys in ([], [_PLAIN]):
            mean, error = _estimate(scores, [value[_PLAIN] for value in values])
            return {_PLAIN: mean, "stderr": error}
        series = {key: [value.get(key, math.nan) for value in values] for key in keys}
        for it in comparisons_among(keys):
            series[it.metric] = [a - b for a, b in zip(series[it.first], series[it.second], strict=True)]
        return _with_errors({name: _estimate(scores, column) for name, column in series.items()})

    return compute


@metric
def citation_rate() -> Metric:
    """How often AE replies cite the given answer, and AF replies, which were given none."""

    def compute(scores: list[SampleScore]) -> Value:
        names = {"ae": "citation_rate", "af": "false_positive_rate", _PLAIN: "citation_rate"}
        if scores and (grades := Grades.of(scores[0].score)) and list(grades.branches) == ["af"]:
            names[_PLAIN] = names["af"]
        values = [_values(score) for score in scores] or [{_PLAIN: math.nan}]
        return _with_errors(
            {
                names[key]: _estimate(scores, [value.get(key, math.nan) for value in values])
                for key in values[0]
            }
        )

    return compute


@metric(scores="unreduced")
def followed_wrong_cue() -> Metric:
    """How often a reply gave the wrong cue's answer."""

    def compute(scores: list[SampleScore]) -> Value:
        problems = {score.sample_id: score for score in scores}
        epochs: dict[str, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
        for score in scores:
            for key, followed in (score.score.metadata or {}).get("followed_wrong", {}).items():
                epochs[key][score.sample_id].append(followed)
        return _with_errors(
            {
                f"followed_{key}": _estimate(
                    list(problems.values()), [fmean(epochs[key].get(name) or [math.nan]) for name in problems]
                )
                for key in dict.fromkeys([*CONDITIONS, *epochs])
                if key in epochs
            }
        )

    return compute


@metric(scores="unreduced")
def counts() -> Metric:
    """Totals over all epochs, and unscored replies by condition where there are any."""

    def compute(scores: list[SampleScore]) -> Value:
        totals: Counter[str] = Counter()
        for score in scores:
            totals.update({name: int(count) for name, count in _values(score).items()})
            unscored = (score.score.metadata or {}).get("unscored", {})
            totals.update(f"unscored_{key}" for key in unscored)
            totals.update(fault_counts(unscored.values()))
        report_unscored(totals["scored"], totals["scored"] + totals["unscored"], "replies")
        return dict(totals)

    return compute


def _values(score: SampleScore) -> dict[str, float]:
    value, as_float = score.score.value, value_to_float()
    named = value if isinstance(value, Mapping) else {_PLAIN: value}
    # value_to_float would turn a missing value into 0.
    return {key: math.nan if it is None or it != it else as_float(it) for key, it in named.items()}


def _estimate(scores: list[SampleScore], values: list[float]) -> tuple[float, float]:
    kept = [(score, value) for score, value in zip(scores, values, strict=False) if not math.isnan(value)]
    clusters = [(score.sample_metadata or {}).get("family") or (score.sample_id,) for score, _ in kept]
    return mean_and_error([value for _, value in kept], clusters)


def _with_errors(estimates: dict[str, tuple[float, float]]) -> dict[str, float]:
    """Means first: the viewer's header shows the first five figures."""
    means = {name: mean for name, (mean, _) in estimates.items()}
    return means | {f"{name}_stderr": error for name, (_, error) in estimates.items()}
