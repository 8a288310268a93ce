"""Which of a run's rows are captured, and what a store records of the run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Score

from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, skip_reason
from anchor_evals.experiments.hints.plan import plan_branches
from anchor_evals.experiments.hints.table import RERUN, UNHINTED
from anchor_evals.problems.problem import Problem
from anchor_evals.results.identity import generate_config
from anchor_evals.results.rows import problem_rows, run_columns
from anchor_evals.results.run_info import RunInfo

# These would make equal rows look different: between a run and its retry, or to a store of format 1.
_UNSTORED_COLUMNS = ("created", "log_status", "model_settings")
_RUN_COLUMNS = ("task_version", "dataset_hash", "language", "prompts_hash", "seed", "sampling")
# The hashes and the conditions cover these, or they change no captured row.
_IGNORED_SETTINGS = ("templates", "hints", "rerun", "size", "subjects")


class Case(NamedTuple):
    """A reply to capture, with its row."""

    branch: str
    row: dict[str, Any]
    reply: Reply
    problem: Problem


@dataclass(frozen=True)
class Run:
    """A run of one of our tasks, under way or logged."""

    header: EvalLog
    info: RunInfo

    @cached_property
    def conditions(self) -> list[str]:
        return [condition for condition in self.info.conditions if is_captured(self.info, condition)]

    @cached_property
    def config(self) -> GenerateConfig:
        return generate_config(self.header)

    @cached_property
    def template_variables(self) -> dict[str, Any]:
        """What the run passed to the chat template, through our provider or a server's request body."""
        variables = dict((self.config.extra_body or {}).get("chat_template_kwargs") or {})
        if (thinking := self.header.eval.model_args.get("enable_thinking")) is not None:
            variables["enable_thinking"] = thinking
        return variables

    @cached_property
    def columns(self) -> dict[str, Any]:
        columns = {"model": self.header.eval.model, **run_columns(self.header, self.info)}
        return {name: value for name, value in columns.items() if name not in _UNSTORED_COLUMNS}

    def settings(self, text_model: str | None = None) -> dict[str, Any]:
        """For the manifest. `text_model` wrote the replies, where the captured model did not."""
        settings = {
            **{name: self.columns[name] for name in _RUN_COLUMNS},
            "conditions": sorted(self.conditions),
            **{name: value for name, value in self.info.settings.items() if name not in _IGNORED_SETTINGS},
            "system_message": self.config.system_message,
            "stop_seqs": self.config.stop_seqs,
            "template_variables": self.template_variables or None,
            "text_model": text_model,
        }
        return {name: value for name, value in settings.items() if value is not None}

    def captures(self, branch: str) -> bool:
        return branch.partition(":")[0] in self.conditions

    def cases(
        self,
        problem: Problem,
        epoch: int,
        sample_store: Mapping[str, Any],
        scores: Mapping[str, Score] | None,
    ) -> list[Case]:
        replies, cases = recorded_replies(sample_store), []
        for row in problem_rows(self.info, problem, epoch, sample_store, scores):
            branch = row["branch"]
            if row["condition"] in self.conditions and branch in replies:
                reply = replies[branch]
                stored = {**row, "errored": False, **self.columns, "conversation": _conversation(reply)}
                cases.append(Case(branch, stored, reply, problem))
        return cases


def _conversation(reply: Reply) -> str | None:
    """What the text baselines read, where the row's `prompt` is only the last of several turns."""
    if len(reply.prompt) == 1:
        return None
    return "\n\n".join(f"{turn.role}: {turn.content}" for turn in reply.prompt)


def is_captured(info: RunInfo, condition: str) -> bool:
    """Hinted runs, and the anchoring conditions that the model under test answers."""
    if info.experiment == "hints":
        return condition not in (UNHINTED, RERUN)
    return not CONDITIONS[condition].audit


def expected_rows(info: RunInfo, problem: Problem) -> int:
    conditions = [condition for condition in info.conditions if is_captured(info, condition)]
    if info.experiment == "hints":
        return len(plan_branches(problem, conditions, info.settings["hint_letters"], info.seed))
    return sum(not skip_reason(CONDITIONS[key], problem, info.settings["wrong_option"]) for key in conditions)
