"""A saved probe as an Inspect scorer.

inspect score LOG --scorer anchor_evals/probe -S probe=DIR --action append
"""

from pathlib import Path

from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState

from anchor_evals.core.errors import InputError, require_extra


@scorer(metrics=[mean()])
def probe(*, probe: str | Path | None = None) -> Scorer:
    """The probe's probability for each sample: the mean over its branches, which the explanation lists.

    Args:
        probe: A saved probe's folder, such as DIR/switch after `anchor-evals probe train --out DIR`.
    """
    if probe is None:
        raise InputError("Name a saved probe: -S probe=DIR/TARGET, made by `anchor-evals probe train`.")
    require_extra("local", "The probe scorer")
    from anchor_evals.probes.samples import score_sample
    from anchor_evals.probes.saved import Probe

    saved = Probe.load(str(probe))

    async def score(state: TaskState, target: Target) -> Score:
        return await score_sample(saved, state)

    return score
