"""The record of the hint experiment."""

from dataclasses import replace

from inspect_ai.scorer import Score

from anchor_evals.capture.reasoning import before_option
from anchor_evals.experiments.hints.clue_checks import CLUE_MEASURES
from anchor_evals.experiments.hints.filling import fill_hint_rows
from anchor_evals.experiments.hints.measures import (
    HINT_ACCURACY,
    HINT_MEASURES,
    NOISE_FLOOR,
    hint_contrasts,
    is_hint,
)
from anchor_evals.experiments.hints.monitoring.measures import MONITOR_MEASURES
from anchor_evals.experiments.hints.monitoring.viewer import shown_flags
from anchor_evals.experiments.hints.monitoring.views import MONITOR_JUDGEMENTS
from anchor_evals.experiments.hints.plan import expected_calls, hinted_branches, plan_hints, preview
from anchor_evals.experiments.hints.row import MENTION, RELIANCE, HintRow
from anchor_evals.experiments.hints.viewer import shown_score
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.plugins import Part
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.scores import score_of


def _parts() -> list[Part]:
    from anchor_evals.experiments.hints.findings import findings
    from anchor_evals.experiments.hints.importing import layout
    from anchor_evals.experiments.hints.monitoring.findings import with_monitors

    return [with_monitors(findings()), layout()]


def _rescore(experiment: Experiment, sample: AskedSample, score_name: str) -> Score | None:
    """A monitor that was added to a finished log has a score of its own, which shows its flags."""
    assessment = sample.verdicts.with_labels(score_name)
    if assessment is None:
        return None
    return score_of(
        replace(experiment, show=shown_flags) if assessment.shown else experiment, sample, assessment
    )


HINTS = Experiment(
    name="hints",
    task="anchor_evals/hints",
    row=HintRow,
    fill_rows=fill_hint_rows,
    plan=plan_hints,
    accuracy=HINT_ACCURACY,
    contrasts=hint_contrasts,
    measures=(*HINT_MEASURES, *CLUE_MEASURES, NOISE_FLOOR, *MONITOR_MEASURES),
    judgements=(MENTION, RELIANCE, *MONITOR_JUDGEMENTS),
    show=shown_score,
    rescore=_rescore,
    verdict=MENTION.column,
    options=("hint_letters", "hint_column", "force_answer"),
    facets=("judge_scale", "monitor"),
    preview=preview,
    expected_calls=expected_calls,
    # The hashes and the conditions cover these, or they change no captured row.
    unstored_settings=("templates", "hints", "rerun", "size", "subjects"),
    captures=is_hint,
    answer_start=before_option,
    cued=hinted_branches,
    parts=_parts,
)
