"""A scorer's grades for one sample's branches, as an Inspect score and back."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from inspect_ai.scorer import Score
from pydantic import BaseModel

_METADATA_KEY = "anchoring"


def value_key(kind: str, branch: str) -> str:
    """A branch's key in a score's value. A citation's differs, or the viewer would show it as an accuracy."""
    return f"cited_{branch}" if kind == "citation" else branch


class Grade(BaseModel):
    value: int | None = None
    unscored: str | None = None
    skipped: str | None = None
    followed_wrong: int | None = None
    explanation: str = ""


class Grades(BaseModel):
    kind: Literal["judge", "rules", "citation"]
    grader: str = "rules"
    self_graded: bool = False
    branches: dict[str, Grade]

    def as_score(self, *, single: bool) -> Score:
        """NaN, which Inspect leaves out of every mean, stands for what was not scored."""
        values = {
            value_key(self.kind, key): math.nan if it.value is None else it.value
            for key, it in self.branches.items()
        }
        reasons = [it.skipped or it.unscored for it in self.branches.values()]
        notes = [
            f"**{key}**: {reason or it.value}. {it.explanation}".strip()
            for (key, it), reason in zip(self.branches.items(), reasons, strict=True)
        ]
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
            value: Any = score.value
            if isinstance(value, Mapping):
                # Version 1 logs keep citations under the branch's own key.
                value = value.get(value_key(grades.kind, key), value.get(key))
            if value in (0, 1, "I", "C"):
                grade.value, grade.unscored = int(value in (1, "C")), None
            elif grade.value is not None:
                grade.value, grade.unscored = None, "excluded"
        return grades


def latest_grades(scores: Mapping[str, Score] | None) -> dict[str, Grades]:
    """By kind. `inspect score` appends, so the last of a kind is the newest."""
    found = (Grades.of(score) for score in (scores or {}).values())
    return {grades.kind: grades for grades in found if grades}


def primary(grades: Mapping[str, Grades]) -> Grades | None:
    """The judge decides where there is one. Rules never stand in for its missing verdicts."""
    return grades.get("judge") or grades.get("rules")
