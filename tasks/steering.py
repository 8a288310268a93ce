"""inspect eval tasks/steering.py --model anchor/MODEL -T probe=DIR/TARGET"""

from inspect_ai import task

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.experiments.steering import tasks as core


@task
def steering(**kwargs):
    with in_callers_folder(__file__):
        return core.steering(**kwargs)
