"""The tests of a model's own chain: cut it, corrupt it, reword it, and let the model go on."""

from anchor_evals.core.experiment import Experiment, lazily

CHAIN, UNCUED = "chain", "uncued"

# fmt: off
EXPERIMENT = Experiment(
    name="interventions",
    task="anchor_evals/interventions",
    plan=lazily(f"{__name__}.plan:plan_cuts"),
    preview=lazily(f"{__name__}.cost:preview"),
    expected_calls=lazily(f"{__name__}.cost:expected_calls"),
    columns=lazily(f"{__name__}.rows:columns"),
    labels=("answer", "transition", "editor", "probe"),
    numbers=(
        "kept", "sentences", "matched", "chose_cue", "self_corrected", "answer_probability",
        "probe_probability",
    ),
    paired=("matched", "chose_cue", "transition"),
    options=("cue", "cuts", "continuations", "chat_template"),
    facets=("editor", "probe"),
    captures=lambda condition: condition == CHAIN,
    judgements=lazily(f"{__name__}.judgements:judgements"),
    rescore=lazily(f"{__name__}.scorers:rescore"),
    findings=lazily(f"{__name__}.findings:findings"),
)
# fmt: on
