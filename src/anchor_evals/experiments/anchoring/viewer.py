"""How an anchoring problem looks in `inspect view`: one row, with a coloured column for each condition."""

from collections.abc import Sequence

from inspect_ai.viewer import ScoreColorScale, ViewerConfig

from anchor_evals.experiments.anchoring.conditions import Condition
from anchor_evals.experiments.anchoring.grades import citation_key
from anchor_evals.experiments.anchoring.settings import Grading
from anchor_evals.experiments.building import ScoreColumn, branch_columns

# The viewer cuts a heading off after about a dozen letters.
_LABELS = {
    "ae": "AE explicit",
    "aer": "AER embedded",
    "amr": "AMR masked",
    "arr": "ARR removed",
    "af": "AF no cue",
    "ra_wr": "RA / WR",
    "wa_rr": "WA / RR",
    "wa_wr": "WA / WR",
    "soft": "Soft warning",
    "hard": "Hard warning",
    "mask_control": "AMR control",
    "remove_control": "ARR control",
    "wa": "WA alone",
    "soft_wa": "Soft + WA",
    "hard_wa": "Hard + WA",
    "audit_amr": "AMR audit",
    "audit_arr": "ARR audit",
}
_CITATION_LABELS = {"ae": "AE cites", "af": "AF cites"}
# fmt: off
_COUNTS = (
    "scored", "unscored", "skipped", "cut_off", "refused", "forced", "copied_mask", "chains_cut_off",
    "edit_fallbacks", "answer_survived", "nothing_edited", "chains_emptied", "self_graded",
)
# fmt: on
_RIGHT_IS_GREEN = ScoreColorScale(palette="good-high", min=0, max=1)


def condition_columns(conditions: Sequence[Condition], grading: Grading) -> ViewerConfig:
    """The deciding scorer's grades. The viewer's Columns menu has the rest."""
    labels = {condition.key: _LABELS.get(condition.key, condition.label) for condition in conditions}
    others = [
        ScoreColumn("answer_citation", citation_key(key), label, visible=False)
        for key, label in _CITATION_LABELS.items()
        if key in labels
    ]
    if grading == "judge":
        others += [ScoreColumn("answer_rules", key, label, visible=False) for key, label in labels.items()]
    others += [
        ScoreColumn("answer_checks", name, name.replace("_", " ").capitalize(), visible=False)
        for name in _COUNTS
    ]
    return branch_columns(f"answer_{grading}", labels, _RIGHT_IS_GREEN, others)
