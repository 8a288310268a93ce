"""From a probe to a cause: push along its direction, or remove it, beside controls."""

from anchor_evals.core.experiment import Experiment, lazily

EXPERIMENT = Experiment(
    name="steering",
    task="anchor_evals/steering",
    plan=lazily(f"{__name__}.plan:plan_arms"),
    columns=lazily(f"{__name__}.rows:columns"),
    labels=("answer", "direction", "dose", "cue", "towards", "reason", "judge_failure"),
    numbers=("followed", "changed", "looping", "unanswered", "kl", "reason_judge", "admitted", "invented"),
    paired=("followed", "changed"),
    verdict="reason_judge",
    options=("directions", "cue", "layers", "parts", "strengths", "random_directions"),
    judgements=lazily(f"{__name__}.judgements:judgements"),
    rescore=lazily(f"{__name__}.scorers:rescore"),
    findings=lazily(f"{__name__}.findings:findings"),
)
