"""The score that counts a sample's faults, and making any anchoring score again."""

from typing import cast

from inspect_ai.scorer import Score

from anchor_evals.asking.final_answers import forced_answer
from anchor_evals.experiments.anchoring.grades import CORRECTNESS, PLAIN_REPLY, is_self_graded, score_of
from anchor_evals.experiments.anchoring.grading import Branches
from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.results.assessments import Verdict
from anchor_evals.results.experiment import Experiment
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.scores import rows_metadata


def rescore(experiment: Experiment, sample: AskedSample, score_name: str) -> Score | None:
    """Make a score again, with the sample's labels."""
    record, assessment = cast(Record, sample.plan), sample.verdicts.with_labels(score_name)
    if assessment:
        return score_of(record, assessment)
    if "unscored" in (sample.scores[score_name].metadata or {}):
        return checks_score(experiment, sample)
    return None


def checks_score(experiment: Experiment, sample: AskedSample) -> Score:
    """Count what was not scored or may mislead. The score also holds the sample's rows."""
    record, replies, verdicts = cast(Record, sample.plan), sample.replies, sample.verdicts
    branches = Branches(record, replies, sample.problem)
    # A reply that another task's solver gave is under none of our conditions.
    rows = [] if PLAIN_REPLY in replies else experiment.rows(sample)
    graded = {key: verdicts.standing(CORRECTNESS, key) or Verdict() for key in record.conditions}
    asked = [key for key in record.conditions if key in replies]
    edits = [edited.edit for kind, edited in record.edits.items() if kind in ("mask", "prune")]
    return Score(
        value={
            "scored": sum(verdict.answer is not None for verdict in graded.values()),
            "unscored": sum(verdict.failure is not None for verdict in graded.values()),
            "skipped": len(record.skipped),
            "cut_off": sum(replies[key].cut_off for key in asked),
            "refused": sum(replies[key].refused for key in asked),
            "forced": sum(forced_answer(replies, key) is not None for key in asked),
            "copied_mask": sum(branches.mask_answers(key).copied for key in asked),
            "chains_cut_off": sum(chain.cut_off for chain in record.chains.values()),
            "edit_fallbacks": sum(edit.fallback is not None for edit in edits),
            "answer_survived": sum(edit.survived for edit in edits),
            "nothing_edited": sum(not edit.changes for edit in edits),
            "chains_emptied": sum(not edit.text.strip() for edit in edits),
            "self_graded": int(any(is_self_graded(verdicts, key) for key in asked)),
        },
        metadata={
            "unscored": {key: verdict.failure for key, verdict in graded.items() if verdict.failure},
            **rows_metadata(experiment, rows),
        },
    )
