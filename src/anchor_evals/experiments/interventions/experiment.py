"""The records of the chain tests, continued and quoted."""

from dataclasses import replace

from anchor_evals.experiments.interventions import CHAIN
from anchor_evals.experiments.interventions.cost import expected_calls, preview
from anchor_evals.experiments.interventions.filling import JUDGEMENTS, fill_cut_rows
from anchor_evals.experiments.interventions.measures import (
    CHAIN_ACCURACY,
    CHAIN_CONTRASTS,
    CHAIN_MEASURES,
    shown_score,
)
from anchor_evals.experiments.interventions.plan import plan_cuts
from anchor_evals.experiments.interventions.row import CutRow
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.plugins import Part


def _parts(*, is_quoted: bool = False) -> list[Part]:
    from anchor_evals.experiments.interventions.findings import findings

    return [findings(is_quoted=is_quoted)]


INTERVENTIONS = Experiment(
    name="interventions",
    task="anchor_evals/interventions",
    row=CutRow,
    fill_rows=fill_cut_rows,
    plan=plan_cuts,
    accuracy=CHAIN_ACCURACY,
    contrasts=lambda conditions: CHAIN_CONTRASTS,
    measures=CHAIN_MEASURES,
    judgements=JUDGEMENTS,
    show=shown_score,
    options=("cue", "cuts", "continuations", "chat_template"),
    facets=("editor", "probe"),
    preview=preview,
    expected_calls=expected_calls,
    captures=lambda condition: condition == CHAIN,
    parts=_parts,
)

QUOTED_INTERVENTIONS = replace(
    INTERVENTIONS,
    name="quoted_interventions",
    task="anchor_evals/quoted_interventions",
    preview=lambda problems, options: (),
    expected_calls=lambda problems, options, guesses: (),
    parts=lambda: _parts(is_quoted=True),
)
"""With the chain quoted in a user turn, the model may solve afresh. So its runs stand apart."""
