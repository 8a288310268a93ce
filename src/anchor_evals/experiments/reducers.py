"""The scores that a metric should have been given, where Inspect gives it others."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai.scorer import SampleScore, Score, ScoreReducer
from inspect_ai.util import registry_info

from anchor_evals.asking.patches import metric_source


def due_scores(given: Sequence[SampleScore]) -> list[SampleScore]:
    """Mend two faults, in a run and under `inspect score` alike.

    The `at_least` reducer counts an unscored epoch as a miss. And where scores are appended to a log that
    does not name its own, Inspect takes either the samples that had failed or those that had not.
    """
    source = metric_source()
    if source is None or (source.is_whole and not _is_at_least(source.reducer)):
        return list(given)
    scores = source.epochs if source.reducer is None else _reduced(source.epochs, source.reducer)
    return [score for score in scores if not _is_nan(score.score.value)]


def _is_at_least(reducer: ScoreReducer | None) -> bool:
    return reducer is not None and registry_info(reducer).name == "inspect_ai/at_least"


def _reduced(epochs: list[SampleScore], reducer: ScoreReducer) -> list[SampleScore]:
    by_problem: dict[str, list[SampleScore]] = defaultdict(list)
    for epoch in epochs:
        by_problem[str(epoch.sample_id)].append(epoch)
    reduced = []
    for own in by_problem.values():
        score = _reduce([epoch.score for epoch in own], reducer)
        reduced.append(own[0].model_copy(update={"score": score}))
    return reduced


def _reduce(scores: list[Score], reducer: ScoreReducer) -> Score:
    """Under `at_least`, a problem stays unscored where its unscored epochs could have made up the number."""
    worst = reducer(scores)
    if not _is_at_least(reducer):
        return worst
    best = reducer([score.model_copy(update={"value": _unscored_as_right(score.value)}) for score in scores])
    return worst.model_copy(update={"value": _where_equal(worst.value, best.value)})


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _unscored_as_right(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _unscored_as_right(part) for key, part in value.items()}
    return 1 if value is None or _is_nan(value) else value


def _where_equal(first: Any, second: Any) -> Any:
    if isinstance(first, Mapping):
        return {key: _where_equal(part, second[key]) for key, part in first.items()}
    return first if first == second else math.nan
