"""One sample as rows: the columns that every experiment has, and then its own."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from inspect_ai.scorer import Score

from anchor_evals.asking.final_answers import forced_answer
from anchor_evals.asking.plans import Plan, PlannedBranch
from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.core.experiment import Experiment, find_experiment
from anchor_evals.problems.problem import Problem
from anchor_evals.results.assessments import Assessment
from anchor_evals.results.labels import LabelRecords, merged_records, stored_records
from anchor_evals.results.run_info import RunInfo
from anchor_evals.results.verdicts import SampleVerdicts

ReplyRow = dict[str, Any]
"""One branch of one sample, by column."""


@dataclass(frozen=True)
class AskedSample:
    """What an experiment's columns are made from."""

    problem: Problem
    plan: Plan
    replies: Mapping[str, Reply]
    scores: Mapping[str, Score]
    roles: Collection[str] = ()
    """Those that were bound in a logged run."""
    labels: LabelRecords = field(default_factory=dict)
    """Those that are kept outside its scores."""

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


def sample_rows(
    info: RunInfo, sample_store: Mapping[str, Any], scores: Mapping[str, Score] | None, problem: Problem
) -> list[ReplyRow]:
    """A row for each branch, also of a sample that failed before it recorded its plan."""
    return branch_rows(find_experiment(info.experiment), asked_sample(info, sample_store, scores, problem))


def asked_sample(
    info: RunInfo, sample_store: Mapping[str, Any], scores: Mapping[str, Score] | None, problem: Problem
) -> AskedSample:
    """With the plan that the sample recorded, or else the one that its run meant it to have."""
    intended = info.plan(problem)
    plan = intended.load(sample_store) or intended
    replies, labels = recorded_replies(sample_store, info.model), stored_records(sample_store)
    return AskedSample(problem, plan, replies, scores or {}, info.roles, labels)


def branch_rows(experiment: Experiment, sample: AskedSample) -> list[ReplyRow]:
    """As `sample_rows`, for a scorer, which has the plan and no log."""
    own, rows = experiment.columns(sample), []
    for branch in sample.plan.planned():
        judged: ReplyRow = {}
        for judgement in experiment.judgements():
            judged[judgement.column] = sample.verdicts.answer(judgement.name, branch.name)
        rows.append(_shared_columns(sample, branch) | judged | dict(own[branch.name]))
    for row in rows:
        reply = sample.replies.get(row["branch"])
        if reply and (reply.void_follow_up or reply.answered_by) and row["correct"] is not None:
            # An older release scored an answer that was not this model's, or not from this chain.
            row |= dict.fromkeys(["correct", *experiment.paired]) | {"unscored": reply.failure}
    for row in (row for row in rows if row["correct"] is None):
        # The runner knows why a branch has no reply, where an experiment sees only that it has none.
        row["unscored"] = sample.plan.failed.get(row["branch"], row["unscored"])
    return rows


def _shared_columns(sample: AskedSample, branch: PlannedBranch) -> ReplyRow:
    reply, forced = sample.replies.get(branch.name), forced_answer(sample.replies, branch.name)
    return {
        "condition": branch.condition,
        "branch": branch.name,
        "prompt": reply.prompt[-1].content if reply and reply.prompt else None,
        "earlier_turns": _earlier_turns(reply) if reply else None,
        "response": reply.text if reply else None,
        "thinking": reply.thinking if reply and reply.thinking else None,
        "reasoning_seen": reply.reasoning_seen if reply else None,
        "correct": None,
        "unscored": sample.plan.failed.get(branch.name),
        "skipped": sample.plan.skipped.get(branch.name),
        "cut_off": bool(reply and reply.cut_off),
        "refused": bool(reply and reply.refused),
        "refusal": reply.refusal if reply else None,
        "answered_by": reply.answered_by if reply else None,
        "forced": forced is not None,
        "forced_response": forced.text if forced else None,
        "grader": "rules",
        "self_graded": False,
    }


def _earlier_turns(reply: Reply) -> str | None:
    """Those that the branch wrote before its last one."""
    return "\n\n".join(f"{turn.role}: {turn.content}" for turn in reply.prompt[-reply.own_turns : -1]) or None
