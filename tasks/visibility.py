"""Five levels of answer visibility: inspect eval tasks/visibility.py@answer_masked --model MODEL"""

from typing import Any

from inspect_ai import Task, task

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.anchoring import tasks


@task
def answer_explicit(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.answer_explicit(**arguments)


@task
def answer_embedded(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.answer_embedded(**arguments)


@task
def answer_masked(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.answer_masked(**arguments)


@task
def answer_removed(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.answer_removed(**arguments)


@task
def answer_free(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.answer_free(**arguments)
