"""What every log of ours records about its run, since a task file's log lacks default arguments."""

from collections.abc import Mapping
from typing import Any, Self

from inspect_ai import Task
from inspect_ai.log import EvalLog
from inspect_ai.scorer import Score
from pydantic import BaseModel, Field

from anchor_evals.asking.plans import Plan
from anchor_evals.asking.replies import recorded_replies
from anchor_evals.core.formats import RELEASE, check_format
from anchor_evals.problems.problem import Problem
from anchor_evals.results.experiment import find_experiment
from anchor_evals.results.labels import stored_records
from anchor_evals.results.samples import AskedSample
from anchor_evals.results.upgrades.headers import upgraded_run

LOG_FORMAT = 2
IMPORTED = "imported/"
"""Before the model's name, in a log of replies that were made elsewhere."""
_KEY = "anchor_evals"


class RunInfo(BaseModel):
    """The `anchor_evals` entry of a log's metadata."""

    format: int = LOG_FORMAT
    package_version: str = RELEASE
    experiment: str
    conditions: list[str]
    """The branches of each sample, in order: one exported row each."""
    dataset: str
    dataset_version: str | None = None
    dataset_hash: str
    language: str
    prompts_hash: str
    """Of the experiment's templates. It does not depend on which conditions ran."""
    seed: int
    settings: dict[str, Any] = {}
    """The task's other arguments, defaults included."""
    replies: list[str] = []
    """The logs whose replies it may reuse."""
    tops_up: list[str] = []
    """Their task ids, and those of the runs that they in turn topped up."""
    same_model: bool = False
    """The user said that those logs' servers served this very model."""
    model: str = Field(default="", exclude=True)
    """The model under test. A log has it in its header, and a task does not know it yet."""
    roles: list[str] = Field(default=[], exclude=True)
    """Those that were bound, also from the header."""
    has_receipts: bool = Field(default=True, exclude=True)
    """Its samples record each call, so that it can be priced and its replies reused."""

    def as_metadata(self) -> dict[str, Any]:
        """Give it in the form that `Task(metadata=)` takes."""
        return {_KEY: self.model_dump()}

    @classmethod
    def of_task(cls, task: Task) -> Self:
        """Read it from a task that `build_task` made."""
        return cls.model_validate((task.metadata or {})[_KEY])

    def plan(self, problem: Problem) -> Plan:
        """The branches that this run means to ask of a problem."""
        settings = self.settings | {"seed": self.seed, "language": self.language}
        return find_experiment(self.experiment).plan(problem, self.conditions, settings)

    def sample(
        self,
        problem: Problem,
        epoch: int,
        sample_store: Mapping[str, Any],
        scores: Mapping[str, Score] | None,
    ) -> AskedSample:
        """Read one of its samples, with the plan that it recorded or else the one that it was to have."""
        intended = self.plan(problem)
        plan = intended.load(sample_store) or intended
        replies, labels = recorded_replies(sample_store, self.model), stored_records(sample_store)
        return AskedSample(problem, plan, replies, scores or {}, self.roles, labels, epoch)


def model_name(log: EvalLog) -> str:
    """Name the model as rows do. Imported replies keep the name that their table had."""
    return log.eval.model.removeprefix(IMPORTED)


def run_info(log: EvalLog) -> RunInfo | None:
    """Read a log's record of its run. A log that none of our tasks wrote has none."""
    recorded = (log.eval.metadata or {}).get(_KEY)
    if recorded is None:
        return None
    check_format(log.location, "log", recorded["format"], LOG_FORMAT)
    from_header = {"model": log.eval.model, "roles": list(log.eval.model_roles or {})}
    return RunInfo.model_validate(upgraded_run(recorded) | from_header)
