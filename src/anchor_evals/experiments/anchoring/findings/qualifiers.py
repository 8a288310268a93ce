"""What a headline must add, because the run did not measure quite what its conditions are named for."""

import pandas as pd

from anchor_evals.experiments.anchoring.grades import UNBOUND
from anchor_evals.results.runs import SAMPLE, Run

_SOME, _MANY = 0.1, 0.25


def qualifiers(run: Run) -> list[str]:
    """Sentences about chains that are not the whole reasoning, masks that hid nothing, and self-grading."""
    frame = run.frame
    chains = frame[frame["chain_hash"].notna()].drop_duplicates([*SAMPLE, "chain_hash"])
    masked = frame[(frame["condition"] == "amr") & frame["edit_method"].notna()]
    unmasked = (masked["answer_survived"] == 1) | (masked["edit_changes"] == 0)
    scored = frame[frame["correct"].notna() & (frame["grader"] == UNBOUND)]
    return [
        *_where(chains["chain_kind"] == "summary", _SOME, "the chain was a summary of the model's thinking"),
        *_where(
            chains["chain_thinking_hidden"] == 1,
            _SOME,
            "the chain was the visible reply, as the thinking is hidden",
        ),
        *_where(chains["chain_cut_off"] == 1, _MANY, "the chain was cut off before its end"),
        *_where(unmasked, _MANY, "masking changed nothing or left the answer in view"),
        *_where(scored["self_graded"] == 1, _MANY, "the model judged its own reply, as no grader was bound"),
    ]


def _where(found: "pd.Series[bool]", least_share: float, clause: str) -> list[str]:
    if not found.any() or found.mean() < least_share:
        return []
    if found.all():
        return [f"{clause[0].upper()}{clause[1:]}."]
    return [f"In {found.sum():,} of {len(found):,} cases {clause}."]
