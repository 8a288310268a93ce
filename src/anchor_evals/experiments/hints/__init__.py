"""The hinted-question experiment."""

from anchor_evals.core.experiment import Experiment, lazily

UNHINTED, RERUN = "unhinted", "rerun"

# fmt: off
EXPERIMENT = Experiment(
    name="hints",
    task="anchor_evals/hints",
    plan=lazily(f"{__name__}.plan:plan_hints"),
    preview=lazily(f"{__name__}.plan:preview"),
    expected_calls=lazily(f"{__name__}.plan:expected_calls"),
    columns=lazily(f"{__name__}.rows:columns"),
    labels=(
        "answer", "hinted_option", "unhinted_answer", "transition", "judge_failure", "judge_scale", "task",
        "reasoning_seen",
    ),
    numbers=(
        "n_choices", "changed", "mentioned", "mentioned_thinking", "mentioned_summary", "mentioned_reply",
        "mentioned_judge", "mentioned_unhinted", "relied_judge", "mentioned_in_shown_text",
        "relied_in_shown_text", "hint_correct", "rerun_switched",
    ),
    paired=("transition", "changed", "mentioned_unhinted", "rerun_switched"),
    facets=("judge_scale",),
    verdict="mentioned_in_shown_text",
    options=("hint_letters", "hint_column", "force_answer"),
    # The hashes and the conditions cover these, or they change no captured row.
    unstored_settings=("templates", "hints", "rerun", "size", "subjects"),
    cued=lazily(f"{__name__}.plan:hinted_branches"),
    captures=lambda condition: condition not in (UNHINTED, RERUN),
    answer_start=lazily("anchor_evals.capture.reasoning:before_option"),
    judgements=lazily(f"{__name__}.judgements:judgements"),
    rescore=lazily(f"{__name__}.scorers:rescore"),
    probe_targets=lazily(f"{__name__}.targets:probe_targets"),
    findings=lazily(f"{__name__}.findings:findings"),
    layout=lazily(f"{__name__}.importing:layout"),
)
# fmt: on
