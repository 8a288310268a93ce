"""The row of a run of chain tests."""

from dataclasses import dataclass

from anchor_evals.cues.transitions import Transition
from anchor_evals.results.row import Row, Text


@dataclass(slots=True)
class CutRow(Row):
    """One reply that went on from a cut, or a whole one. `docs/interventions.md` describes each column."""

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

    def drop_score(self, reason: str | None) -> None:
        Row.drop_score(self, reason)
        self.matched = self.chose_cue = self.transition = None
