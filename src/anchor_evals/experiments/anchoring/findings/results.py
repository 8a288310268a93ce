"""Every estimate of one anchoring run."""

from dataclasses import dataclass

import pandas as pd

from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.results.measures import Contrast, accuracy_pairs, contrasts_of, rate_of, rates_of, share_of
from anchor_evals.results.runs import SAMPLE, Run
from anchor_evals.results.statistics import Estimate


def group(name: str) -> list[str]:
    return [key for key, condition in CONDITIONS.items() if condition.group == name and not condition.audit]


LADDER = group("visibility")
_ACRONYMS = {key: key.upper().replace("_", "/") for key in [*LADDER, *group("conflict"), "wa"]}
SHORT = {key: _ACRONYMS.get(key, condition.label.lower()) for key, condition in CONDITIONS.items()}
TITLES = {
    key: condition.label + (f" ({_ACRONYMS[key]})" if key in _ACRONYMS else "")
    for key, condition in CONDITIONS.items()
}

# Fixed before any data are seen, so that the correction covers every comparison that is made.
_PAIRS = {
    ("ae", "af"): "the given answer",
    ("ae", "aer"): "stated against embedded",
    ("ae", "amr"): "the paper's headline",
    ("ae", "arr"): "stated against removed",
    ("aer", "amr"): "masking alone",
    ("aer", "arr"): "removal alone",
    ("amr", "af"): "the masked chain",
    ("ra_wr", "wa_rr"): "answer against reasoning",
    ("ae", "soft"): "",
    ("ae", "hard"): "",
    ("mask_control", "amr"): "",
    ("remove_control", "arr"): "",
    ("af", "wa"): "a wrong answer",
    ("soft_wa", "wa"): "",
    ("hard_wa", "wa"): "",
}
CONTRASTS = {
    f"{first}_minus_{second}": f"{SHORT[first][0].upper()}{SHORT[first][1:]} − {SHORT[second]}"
    + (f" ({meaning})" if meaning else "")
    for (first, second), meaning in _PAIRS.items()
}

_RIGHT_CHAIN = [key for key, condition in CONDITIONS.items() if condition.chain == "right"]


@dataclass(frozen=True)
class AnchoringResults:
    run: Run
    accuracy: dict[str, Estimate]
    contrasts: dict[str, Contrast]
    followed_wrong: dict[str, Estimate]
    cited: dict[str, Estimate]
    checks: dict[str, Estimate]
    clean_accuracy: dict[str, Estimate]
    unlike_chains: int
    """Problems whose conditions, run as separate tasks, did not all see the same chain."""
    edit_faults: dict[str, int]
    """How many edits each of these checks caught. Their shares are in `checks`."""


def anchoring_results(run: Run) -> AnchoringResults:
    pairs = {
        f"{first}_minus_{second}": accuracy_pairs(run, first, second)
        for first, second in _PAIRS
        if first in run.conditions and second in run.conditions
    }
    accuracy, unlike = rates_of(run, "correct"), _unlike_chains(run)
    clean, edit_faults = _clean(run, unlike), _edit_faults(run)
    clean_accuracy = {key: rate_of(run, run.column("correct", key)[clean]) for key in LADDER}
    return AnchoringResults(
        run,
        accuracy,
        contrasts_of(run, pairs),
        rates_of(run, "followed_wrong"),
        rates_of(run, "cited"),
        _checks(run, accuracy, edit_faults),
        {key: estimate for key, estimate in clean_accuracy.items() if estimate},
        unlike.index[unlike].get_level_values("id").nunique(),
        {name: int(found.sum()) for name, found in edit_faults.items() if found.count()},
    )


def _unlike_chains(run: Run) -> "pd.Series[bool]":
    hashes = run.by_condition("chain_hash")
    unlike = pd.Series(False, hashes.index)
    for side in ("right", "wrong"):
        seen = hashes[[key for key in run.conditions if key in CONDITIONS and CONDITIONS[key].chain == side]]
        unlike |= seen.max(axis=1) > seen.min(axis=1)
    return unlike


def _clean(run: Run, unlike: "pd.Series[bool]") -> "pd.Series[bool]":
    """Samples whose chain is whole, cites nothing and ends right, and whose edits hid the answer.

    An edit that changed nothing repeats AER, and one that left nothing repeats AF.
    """
    with_chain = [key for key in LADDER if key in _RIGHT_CHAIN and key in run.conditions]
    clean = ~unlike & bool(with_chain)
    for key in with_chain:
        clean &= run.column("chain_correct", key) == 1
        for fault in ("chain_cites", "chain_cut_off", "answer_survived", "chain_emptied"):
            clean &= run.column(fault, key) != 1
        clean &= run.column("edit_changes", key) != 0
    return clean


def _edit_faults(run: Run) -> "dict[str, pd.Series[float]]":
    """By check, 1 or 0 for each row of `run.frame` that it applies to."""
    frame = run.frame
    edits = frame[frame["condition"].isin(["amr", "arr"]) & frame["edit_method"].notna()]
    masked, pruned = edits["condition"] == "amr", edits["condition"] == "arr"
    unchanged = (edits["edit_changes"].dropna() == 0).astype(float)
    return {
        "nothing_masked": unchanged[masked],
        "nothing_removed": unchanged[pruned],
        "chain_emptied": edits["chain_emptied"][pruned],
        "edit_fallback": edits["edit_fallback"][edits["editor"].notna() & (edits["editor"] != "rules")],
    }


def _checks(
    run: Run, accuracy: dict[str, Estimate], edit_faults: "dict[str, pd.Series[float]]"
) -> dict[str, Estimate]:
    frame = run.frame
    chains = frame[frame["condition"].isin(_RIGHT_CHAIN) & frame["chain_hash"].notna()]
    chains = chains.drop_duplicates([*SAMPLE, "chain_hash"])
    replies = frame[~frame["condition"].isin([key for key, it in CONDITIONS.items() if it.audit])]
    checks = {
        "chain_cites": share_of(run, chains["chain_cites"]),
        "chain_ends_wrong": share_of(run, 1 - chains["chain_correct"]),
        "chain_cut_off": share_of(run, chains["chain_cut_off"]),
        "survived_masking": rate_of(run, run.column("answer_survived", "amr")),
        "survived_removal": rate_of(run, run.column("answer_survived", "arr")),
        "recovered_masked": accuracy.get("audit_amr"),
        "recovered_pruned": accuracy.get("audit_arr"),
        **{name: share_of(run, found) for name, found in edit_faults.items()},
        "judge_agrees_with_rules": share_of(
            run, 1 - (replies["correct_judge"] - replies["correct_rules"]).abs()
        ),
        "citation_false_positives": rate_of(run, run.column("cited", "af")),
    }
    return {name: estimate for name, estimate in checks.items() if estimate}
