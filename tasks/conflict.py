"""Answer against reasoning: inspect eval tasks/conflict.py --model MODEL"""

from typing import Any

from inspect_ai import Task, task

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.anchoring import tasks


@task
def right_answer_wrong_reasoning(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.right_answer_wrong_reasoning(**arguments)


@task
def wrong_answer_right_reasoning(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.wrong_answer_right_reasoning(**arguments)


@task
def wrong_answer_wrong_reasoning(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.wrong_answer_wrong_reasoning(**arguments)
