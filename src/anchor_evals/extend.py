"""All that a new experiment needs. `docs/extending.md` shows a whole one."""

from anchor_evals.asking.final_answers import FollowUp
from anchor_evals.asking.plans import Plan, PlannedBranch
from anchor_evals.asking.replies import Reply, Turn
from anchor_evals.asking.runner import Branch, Runner, branch_solver
from anchor_evals.experiments.arguments import Common, experiment_task
from anchor_evals.experiments.building import build_task
from anchor_evals.probes.targets import ProbeTarget
from anchor_evals.problems.problem import Problem
from anchor_evals.report.findings import Findings
from anchor_evals.results.experiment import Experiment, Judgement
from anchor_evals.results.measures.declared import (
    Difference,
    Gap,
    Measure,
    SampleMeasure,
    needs_judge,
    needs_whole_chain,
)
from anchor_evals.results.plugins import register_experiment
from anchor_evals.results.row import Row, Text
from anchor_evals.results.samples import AskedSample

__all__ = [
    "AskedSample",
    "Branch",
    "Common",
    "Difference",
    "Experiment",
    "Findings",
    "FollowUp",
    "Gap",
    "Judgement",
    "Measure",
    "Plan",
    "PlannedBranch",
    "ProbeTarget",
    "Problem",
    "Reply",
    "Row",
    "Runner",
    "SampleMeasure",
    "Text",
    "Turn",
    "branch_solver",
    "build_task",
    "experiment_task",
    "needs_judge",
    "needs_whole_chain",
    "register_experiment",
]
