"""What a sample's store keeps beside its replies, so that a log can be scored and read on its own."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from inspect_ai.util import store
from pydantic import BaseModel

from anchor_evals.problems.problem import Problem


class PlannedBranch(BaseModel):
    """One row of a sample."""

    name: str
    """Unique in its sample, and the key of its recorded reply."""
    condition: str


class Plan(BaseModel):
    """A sample's branches, and why any has no reply. An experiment's subclass adds what its scores need."""

    store_key: ClassVar[str] = "anchor_evals:plan"
    conditions: list[str] = []
    skipped: dict[str, str] = {}
    """Branch -> why it was not asked."""
    failed: dict[str, str] = {}
    """Branch -> why it has no reply, though it was meant to."""

    def planned(self) -> Sequence[PlannedBranch]:
        """List the branches, in order."""
        return [PlannedBranch(name=condition, condition=condition) for condition in self.conditions]

    def span(self, branch: str) -> tuple[str, str]:
        """The name and type of a branch's span in the transcript."""
        return branch, "branch"

    def save(self) -> None:
        """Put the plan into the running sample's store."""
        store().set(*self.store_entry())

    def store_entry(self) -> tuple[str, Any]:
        """The key and value under which a sample's store keeps it."""
        return self.store_key, self.model_dump(mode="json", exclude_defaults=True)

    @classmethod
    def load(cls, sample_store: Mapping[str, Any]) -> Self | None:
        """Read the plan from a sample's store. Give None where it holds no such plan."""
        return cls.model_validate(sample_store[cls.store_key]) if cls.store_key in sample_store else None


def one_branch_each(problem: Problem, conditions: Sequence[str], settings: Mapping[str, Any]) -> Plan:
    """The plan of an experiment that asks every condition once."""
    return Plan(conditions=list(conditions))
