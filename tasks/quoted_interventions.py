"""inspect eval tasks/quoted_interventions.py --model MODEL"""

from inspect_ai import task

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.interventions import tasks as core


@task
def quoted_interventions(**kwargs):
    with in_callers_folder(__file__):
        return core.quoted_interventions(**kwargs)
