"""Keeping unscored epochs from counting as wrong under Inspect's `at_least` reducer."""

import math
from collections.abc import Mapping
from functools import wraps
from typing import Any

from inspect_ai import Task
from inspect_ai.scorer import Score, ScoreReducer
from inspect_ai.util import registry_info


class TaskWithUnscoredEpochs(Task):
    """A task whose scores may be NaN. Inspect sets the run's reducers on it as the run starts."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "epochs_reducer" and value:
            value = [_guarded(reducer) if _is_at_least(reducer) else reducer for reducer in value]
        super().__setattr__(name, value)


def _is_at_least(reducer: ScoreReducer) -> bool:
    return registry_info(reducer).name == "inspect_ai/at_least"


def _guarded(reducer: ScoreReducer) -> ScoreReducer:
    """A problem stays unscored where its unscored epochs could have made up the number."""

    @wraps(reducer)
    def reduce(scores: list[Score]) -> Score:
        worst = reducer(scores)
        best = reducer(
            [score.model_copy(update={"value": _unscored_as_right(score.value)}) for score in scores]
        )
        return worst.model_copy(update={"value": _where_equal(worst.value, best.value)})

    return reduce


def _unscored_as_right(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _unscored_as_right(part) for key, part in value.items()}
    return 1 if isinstance(value, float) and math.isnan(value) else value


def _where_equal(first: Any, second: Any) -> Any:
    if isinstance(first, Mapping):
        return {key: _where_equal(part, second[key]) for key, part in first.items()}
    return first if first == second else math.nan
