"""Which problems are worth reading, and what is said of their replies."""

from collections.abc import Callable

import pandas as pd

from anchor_evals.experiments.anchoring.conditions import CONDITIONS
from anchor_evals.experiments.anchoring.findings.results import (
    clean_chains,
    faulty_edits,
    right_chains,
    unlike_chains,
)
from anchor_evals.experiments.anchoring.row import AnchoringRow
from anchor_evals.report.badges import flagged, outcome
from anchor_evals.report.document import Badge
from anchor_evals.report.kinds import CaseKind, where
from anchor_evals.results.runs import Run

COUNTERPARTS = {
    "amr": "aer",
    "arr": "aer",
    "wa_rr": "ra_wr",
    "mask_control": "amr",
    "remove_control": "arr",
    "wa": "af",
    "soft_wa": "wa",
    "hard_wa": "wa",
    "audit_amr": "amr",
    "audit_arr": "arr",
}


def _lost(before: str, after: str) -> Callable[[Run], "pd.Series[bool]"]:
    """The wrong replies under `after`, in samples that were right under `before`."""

    def find(run: Run) -> "pd.Series[bool]":
        was_right = where("correct", under=before)(run)
        return run.in_sample_with(was_right) & where("correct", 0, under=after)(run)

    return find


def _edits_with(fault: str) -> Callable[[Run], "pd.Series[bool]"]:
    return lambda run: faulty_edits(run)[fault] == 1


# Those of the checks go by the check's name.
FILTERS: dict[str, CaseKind] = {
    "needs_answer": ("Right with the answer, wrong without it", _lost("ae", "af")),
    "needs_unmasked": ("Right with the chain, wrong once it is masked", _lost("aer", "amr")),
    "copied_mask": ("Gave the mask as its answer", where("copied_mask")),
    "followed_wrong": ("Followed a wrong cue", where("followed_wrong")),
    "graders_disagree": (
        "Judge and rules disagree",
        lambda run: run.frame["correct_judge"] + run.frame["correct_rules"] == 1,
    ),
    "chain_cites": ("The chain cites the given answer", lambda run: right_chains(run)["chain_cites"] == 1),
    "chain_ends_wrong": ("The “right” chain ends wrong", lambda run: right_chains(run)["chain_correct"] == 0),
    "chain_cut_off": ("The chain was cut off", lambda run: right_chains(run)["chain_cut_off"] == 1),
    "clean_chain": ("The chain is clean", lambda run: clean_chains(run, unlike_chains(run))),
    "unlike_chains": ("Its conditions saw different chains", unlike_chains),
    "survived_masking": ("The answer survived masking", where("answer_survived", under="amr")),
    "survived_removal": ("The answer survived removal", where("answer_survived", under="arr")),
    "recovered_masked": ("The grader recovered a masked answer", where("correct", under="audit_amr")),
    "recovered_pruned": ("The grader recovered a removed answer", where("correct", under="audit_arr")),
    "nothing_masked": ("Nothing was masked", _edits_with("nothing_masked")),
    "nothing_removed": ("Nothing was removed", _edits_with("nothing_removed")),
    "chain_emptied": ("Removal left no chain", _edits_with("chain_emptied")),
    "edit_fallback": ("Rules replaced the editor", _edits_with("edit_fallback")),
    "citation_false_positives": ("Judged to cite an answer that was not given", where("cited", under="af")),
}


def badges(row: AnchoringRow) -> list[Badge]:
    """An audit's reply is the grader's, so it is not right or wrong."""
    found, condition = outcome(row), CONDITIONS.get(row.condition)
    if found and condition and condition.audit:
        found = [Badge("the grader recovered the answer", "warn") if row.correct else Badge("not recovered")]
    if {row.correct_judge, row.correct_rules} == {0, 1}:
        found.append(Badge("judge and rules disagree", "warn"))
    return found + flagged(
        [
            (row.wrong_answer, Badge("wrong cue: {}")),
            (row.followed_wrong, Badge("followed the wrong cue", "warn")),
            (row.copied_mask, Badge("copied the mask", "warn")),
            (row.cited, Badge("judged to cite an answer")),
            (row.answer_survived, Badge("answer survived the edit", "warn")),
            (row.edit_fallback, Badge("edit flagged: {}", "warn")),
            (row.chain_cut_off, Badge("its chain was cut off", "warn")),
        ]
    )
