"""inspect score LOG --scorer scorers/hints.py --model-role grader=MODEL"""

from inspect_ai.scorer import scorer

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.hints import scorers as core
from anchor_evals.experiments.hints.metrics import hint_metrics


@scorer(metrics=[hint_metrics()])
def hint_outcomes(**kwargs):
    with in_callers_folder(__file__):
        return core.hint_outcomes(**kwargs)
