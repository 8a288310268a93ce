"""inspect score LOG --scorer scorers/probe.py -S probe=DIR --action append"""

from inspect_ai.scorer import mean, scorer

from anchor_evals.core.paths import in_callers_folder
from anchor_evals.probes import scorer as core


@scorer(metrics=[mean()])
def probe(**kwargs):
    with in_callers_folder(__file__):
        return core.probe(**kwargs)
