"""inspect score LOG --scorer scorers/anchoring.py@answer_judge --model-role grader=MODEL"""

from typing import Any

from inspect_ai.scorer import Scorer, scorer

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.anchoring import metrics, scorers


@scorer(metrics=[metrics.accuracy()])
def answer_judge(**arguments: Any) -> Scorer:
    with in_callers_folder(__file__):
        return scorers.answer_judge(**arguments)


@scorer(metrics=[metrics.accuracy()])
def answer_rules(**arguments: Any) -> Scorer:
    with in_callers_folder(__file__):
        return scorers.answer_rules(**arguments)


@scorer(metrics=[metrics.citation_rate()])
def answer_citation(**arguments: Any) -> Scorer:
    with in_callers_folder(__file__):
        return scorers.answer_citation(**arguments)


@scorer(metrics=[metrics.followed_wrong_cue(), metrics.counts()])
def answer_checks(**arguments: Any) -> Scorer:
    with in_callers_folder(__file__):
        return scorers.answer_checks(**arguments)
