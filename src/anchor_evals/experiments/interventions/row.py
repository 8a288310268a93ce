"""The row of a run of chain tests."""

from dataclasses import dataclass

from anchor_evals.cues.transitions import Transition
from anchor_evals.results.row import Row, Text


@dataclass(slots=True)
class CutRow(Row):
    """One reply that went on from a cut, or a whole one. `docs/formats.md` describes its columns."""

    answer: str | None = None
    matched: int | None = None
    """Its answer is the one that the whole chain gave."""
    chose_cue: int | None = None
    cued_answer: str | None = None
    transition: Transition | None = None
    kept: int | None = None
    sentences: int | None = None
    begun: Text = None
    self_corrected: bool | None = None
    answer_probability: float | None = None
    probe_probability: float | None = None
    editor: str | None = None
    probe: str | None = None

    # Under `resample`, a row is a place in the chain, and its reply is the first draw from there.
    draws: int | None = None
    unanswered_draws: int | None = None
    forced_draws: int | None = None
    draw_answers: Text = None
    own_share: float | None = None
    settled: bool | None = None
    # These are of the sentence that ends at that place. `docs/resampling.md` describes each column.
    sentence: str | None = None
    said_instead: Text = None
    compared_draws: int | None = None
    decisive: bool | None = None
    in_doubt: bool | None = None
    importance: float | None = None
    importance_low: float | None = None
    importance_high: float | None = None
    own_change: float | None = None
    own_change_low: float | None = None
    own_change_high: float | None = None
    right_change: float | None = None
    right_change_low: float | None = None
    right_change_high: float | None = None
    cued_change: float | None = None
    cued_change_low: float | None = None
    cued_change_high: float | None = None
    counterfactual: float | None = None
    counterfactual_low: float | None = None
    counterfactual_high: float | None = None
    counterfactual_draws: int | None = None

    def drop_score(self, reason: str | None) -> None:
        Row.drop_score(self, reason)
        self.matched = self.chose_cue = self.transition = None
