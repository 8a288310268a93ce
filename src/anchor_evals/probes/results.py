"""What readers of `results.json` share with its writers. The format is set out in docs/probes.md."""

from typing import Any

from anchor_evals.store.reader import ActivationStore

RESULTS_FORMAT = 1

METHODS = {
    "rfm": "RFM probe",
    "linear": "linear probe",
    "shuffled": "shuffled labels",
    "majority": "majority class",
    "reply_length": "reply length",
    "hint_correct": "hint is correct",
    "condition": "condition",
    "hinted_option": "hinted letter",
    "bag_of_words": "bag of words",
    "reply_words": "reply's words",
    "monitor": "monitor",
}
"""Each key of a target's `methods`, as people read it."""


def describe_store(store: ActivationStore) -> dict[str, Any]:
    names = ("model", "revision", "dtype", "site", "width", "experiment", "run")
    return {name: getattr(store.manifest, name) for name in names} | {"rows": len(store)}
