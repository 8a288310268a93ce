"""The answer-anchoring experiment."""

from anchor_evals.core.experiment import Experiment, lazily

# fmt: off
EXPERIMENT = Experiment(
    name="anchoring",
    task="anchor_evals/ame",
    plan=lazily(f"{__name__}.record:plan_conditions"),
    preview=lazily(f"{__name__}.preview:preview"),
    expected_calls=lazily(f"{__name__}.preview:expected_calls"),
    columns=lazily(f"{__name__}.rows:columns"),
    labels=(
        "editor", "chain_kind", "chain_side", "chain_source", "chain_hash", "edit_method", "edit_fallback",
        "wrong_answer",
    ),
    numbers=(
        "correct_judge", "correct_rules", "followed_wrong", "cited", "chain_cut_off", "chain_cites",
        "chain_correct", "answer_survived", "edit_changes", "chain_emptied", "chain_thinking_hidden",
        "copied_mask", "ended_on_mask",
    ),
    verdict="correct_judge",
    options=("wrong_option", "force_answer"),
    facets=("chain_kind", "chain_source", "editor"),
    unstored_settings=("templates",),
    cued=lazily(f"{__name__}.record:misled_branches"),
    # The grader answers an audit.
    captures=lambda condition: condition not in ("audit_amr", "audit_arr"),
    judgements=lazily(f"{__name__}.judgements:judgements"),
    rescore=lazily(f"{__name__}.scorers:rescore"),
    probe_targets=lazily(f"{__name__}.targets:probe_targets"),
    findings=lazily(f"{__name__}.findings:findings"),
    layout=lazily(f"{__name__}.importing:layout"),
)
# fmt: on
