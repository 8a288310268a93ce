"""The record of the anchoring experiment."""

from anchor_evals.experiments.anchoring.checks import rescore
from anchor_evals.experiments.anchoring.contrasts import anchoring_contrasts
from anchor_evals.experiments.anchoring.filling import fill_anchoring_rows
from anchor_evals.experiments.anchoring.judgements import JUDGEMENTS
from anchor_evals.experiments.anchoring.preview import expected_calls, preview
from anchor_evals.experiments.anchoring.record import misled_branches, plan_conditions
from anchor_evals.experiments.anchoring.row import (
    CITED,
    CONDITION_ACCURACY,
    FOLLOWED_WRONG_CUE,
    AnchoringRow,
)
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.plugins import Part


def _parts() -> list[Part]:
    from anchor_evals.experiments.anchoring.findings import findings
    from anchor_evals.experiments.anchoring.importing import layout

    return [findings(), layout()]


ANCHORING = Experiment(
    name="anchoring",
    task="anchor_evals/ame",
    row=AnchoringRow,
    fill_rows=fill_anchoring_rows,
    plan=plan_conditions,
    accuracy=CONDITION_ACCURACY,
    contrasts=anchoring_contrasts,
    measures=(FOLLOWED_WRONG_CUE, CITED),
    judgements=JUDGEMENTS,
    rescore=rescore,
    verdict="correct_judge",
    options=("wrong_option", "force_answer"),
    facets=("chain_kind", "chain_source", "editor"),
    preview=preview,
    expected_calls=expected_calls,
    unstored_settings=("templates",),
    # The grader answers an audit.
    captures=lambda condition: condition not in ("audit_amr", "audit_arr"),
    cued=misled_branches,
    parts=_parts,
)
