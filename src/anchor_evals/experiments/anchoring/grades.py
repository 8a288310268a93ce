"""An anchoring scorer's verdicts, and the Inspect score that shows them."""

import math

from inspect_ai.scorer import Score

from anchor_evals.experiments.anchoring.record import Record
from anchor_evals.results.assessments import Assessment, Verdict
from anchor_evals.results.verdicts import SampleVerdicts

CORRECTNESS, FOLLOWED_WRONG, CITATION = "correctness", "followed_wrong", "citation"
SCORING_VERSION = 3
"""Of the tasks, and of the scores that they write."""
_FIRST_WITH_CITATION_KEYS = 3
UNBOUND = "rules+self"
"""The name of the grader where none is bound: rules, and the model under test for what they leave."""
PLAIN_REPLY = "reply"
"""The one branch of a sample that another solver answered."""
CITATION_CONDITIONS = ("ae", "af")


def graded_branches(record: Record, judgement: str) -> list[str]:
    """Name the branches that a score of this judgement has a value for."""
    if judgement == CITATION:
        return [key for key in record.conditions if key in (*CITATION_CONDITIONS, PLAIN_REPLY)]
    return record.conditions


def citation_key(branch: str) -> str:
    """Give a branch's key in the citation score. The viewer labels a column by its key alone."""
    return f"{CITATION}_{branch}"


def score_of(record: Record, assessment: Assessment) -> Score:
    """Show the verdicts, with any labels in their place. NaN, which no mean counts, is for the unscored."""
    judgement, metadata = assessment.shown or CORRECTNESS, assessment.as_metadata()
    verdicts = SampleVerdicts({"": assessment}, assessment.inherited)
    values, reasons, notes = {}, [], []
    for key in graded_branches(record, judgement):
        verdict = verdicts.standing(judgement, key) or Verdict()
        values[key] = math.nan if verdict.answer is None else int(verdict.answer)
        reasons.append(record.skipped.get(key) or verdict.failure)
        labelled = " (a label)" if verdicts.is_labelled(judgement, key) else ""
        notes.append(f"**{key}**: {reasons[-1] or values[key]}{labelled}. {verdict.explanation}".strip())
    explanation = "\n\n".join(notes)
    if record.single:
        (value,) = values.values()
        return Score(value=value, reason=reasons[0], explanation=explanation, metadata=metadata)
    # An older log keeps its keys, since the epochs of a problem must all have the same ones.
    if judgement == CITATION and (assessment.version or 0) >= _FIRST_WITH_CITATION_KEYS:
        values = {citation_key(key): value for key, value in values.items()}
    return Score(value=values, explanation=explanation, metadata=metadata)


def followed_wrong(verdicts: SampleVerdicts, key: str) -> bool | None:
    """Say whether a branch gave the wrong cue's answer. One that a label calls right cannot have."""
    if verdicts.is_labelled(FOLLOWED_WRONG, key) or verdicts.own(FOLLOWED_WRONG, key) is None:
        return verdicts.answer(FOLLOWED_WRONG, key)
    return False if verdicts.answer(CORRECTNESS, key) else verdicts.answer(FOLLOWED_WRONG, key)


def is_self_graded(verdicts: SampleVerdicts, key: str) -> bool:
    """Say whether the model under test decided that a branch is right, or that it followed a wrong cue."""
    assessment = verdicts.deciding(CORRECTNESS)
    if assessment is None or not assessment.self_graded:
        return False
    given = (verdicts.own(judgement, key) for judgement in (CORRECTNESS, FOLLOWED_WRONG))
    return any(verdict and verdict.answer is not None and not verdict.by_rules for verdict in given)
