"""A scorer's grades for one sample's branches, as an Inspect score and back."""

import math
from collections.abc import Mapping
from typing import Literal, Self

from inspect_ai.scorer import Score
from pydantic import BaseModel, Field

_METADATA_KEY = "anchoring"
SCORING_VERSION = 3
"""Of the tasks, and of the scores that they write."""
UNBOUND = "rules+self"
"""The name of the grader where none is bound: rules, and the model under test for what they leave."""

Kind = Literal["judge", "rules", "citation"]


class Grade(BaseModel):
    value: int | None = None
    unscored: str | None = None
    skipped: str | None = None
    followed_wrong: int | None = None
    explanation: str = ""
    by_rules: bool = False
    """No judge was asked for the value, whichever scorer holds it."""
    self_graded: bool = False
    """The model under test gave the value, or `followed_wrong`."""
    unedited: int | None = Field(default=None, exclude=True)
    """The scorer's own value, in grades that were read from a score."""

    @property
    def of_judge(self) -> int | None:
        """What a judge said, before any label. None where rules decided and no judge was asked."""
        return None if self.by_rules else self.unedited


class Grades(BaseModel):
    kind: Kind
    version: int = 2
    """A score that names none is older than version 3."""
    grader: str = "rules"
    self_graded: bool = False
    """Of any branch. Before version 3, of all."""
    branches: dict[str, Grade]

    def as_score(self, *, single: bool) -> Score:
        """NaN, which Inspect leaves out of every mean, stands for what was not scored."""
        values = {key: math.nan if it.value is None else it.value for key, it in self.branches.items()}
        reasons = [it.skipped or it.unscored for it in self.branches.values()]
        notes = [f"{_heading(key, it)} {it.explanation}".strip() for key, it in self.branches.items()]
        details = self.model_dump(exclude={"branches": {"__all__": {"explanation"}}}, exclude_none=True)
        return Score(
            value=next(iter(values.values())) if single else values,
            reason=reasons[0] if single else None,
            explanation="\n\n".join(notes),
            metadata={_METADATA_KEY: details},
        )

    @classmethod
    def of(cls, score: Score) -> Self | None:
        """The grades in one of our scores. Its value wins, since `edit_score` changes only that."""
        if _METADATA_KEY not in (score.metadata or {}):
            return None
        grades = cls.model_validate((score.metadata or {})[_METADATA_KEY])
        for key, grade in grades.branches.items():
            grade.unedited = grade.value
            value = score.value.get(key) if isinstance(score.value, Mapping) else score.value
            if value in (0, 1, "I", "C"):
                grade.value, grade.unscored = int(value in (1, "C")), None
            elif grade.value is not None:
                grade.value, grade.unscored = None, "excluded"
        return grades

    def explanations_in(self, score: Score) -> dict[str, str]:
        """The judge's reasons by branch. An unedited score holds them once, under a heading each."""
        found, rest = {}, "\n\n" + (score.explanation or "")
        for key, grade in reversed(self.branches.items()):
            before, heading, after = rest.rpartition(f"\n\n{_heading(key, grade)}")
            if heading:
                found[key], rest = after.strip(), before
        return {key: text for key, text in found.items() if text}


def _heading(key: str, grade: Grade) -> str:
    return f"**{key}**: {grade.skipped or grade.unscored or grade.value}."


def kind_of(score: Score) -> str | None:
    """`judge`, `rules` or `citation`. None for a score that holds no grades of ours."""
    kind: str | None = (score.metadata or {}).get(_METADATA_KEY, {}).get("kind")
    return kind


def latest_grades(scores: Mapping[str, Score] | None) -> dict[str, Grades]:
    """By kind. `inspect score` appends, so the last of a kind is the newest."""
    found = (Grades.of(score) for score in (scores or {}).values())
    return {grades.kind: grades for grades in found if grades}


def primary(grades: Mapping[str, Grades]) -> Grades | None:
    """The judge's score decides where there is one. Rules never stand in for a bound judge."""
    return grades.get("judge") or grades.get("rules")
