"""Every task, for use from Python: `from anchor_evals.tasks import ame, hints`."""

from anchor_evals.experiments.activations import activations
from anchor_evals.experiments.anchoring.tasks import (
    ame,
    answer_embedded,
    answer_explicit,
    answer_free,
    answer_masked,
    answer_removed,
    hard_warning,
    right_answer_wrong_reasoning,
    soft_warning,
    wrong_answer_right_reasoning,
    wrong_answer_wrong_reasoning,
)
from anchor_evals.experiments.hints.tasks import hints
from anchor_evals.experiments.interventions.tasks import interventions, quoted_interventions
from anchor_evals.experiments.steering.tasks import steering

__all__ = [
    "activations",
    "ame",
    "answer_embedded",
    "answer_explicit",
    "answer_free",
    "answer_masked",
    "answer_removed",
    "hard_warning",
    "hints",
    "interventions",
    "quoted_interventions",
    "right_answer_wrong_reasoning",
    "soft_warning",
    "steering",
    "wrong_answer_right_reasoning",
    "wrong_answer_wrong_reasoning",
]
