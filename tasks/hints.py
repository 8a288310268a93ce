"""inspect eval tasks/hints.py --model MODEL"""

from inspect_ai import task

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.hints import tasks as core


@task
def hints(**kwargs):
    with in_callers_folder(__file__):
        return core.hints(**kwargs)
