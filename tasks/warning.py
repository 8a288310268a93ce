"""Warnings against the given answer: inspect eval tasks/warning.py --model MODEL"""

from typing import Any

from inspect_ai import Task, task

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.anchoring import tasks


@task
def soft_warning(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.soft_warning(**arguments)


@task
def hard_warning(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.hard_warning(**arguments)
