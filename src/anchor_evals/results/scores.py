"""A sample's rows as an Inspect score, and back. The log's metrics are taken of these rows."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.scorer import Score

from anchor_evals.results.assessments import Assessment
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.row import Row
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.upgrades.scores import upgraded_rows
from anchor_evals.results.verdicts import SampleVerdicts

ROWS_KEY = "anchor_evals:rows"
EXPERIMENT_KEY = "anchor_evals:experiment"


def score_of(experiment: Experiment, sample: AskedSample, assessment: Assessment) -> Score:
    """Make a sample's score, which holds its judge's verdicts and its rows."""
    rows = experiment.rows(sample.assessed_by(assessment))
    score = experiment.show(sample, rows)
    score.metadata = (score.metadata or {}) | rows_metadata(experiment, rows) | assessment.as_metadata()
    return score


def rescored(experiment: Experiment, sample: AskedSample, score_name: str) -> Score | None:
    """Make the score of this name again, with the sample's labels and no call. None if it is another's."""
    if experiment.rescore:
        return experiment.rescore(experiment, sample, score_name)
    assessment = sample.verdicts.with_labels(score_name)
    return score_of(experiment, sample, assessment) if assessment else None


def rows_metadata(experiment: Experiment, rows: Sequence[Row]) -> dict[str, Any]:
    """Give the entries of a score's metadata that hold its rows. The sample's store has their texts."""
    return {EXPERIMENT_KEY: experiment.name, ROWS_KEY: [row.measurable_columns() for row in rows]}


def rows_in(experiment: Experiment, score: Score) -> list[Any] | None:
    """Give the rows that a score holds, with any verdict that an edit changed. None if it holds none."""
    metadata = score.metadata or {}
    stored = metadata[ROWS_KEY] if ROWS_KEY in metadata else upgraded_rows(metadata)
    if stored is None:
        return None
    rows = [experiment.row.of(columns) for columns in stored]
    if not score.history:
        return rows
    verdicts = SampleVerdicts.of({"edited": score})
    for judgement in experiment.judgements:
        for place, row in enumerate(rows):
            if verdicts.is_labelled(judgement.name, row.branch):
                rows[place] = row.with_verdict(judgement.column, verdicts.answer(judgement.name, row.branch))
    return rows
