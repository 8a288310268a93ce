"""A score as its judge gave it, and the labels that people gave by editing it."""

from collections.abc import Mapping

from inspect_ai.scorer import Score, ScoreEdit

from anchor_evals.results.assessments import ASSESSMENT_KEY, Assessment
from anchor_evals.results.labels import Label, LabelRecord, LabelRecords, add_record, merged_records
from anchor_evals.results.upgrades.scores import upgraded_assessment, upgraded_sheet_row

REVIEW_KEY = "anchor_evals:review"
"""In the provenance of an edit by which `review` makes a score show the labels in the sample's store."""
_NO_AUTHOR = "an unnamed editor"


def read_score(name: str, score: Score) -> tuple[Assessment, LabelRecords] | None:
    """Give the judge's own assessment, and the labels that the score holds. None if it has no assessment."""
    # A history opens with the score as it was.
    state = _edited(score, score.history[0]) if score.history else score
    assessment = _assessment_in(name, state)
    if assessment is None:
        return None
    records = merged_records([assessment.inherited])
    for edit in score.history[1:]:
        before, state = state, _edited(state, edit)
        if is_from_review(edit):
            # Review has gathered all earlier labels, those from edits too.
            records = merged_records([(_assessment_in(name, state) or assessment).inherited])
        elif sheet_row := upgraded_sheet_row(edit.provenance, assessment):
            records = merged_records([records, sheet_row])
        else:
            old, new = _answers(name, before, assessment), _answers(name, state, assessment)
            for (judgement, branch), answer in new.items():
                if answer != old.get((judgement, branch)):
                    label = _label(edit, answer, records.get(branch, {}).get(judgement) or LabelRecord())
                    add_record(records, branch, judgement, LabelRecord(label=label))
    return assessment, records


def is_from_review(edit: ScoreEdit) -> bool:
    """Say whether an edit only shows labels that are kept elsewhere."""
    return edit.provenance is not None and REVIEW_KEY in edit.provenance.metadata


def count_edits(scores: Mapping[str, Score]) -> int:
    """Count the edits of a sample's scores, other than review's."""
    count = 0
    for score in scores.values():
        # A history opens with the score as it was, unless an edit made that score.
        edits = score.history[1:] or score.history
        count += sum(not is_from_review(edit) for edit in edits)
    return count


def _assessment_in(name: str, score: Score) -> Assessment | None:
    metadata = score.metadata or {}
    if ASSESSMENT_KEY in metadata:
        return Assessment.model_validate(metadata[ASSESSMENT_KEY])
    return upgraded_assessment(name, score)


def _edited(score: Score, edit: ScoreEdit) -> Score:
    parts = {"value": edit.value, "explanation": edit.explanation, "metadata": edit.metadata}
    return score.model_copy(update={name: part for name, part in parts.items() if part != "UNCHANGED"})


def _answers(name: str, score: Score, original: Assessment) -> dict[tuple[str, str], bool | None]:
    """What the score now says, by judgement and branch. An edit may have changed its value or metadata."""
    assessment = _assessment_in(name, score) or original
    answers: dict[tuple[str, str], bool | None] = {}
    for judgement, verdicts in assessment.verdicts.items():
        for branch, verdict in verdicts.items():
            value: object = verdict.answer
            if judgement == assessment.shown:
                value = score.value
                if isinstance(value, Mapping):  # A key may begin with its judgement.
                    value = value.get(f"{judgement}_{branch}", value.get(branch))
            answers[judgement, branch] = value in (1, "C") if value in (0, 1, "I", "C") else None
    return answers


def _label(edit: ScoreEdit, answer: bool | None, before: LabelRecord) -> Label:
    """Whoever made the edit saw the earlier label, so it comes after that, with a date or without."""
    if edit.provenance is None:
        return Label(answer=answer, author=_NO_AUTHOR, time=before.next_moment())
    time = max(edit.provenance.timestamp, before.next_moment())
    return Label(answer=answer, author=edit.provenance.author, time=time)
