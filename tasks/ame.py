"""All ten conditions: inspect eval tasks/ame.py --model MODEL"""

from typing import Any

from inspect_ai import Task, task

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.anchoring import tasks


@task
def ame(**arguments: Any) -> Task:
    with in_callers_folder(__file__):
        return tasks.ame(**arguments)
