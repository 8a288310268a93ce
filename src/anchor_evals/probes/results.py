"""Writing, reading and upgrading `results.json`. The format is set out in docs/formats.md."""

import json
from pathlib import Path
from typing import Any

from anchor_evals.core.files import write_atomically
from anchor_evals.core.formats import check_format
from anchor_evals.store.reader import ActivationStore

RESULTS_FORMAT = 2
VERDICTS = ("chance", "above_chance", "above_baselines")
"""What a probe was shown to beat, from the least to the most."""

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


def unbeaten(methods: dict[str, Any]) -> dict[str, list[float] | None]:
    """Return the methods over which the RFM has no clear lead in AUC, each with that lead's interval."""
    found = {}
    for method, figures in methods.items():
        lead = figures.get("gap", {}).get("auc_interval")
        if method != "rfm" and (lead is None or lead[0] <= 0):
            found[method] = lead
    return found


def verdict(methods: dict[str, Any]) -> str:
    """Say what the intervals show of the RFM: `chance`, `above_chance` or `above_baselines`."""
    interval = methods["rfm"].get("auc_interval")
    if interval is None or interval[0] <= 0.5:
        return "chance"
    # The linear probe reads activations too, so it is no rival here.
    if len(methods) > 1 and set(unbeaten(methods)) <= {"linear"}:
        return "above_baselines"
    return "above_chance"


def write_json(file: Path, content: dict[str, Any]) -> None:
    write_atomically(file, json.dumps(content, indent=1, allow_nan=False).encode() + b"\n")


def read_results_file(path: Path) -> dict[str, Any]:
    """Read a `results.json` or `applied.json` of any release, in today's format."""
    results: dict[str, Any] = json.loads(path.read_bytes())
    check_format(path, "results", results["format"], RESULTS_FORMAT)
    if results["format"] == 1:
        _upgrade_format_1(results)
    return results


def _upgrade_format_1(results: dict[str, Any]) -> None:
    """Format 1 tested one position on one split, and stored no verdict."""
    results["format"] = 2
    if "targets" not in results:
        results["verdict"] = verdict(results["methods"])
        return
    for target in results["targets"].values():
        if not target["skipped"]:
            target["verdict"] = verdict(target["methods"])
            target |= {"best_position": None, "folds": 1, "fold_layers": [target["layer"]]}
