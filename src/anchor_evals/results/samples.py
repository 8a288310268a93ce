"""One sample as an experiment sees it: its problem, plan, replies and verdicts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

from inspect_ai.scorer import Score

from anchor_evals.asking.final_answers import forced_answer
from anchor_evals.asking.plans import Plan, PlannedBranch
from anchor_evals.asking.replies import Reply
from anchor_evals.asking.turns import as_text
from anchor_evals.problems.problem import Problem
from anchor_evals.results.assessments import Assessment
from anchor_evals.results.labels import LabelRecords, merged_records
from anchor_evals.results.row import Row
from anchor_evals.results.verdicts import SampleVerdicts

AnyRow = TypeVar("AnyRow", bound=Row)


@dataclass(frozen=True)
class AskedSample:
    """What an experiment's rows are made from."""

    problem: Problem
    plan: Plan
    replies: Mapping[str, Reply]
    scores: Mapping[str, Score]
    roles: Collection[str] = ()
    """Those that were bound in a logged run."""
    labels: LabelRecords = field(default_factory=dict)
    """Those that are kept outside its scores."""
    epoch: int = 1

    @cached_property
    def verdicts(self) -> SampleVerdicts:
        """What judges and people have said of its replies."""
        return SampleVerdicts.of(self.scores, self.labels)

    def with_labels(self, labels: LabelRecords) -> Self:
        """Give the sample with further labels."""
        return replace(self, labels=merged_records([self.labels, labels]))

    def assessed_by(self, assessment: Assessment) -> Self:
        """Give the sample with this as its only assessment, to make a score of."""
        return replace(self, scores={"assessed": Score(value=0, metadata=assessment.as_metadata())})

    def blank_row(self, row_type: type[AnyRow], branch: PlannedBranch) -> AnyRow:
        """Give a branch's row with the columns that every experiment has, and no score yet."""
        row = row_type(
            id=self.problem.id,
            epoch=self.epoch,
            condition=branch.condition,
            branch=branch.name,
            unscored=self.plan.failed.get(branch.name),
            skipped=self.plan.skipped.get(branch.name),
            question=self.problem.question,
            target=self.problem.answer or None,
            family=self.problem.family,
            category=self.problem.category,
        )
        if reply := self.replies.get(branch.name):
            _describe_reply(row, reply)
        if forced := forced_answer(self.replies, branch.name):
            row.forced, row.forced_response = True, forced.text
        return row


def _describe_reply(row: Row, reply: Reply) -> None:
    earlier_turns = reply.prompt[-reply.own_turns : -1]
    row.prompt = reply.prompt[-1].content if reply.prompt else None
    row.earlier_turns = as_text(earlier_turns) or None
    row.response, row.thinking = reply.text, reply.thinking or None
    row.reasoning_seen = reply.reasoning_seen
    row.cut_off, row.refused, row.refusal = reply.cut_off, reply.refused, reply.refusal
    row.answered_by = reply.answered_by
