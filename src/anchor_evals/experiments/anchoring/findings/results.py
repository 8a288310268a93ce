"""Every estimate of one anchoring run."""

from dataclasses import dataclass

import pandas as pd

from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.experiments.anchoring.contrasts import LADDER
from anchor_evals.experiments.anchoring.findings.masks import (
    MaskCopies,
    contrasts_without_copies,
    mask_copies,
)
from anchor_evals.experiments.anchoring.row import CITED, FOLLOWED_WRONG_CUE
from anchor_evals.report.results import Results
from anchor_evals.results.measures.contrasts import Contrast
from anchor_evals.results.runs import SAMPLE, Run
from anchor_evals.results.shares import rate_of, share_of
from anchor_evals.results.statistics import Estimate

_RIGHT_CHAIN = [key for key, condition in CONDITIONS.items() if condition.chain == "right"]


@dataclass(frozen=True)
class AnchoringResults(Results):
    """Accuracy and contrasts, with the checks on them."""

    followed_wrong: dict[str, Estimate]
    cited: dict[str, Estimate]
    checks: dict[str, Estimate]
    clean_accuracy: dict[str, Estimate]
    unlike_chains: int
    """Problems whose conditions, run as separate tasks, did not all see the same chain."""
    edit_faults: dict[str, int]
    """How many edits each of these checks caught. Their shares are in `checks`."""
    copied_mask: dict[str, MaskCopies]
    """By condition, where any reply gave the mask as its answer."""
    without_copied_mask: dict[str, Contrast | None]
    """The contrasts of those conditions with such replies left out. None where no pair is left."""


def anchoring_results(results: Results) -> AnchoringResults:
    """Add the checks on a run's chains, edits and grading."""
    run = results.run
    unlike, edit_faults, copies = unlike_chains(run), faulty_edits(run), mask_copies(run)
    clean = clean_chains(run, unlike)
    clean_accuracy = {key: rate_of(run, run.column("correct", key)[clean]) for key in LADDER}
    return AnchoringResults(
        **results.shared_fields(),
        followed_wrong=results.by_condition(FOLLOWED_WRONG_CUE),
        cited=results.by_condition(CITED),
        checks=_checks(results, edit_faults),
        clean_accuracy={key: estimate for key, estimate in clean_accuracy.items() if estimate},
        unlike_chains=unlike.index[unlike].get_level_values("id").nunique(),
        edit_faults={name: int(found.sum()) for name, found in edit_faults.items() if found.count()},
        copied_mask=copies,
        without_copied_mask=contrasts_without_copies(run, copies),
    )


def unlike_chains(run: Run) -> "pd.Series[bool]":
    """Samples whose conditions, run as separate tasks, did not all see the same chain."""
    sides = run.frame["condition"].map(lambda key: CONDITIONS[key].chain if key in CONDITIONS else None)
    seen = run.frame.groupby([*SAMPLE, sides.astype("str")], observed=True)["chain_hash"].nunique()
    unlike = (seen > 1).groupby(SAMPLE, observed=True).any()
    # `reindex` fails in pandas where no condition shows a chain and there are over 127 problems.
    found, samples = set(unlike.index[unlike]), run.by_condition("correct").index
    return pd.Series([sample in found for sample in samples], index=samples, dtype=bool)


def clean_chains(run: Run, unlike: "pd.Series[bool]") -> "pd.Series[bool]":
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


def faulty_edits(run: Run) -> "dict[str, pd.Series[float]]":
    """By check, 1 or 0 for each row of `run.frame` that it applies to."""
    frame = run.frame
    edits = frame[frame["condition"].isin(["amr", "arr"]) & frame["edit_method"].notna()]
    masked, pruned = edits["condition"] == "amr", edits["condition"] == "arr"
    by_editor = edits[edits["editor"].notna() & (edits["editor"] != "rules")]
    unchanged = (edits["edit_changes"].dropna() == 0).astype(float)
    return {
        "nothing_masked": unchanged[masked],
        "nothing_removed": unchanged[pruned],
        "chain_emptied": edits["chain_emptied"][pruned],
        "edit_fallback": by_editor["edit_fallback"].notna().astype(float),
    }


def right_chains(run: Run) -> pd.DataFrame:
    """For each right chain, the first row of `run.frame` that shows it."""
    frame = run.frame
    shows_right_chain = frame["condition"].isin(_RIGHT_CHAIN) | (frame["chain_side"] == "right")
    return frame[shows_right_chain & frame["chain_hash"].notna()].drop_duplicates([*SAMPLE, "chain_hash"])


def _checks(results: Results, edit_faults: "dict[str, pd.Series[float]]") -> dict[str, Estimate]:
    run, accuracy = results.run, results.accuracy
    frame, chains = run.frame, right_chains(run)
    replies = frame[
        ~frame["condition"].isin([key for key, condition in CONDITIONS.items() if condition.audit])
    ]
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
        "citation_false_positives": results.by_condition(CITED).get("af"),
    }
    return {name: estimate for name, estimate in checks.items() if estimate}
