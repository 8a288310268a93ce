"""inspect eval tasks/activations.py --model anchor/MODEL -T store=DIR"""

from inspect_ai import task

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments import activations as core


@task
def activations(**kwargs):
    with in_callers_folder(__file__):
        return core.activations(**kwargs)
