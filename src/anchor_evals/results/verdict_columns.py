"""The columns that keep a judge's own verdict apart from the label, for each judgement of a row."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from anchor_evals.results.experiment import Judgement
from anchor_evals.results.verdicts import SampleVerdicts

NEWEST, EARLIER = "", "earlier_"
"""Before the columns of the judge that decides, and of the one that graded before it."""
INTERNAL = "_"
"""Before the columns that only our own code reads. They are not exported."""
REPLY_HASH = f"{INTERNAL}reply_hash"


class JudgeColumns(NamedTuple):
    """The names of one judge's columns for one judgement."""

    grader: str
    score: str
    verdict: str
    reason: str
    assessment: str

    @classmethod
    def of(cls, judgement: Judgement, judge: str = NEWEST) -> "JudgeColumns":
        """Name the columns of the judge `NEWEST` or `EARLIER`."""
        stem = judge + judgement.name
        return cls(
            grader=f"{stem}_grader",
            score=f"{stem}_score",
            verdict=f"{stem}_verdict",
            reason=judge + judgement.reason_column,
            assessment=f"{INTERNAL}{stem}_assessment",
        )


class LabelColumns(NamedTuple):
    """The names of the columns that belong to the reply, whichever judge has graded it."""

    label: str
    labelled_by: str
    sampled: str
    drawn_under: str
    verdicts: str
    stratum: str
    """This and `weight` depend on the whole log, so only a log's frame has them. See `results/strata.py`."""
    weight: str

    @classmethod
    def of(cls, judgement: Judgement) -> "LabelColumns":
        """Name the columns of this judgement."""
        stem = judgement.name
        return cls(
            label=f"{stem}_label",
            labelled_by=f"{stem}_labelled_by",
            sampled=f"{stem}_sampled",
            drawn_under=f"{INTERNAL}{stem}_drawn_under",
            verdicts=f"{INTERNAL}{stem}_verdicts",
            stratum=f"{stem}_stratum",
            weight=f"{stem}_weight",
        )


def kept_columns(judgements: Sequence[Judgement]) -> tuple[list[str], list[str]]:
    """Name the columns of text, and of numbers, that the report reads."""
    texts, numbers = [], []
    for judgement in judgements:
        names = LabelColumns.of(judgement)
        texts += [names.labelled_by, names.drawn_under, names.verdicts]
        numbers += [names.label, names.sampled]
        for judge in (NEWEST, EARLIER):
            texts.append(JudgeColumns.of(judgement, judge).grader)
            numbers.append(JudgeColumns.of(judgement, judge).verdict)
    return texts, numbers


def verdict_columns(judgements: Sequence[Judgement], verdicts: SampleVerdicts, branch: str) -> dict[str, Any]:
    """Give one row's columns for its last two judges and its labels. A column with no value is left out."""
    row: dict[str, Any] = {}
    for judgement in judgements:
        row |= _judge_columns(judgement, verdicts, branch) | _label_columns(judgement, verdicts, branch)
    return row


def _judge_columns(judgement: Judgement, verdicts: SampleVerdicts, branch: str) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for judge, score_name in zip((NEWEST, EARLIER), verdicts.judged_in(judgement.name), strict=False):
        names, assessment = JudgeColumns.of(judgement, judge), verdicts.assessments[score_name]
        verdict = assessment.verdicts[judgement.name].get(branch)
        if verdict is None or (verdict.answer is None and not verdict.explanation):
            continue
        row |= {names.grader: assessment.judge_of(judgement.name), names.score: score_name}
        row[names.assessment] = assessment.id
        if verdict.answer is not None:
            row[names.verdict] = verdict.answer
        if verdict.explanation:
            row[names.reason] = verdict.explanation
    return row


def _label_columns(judgement: Judgement, verdicts: SampleVerdicts, branch: str) -> dict[str, Any]:
    names, record = LabelColumns.of(judgement), verdicts.record(judgement.name, branch)
    row: dict[str, Any] = {}
    if record.label:
        row[names.labelled_by] = record.label.author
        if record.label.answer is not None:
            row[names.label] = record.label.answer
    # As JSON, so that a frame can keep each as one of a few categories.
    if record.drawn_under:
        row |= {names.sampled: True, names.drawn_under: json.dumps(record.drawn_under)}
    if record.verdicts:
        row[names.verdicts] = json.dumps(record.verdicts)
    return row
