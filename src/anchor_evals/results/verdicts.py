"""A judge's own verdicts, kept apart from the labels that people gave through Inspect's score editing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from inspect_ai.scorer import Score, ScoreEdit
from pydantic import BaseModel

from anchor_evals.core.judgement import Grading, Judgement

LABEL_KEY = "anchor_evals:label"
"""In the metadata of an edit's provenance."""
NEWEST, EARLIER = "", "earlier_"
"""Before the columns of the judge that decides, and of the one that graded before it."""
_NO_AUTHOR = "an unnamed editor"


class Label(BaseModel):
    """What one row of a sheet said."""

    judgement: str
    branch: str
    value: bool | None = None
    """None where the row was left blank."""
    sampled: bool
    """The row was drawn at random, so it can stand for others."""


class VerdictColumns(NamedTuple):
    """The names of one judge's columns for one judgement."""

    grader: str
    score: str
    verdict: str
    label: str
    labelled_by: str
    sampled: str
    reason: str

    @classmethod
    def of(cls, judgement: Judgement, judge: str = NEWEST) -> "VerdictColumns":
        """`judge` is `NEWEST` or `EARLIER`."""
        own = (f"{judge}{judgement.name}_{part}" for part in cls._fields[:-1])
        return cls._make([*own, judge + judgement.reason_column])


def kept_columns(judgements: Sequence[Judgement]) -> tuple[list[str], list[str]]:
    """The columns of text, and of numbers, that the report reads."""
    every = [VerdictColumns.of(it, judge) for it in judgements for judge in (NEWEST, EARLIER)]
    return (
        [name for it in every for name in (it.grader, it.labelled_by)],
        [name for it in every for name in (it.verdict, it.label, it.sampled)],
    )


def verdict_columns(
    judgements: Sequence[Judgement], scores: Mapping[str, Score]
) -> dict[str, dict[str, Any]]:
    """By branch, for the last two judges of a sample. A column with no value is left out."""
    rows: dict[str, dict[str, Any]] = defaultdict(dict)
    for judgement in judgements:
        for judge, name in zip((NEWEST, EARLIER), reversed(judgement.scores(scores)), strict=False):
            names = VerdictColumns.of(judgement, judge)
            own, labels = _replay(judgement, scores[name], names)
            for branch, verdict in own.verdicts.items():
                found = {names.verdict: verdict, names.reason: own.reasons.get(branch), **labels[branch]}
                if filled := {column: value for column, value in found.items() if value is not None}:
                    rows[branch] |= {names.grader: own.grader, names.score: name, **filled}
    return rows


def _replay(
    judgement: Judgement, score: Score, names: VerdictColumns
) -> tuple[Grading, dict[str, dict[str, Any]]]:
    """The grading as the judge gave it, and each branch's label, from the score's history."""
    labels: dict[str, dict[str, Any]] = defaultdict(dict)
    # A history opens with the score as it was.
    state = _edited(score, score.history[0]) if score.history else score
    own = before = judgement.read(state)
    for edit in score.history[1:]:
        state = _edited(state, edit)
        after = judgement.read(state)
        author = edit.provenance.author if edit.provenance else _NO_AUTHOR
        from_sheet = edit.provenance.metadata.get(LABEL_KEY) if edit.provenance else None
        for branch, verdict in after.verdicts.items():
            # One label can imply another, which must not replace what its own row said.
            is_implied = from_sheet and names.labelled_by in labels[branch]
            if verdict != before.verdicts.get(branch) and not is_implied:
                labels[branch] |= {names.label: verdict, names.labelled_by: author}
        if from_sheet and (label := Label.model_validate(from_sheet)).judgement == judgement.name:
            if label.value is not None:
                labels[label.branch] |= {names.label: label.value, names.labelled_by: author}
            if label.sampled:
                labels[label.branch][names.sampled] = True
        before = after
    return own, labels


def _edited(score: Score, edit: ScoreEdit) -> Score:
    parts = {"value": edit.value, "explanation": edit.explanation, "metadata": edit.metadata}
    return score.model_copy(update={name: part for name, part in parts.items() if part != "UNCHANGED"})
