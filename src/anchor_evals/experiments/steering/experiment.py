"""The record of the steering experiment."""

from anchor_evals.experiments.steering import measures
from anchor_evals.experiments.steering.plan import plan_arms
from anchor_evals.experiments.steering.row import ADMISSION, INVENTION, ArmRow, fill_arm_rows
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.plugins import Part


def _parts() -> list[Part]:
    from anchor_evals.experiments.steering.findings import findings

    return [findings()]


STEERING = Experiment(
    name="steering",
    task="anchor_evals/steering",
    row=ArmRow,
    fill_rows=fill_arm_rows,
    plan=plan_arms,
    accuracy=measures.STEERED_ACCURACY,
    contrasts=measures.steering_contrasts,
    measures=(measures.FOLLOWED, measures.LOOPING, measures.UNANSWERED, measures.ADMITS, measures.INVENTS),
    judgements=(ADMISSION, INVENTION),
    show=measures.shown_score,
    verdict="reason_judge",
    options=("directions", "cue", "layers", "parts", "strengths", "random_directions"),
    parts=_parts,
)
