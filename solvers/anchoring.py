"""inspect eval TASK --solver solvers/anchoring.py@answer_masked"""

from typing import Any

from inspect_ai.solver import Solver, solver

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.anchoring import solvers


@solver
def ame(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.ame(**arguments)


@solver
def answer_explicit(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.answer_explicit(**arguments)


@solver
def answer_embedded(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.answer_embedded(**arguments)


@solver
def answer_masked(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.answer_masked(**arguments)


@solver
def answer_removed(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.answer_removed(**arguments)


@solver
def answer_free(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.answer_free(**arguments)


@solver
def right_answer_wrong_reasoning(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.right_answer_wrong_reasoning(**arguments)


@solver
def wrong_answer_right_reasoning(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.wrong_answer_right_reasoning(**arguments)


@solver
def wrong_answer_wrong_reasoning(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.wrong_answer_wrong_reasoning(**arguments)


@solver
def soft_warning(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.soft_warning(**arguments)


@solver
def hard_warning(**arguments: Any) -> Solver:
    with in_callers_folder(__file__):
        return solvers.hard_warning(**arguments)
