"""The one way in which a scorer records its judge's verdicts."""

from typing import Any, Self

from pydantic import BaseModel

from anchor_evals.asking.verdicts import JudgeVerdict
from anchor_evals.results.labels import LabelRecords
from anchor_evals.results.row import RULES

ASSESSMENT_KEY = "anchor_evals:assessment"


class Verdict(BaseModel):
    """A judge's answer to one judgement's question about one reply."""

    answer: bool | None = None
    explanation: str = ""
    failure: str | None = None
    """Why there is no answer."""
    by_rules: bool = False
    """No model was asked for this one, whoever judged the rest."""

    @classmethod
    def of(cls, said: JudgeVerdict, yes: tuple[int, ...] = (1,)) -> Self:
        """Record what a judge said. `yes` are the grades on its scale that answer the question with yes."""
        answer = None if said.value is None else said.value in yes
        return cls(answer=answer, explanation=said.explanation, failure=said.failure)


class Assessment(BaseModel):
    """What one judge said of one sample, in one pass of one scorer. A score's metadata holds it."""

    id: str
    """The same in every sample of that pass."""
    grader: str = RULES
    self_graded: bool = False
    """The model that was asked is the one under test."""
    judges: dict[str, str] = {}
    """By judgement, the model that was asked in the grader's place, such as a monitor."""
    version: int | None = None
    """Of the scoring, where an experiment needs to know it."""
    verdicts: dict[str, dict[str, Verdict]] = {}
    """By judgement and then by branch. No label ever changes them."""
    shown: str | None = None
    """The judgement that the score's value shows. Whoever edits that value gives a label."""
    inherited: LabelRecords = {}
    """The sample's labels, and the verdicts of the scores that this one replaced.

    Metrics cannot read a sample's store, and `inspect score` saves nothing that a scorer puts there.
    """

    def judge_of(self, judgement: str) -> str:
        """Name whoever gave the verdicts of this judgement."""
        return self.judges.get(judgement, self.grader)

    def as_metadata(self) -> dict[str, Any]:
        """Give its entry in a score's metadata."""
        return {ASSESSMENT_KEY: self.model_dump(mode="json", exclude_defaults=True)}
