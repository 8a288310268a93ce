"""Which of a run's rows are captured, and what a store records of the run."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from inspect_ai.log import EvalLog
from inspect_ai.scorer import Score

from anchor_evals.asking.replies import Reply, recorded_replies
from anchor_evals.asking.requests import generate_config
from anchor_evals.asking.turns import as_text
from anchor_evals.engine.template import PINNED_DATE, template_date, template_variables
from anchor_evals.problems.problem import Problem
from anchor_evals.results.experiment import Experiment, find_experiment
from anchor_evals.results.identity import settings_columns
from anchor_evals.results.rows import problem_rows, run_columns
from anchor_evals.results.run_info import RunInfo, model_name

# These would make equal rows look different between a run and its retry, or are in the manifest.
_UNSTORED_COLUMNS = ("created", "log_status", "model_settings")
_RUN_COLUMNS = ("task_version", "dataset_hash", "language", "prompts_hash", "seed", "sampling")


class CapturedReply(NamedTuple):
    """A reply to capture, with its row."""

    branch: str
    row: dict[str, Any]
    reply: Reply
    problem: Problem


@dataclass(frozen=True)
class CapturedRun:
    """A run of one of our tasks, under way or logged."""

    header: EvalLog
    info: RunInfo

    @property
    def experiment(self) -> Experiment:
        return find_experiment(self.info.experiment)

    @cached_property
    def conditions(self) -> list[str]:
        return list(filter(self.experiment.captures, self.info.conditions))

    @cached_property
    def columns(self) -> dict[str, Any]:
        columns = {"model": model_name(self.header), **run_columns(self.header, self.info)}
        return {name: value for name, value in columns.items() if name not in _UNSTORED_COLUMNS}

    def settings(self, text_model: str | None = None) -> dict[str, Any]:
        """What every store records. `text_model` wrote the replies, where the captured model did not."""
        config, model_args = generate_config(self.header), self.header.eval.model_args
        unstored, day = self.experiment.unstored_settings, template_date(model_args)
        settings = {
            **{name: self.columns[name] for name in _RUN_COLUMNS},
            "conditions": sorted(self.conditions),
            **{name: value for name, value in self.info.settings.items() if name not in unstored},
            "system_message": config.system_message,
            "stop_seqs": config.stop_seqs,
            "template_variables": template_variables(config, model_args) or None,
            "text_model": text_model,
            # The pinned date is left out, so that stores from before there was one can be extended.
            "template_date": None if day == PINNED_DATE else day.isoformat(),
        }
        return {name: value for name, value in settings.items() if value is not None}

    def manifest_run(self, text_model: str | None = None, steering: str | None = None) -> dict[str, Any]:
        """The settings, and two that are recorded even when empty: only an early store lacks them.

        `steering` is the digest of `-M steer`, whose path does not say what the probe there held.
        """
        # Through JSON, so that a run under way and its log give the same text for `-M date`.
        logged = EvalLog.model_validate_json(self.header.model_dump_json(include={"eval", "plan"}))
        return self.settings(text_model) | {
            "model_settings": settings_columns(logged)["model_settings"],
            "earlier_solvers": _earlier_solvers(logged),
            **({"steering": steering} if steering else {}),
        }

    def captures(self, branch: str) -> bool:
        return branch.partition(":")[0] in self.conditions

    def cases(
        self,
        problem: Problem,
        epoch: int,
        sample_store: Mapping[str, Any],
        scores: Mapping[str, Score] | None,
    ) -> list[CapturedReply]:
        replies, cases = recorded_replies(sample_store), []
        for row in problem_rows(self.info, problem, epoch, sample_store, scores):
            branch = row["branch"]
            if row["condition"] in self.conditions and branch in replies:
                reply = replies[branch]
                stored = {**row, "errored": False, **self.columns, "conversation": _conversation(reply)}
                cases.append(CapturedReply(branch, stored, reply, problem))
        return cases


def _earlier_solvers(header: EvalLog) -> list[str]:
    """The solvers before the one that asks, such as `system_message`. Their arguments may hold a key."""
    solvers = []
    for step in header.plan.steps[:-1]:
        if (name := step.solver.rpartition("/")[2]) != "open_store":
            arguments = json.dumps(step.params, sort_keys=True).encode()
            solvers.append(f"{name} #{hashlib.sha256(arguments).hexdigest()[:8]}")
    return solvers


def _conversation(reply: Reply) -> str | None:
    """What the text baselines read, where the row's `prompt` is only the last of several turns."""
    if len(reply.prompt) == 1:
        return None
    return as_text(reply.prompt)


def expected_rows(info: RunInfo, problem: Problem) -> int:
    """How many rows a problem adds to a store, if every reply arrives."""
    plan, captures = info.plan(problem), find_experiment(info.experiment).captures
    return sum(captures(branch.condition) and branch.name not in plan.skipped for branch in plan.planned())
