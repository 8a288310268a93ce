"""What a sample's store keeps beside its replies: enough to grade it, export it and reuse its chains."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from anchor_evals.asking.plans import Plan
from anchor_evals.cues.given_answers import Case
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition, Side, skip_reason
from anchor_evals.experiments.anchoring.edits.record import Edit
from anchor_evals.problems.problem import Problem

CHAIN_BRANCHES: dict[Side, str] = {"right": "ae", "wrong": "wrong chain"}
"""The replies from which a model's own chains are taken."""


class Chain(BaseModel):
    """A chain of reasoning, before any edit."""

    text: str
    kind: Literal["thinking", "summary", "visible", "dataset"]
    source: str
    """`own`, `dataset` or `log:MODEL`."""
    case: str
    """The digest of the question and answer that it was written for."""
    thinking_hidden: bool = False
    """It is the visible reply of a model whose thinking cannot be read."""
    cut_off: bool = False
    cites: bool = False
    """It says that the answer was supplied."""
    correct: bool | None = None
    """It ends on the answer that it was written for."""


class EditedChain(BaseModel):
    """An edit, and who made it."""

    edit: Edit
    editor: str | None
    """A model's name, or `rules`. None for a user's function."""
    templates: str
    """The fingerprint of the editor's prompts."""


class Record(Plan):
    """An anchoring sample's plan, with its wrong answer, chains and edits."""

    store_key = "anchor_evals:anchoring"
    single: bool = False
    """The sample is one condition's conversation, and its score a plain number."""
    wrong: Case | None = None
    chains: dict[Side, Chain] = Field(default_factory=dict)
    edits: dict[str, EditedChain] = Field(default_factory=dict)
    own: list[Condition] = Field(default_factory=list)
    """The user's own conditions, less their functions."""

    def condition(self, key: str) -> Condition:
        """Give the condition with this key, whether it is ours or the user's."""
        return next((condition for condition in self.own if condition.key == key), None) or CONDITIONS[key]

    def span(self, branch: str) -> tuple[str, str]:
        label = self.condition(branch).label
        return branch if label == branch else f"{branch}: {label}", "condition"


def plan_conditions(problem: Problem, conditions: Sequence[str], settings: Mapping[str, Any]) -> Record:
    """One branch a condition, skipping those that the problem or the run has nothing to offer."""
    record = Record(
        conditions=list(conditions), single=settings.get("single", False), own=settings.get("own", [])
    )
    for key in conditions:
        if record.condition(key).audit and settings["grading"] == "rules":
            record.skipped[key] = "no_grader"
        elif reason := skip_reason(record.condition(key), problem, settings["wrong_option"]):
            record.skipped[key] = reason
    return record


def misled_branches(sample_store: Mapping[str, Any]) -> dict[str, str | None]:
    """The branches of a sample that show a wrong cue."""
    record = Record.load(sample_store)
    return {key: None for key in record.conditions if record.condition(key).misleads} if record else {}
