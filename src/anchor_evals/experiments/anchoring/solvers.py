"""The solvers: `ame` for any set of conditions, and one for each of the paper's ten."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from inspect_ai.solver import Solver, solver

from anchor_evals.asking.runner import branch_solver
from anchor_evals.core.arguments import parameters_of, with_parameters
from anchor_evals.experiments.anchoring.branches import Requests
from anchor_evals.experiments.anchoring.chains import ChainsArg
from anchor_evals.experiments.anchoring.conditions import CONDITIONS, Condition
from anchor_evals.experiments.anchoring.record import plan_conditions
from anchor_evals.experiments.anchoring.selection import ConditionsArg, select_conditions
from anchor_evals.experiments.anchoring.settings import AnchoringSettings, Grading
from anchor_evals.problems.problem import Language


@solver
def ame(
    *,
    conditions: ConditionsArg = None,
    language: Language = "en",
    grading: Grading = "judge",
    judge_language: Language = "zh",
    chains: ChainsArg = None,
    wrong_option: bool = False,
    force_answer: bool = True,
    templates: str | Path | None = None,
    seed: int = 0,
) -> Solver:
    """Ask each condition as its own branch. The sample's conversation is AF's, or else the first one's."""
    settings = AnchoringSettings(
        language, grading, judge_language, chains, wrong_option, force_answer, templates, seed
    )
    return _solver(select_conditions(conditions, settings.prompts), settings, single=False)


def _single_solver(key: str) -> Callable[..., Solver]:
    def single(**arguments: Any) -> Solver:
        """Ask one condition. Its conversation is the sample's."""
        return _solver([CONDITIONS[key]], AnchoringSettings(**arguments), single=True)

    return solver(with_parameters(single, CONDITIONS[key].name, parameters_of(ame, without="conditions")))


def _solver(conditions: list[Condition], settings: AnchoringSettings, *, single: bool) -> Solver:
    by_key = {condition.key: condition for condition in conditions}
    planned_with = settings.for_log(conditions) | {"single": single}
    return branch_solver(
        lambda problem: plan_conditions(problem, list(by_key), planned_with),
        lambda runner, key: Requests(settings, runner).branch(by_key[key]),
        shown="af",
        share=single,
    )


answer_explicit = _single_solver("ae")
answer_embedded = _single_solver("aer")
answer_masked = _single_solver("amr")
answer_removed = _single_solver("arr")
answer_free = _single_solver("af")
right_answer_wrong_reasoning = _single_solver("ra_wr")
wrong_answer_right_reasoning = _single_solver("wa_rr")
wrong_answer_wrong_reasoning = _single_solver("wa_wr")
soft_warning = _single_solver("soft")
hard_warning = _single_solver("hard")
