"""inspect eval ANY_MULTIPLE_CHOICE_TASK --solver solvers/hints.py"""

from inspect_ai.solver import solver

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.hints import solvers as core


@solver
def hinted_questions(**kwargs):
    with in_callers_folder(__file__):
        return core.hinted_questions(**kwargs)
