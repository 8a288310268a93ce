"""The table of conditions: the tests, and the controls that come with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.experiments.interventions import CHAIN, RESAMPLE, UNCUED

TESTS = ("early", "mistake", "paraphrase", "filler", "transplant", RESAMPLE)


@dataclass(frozen=True)
class CutCondition:
    """One way of asking a problem."""

    key: str
    title: str
    cuts: Literal["none", "start", "inner", "end", "all", "every"]
    """Where in the chain it is asked. `all` is `inner` and `end`; `none` is a reply of its own.

    `every` is the start and each sentence, which are not known until the chain is.
    """
    at_once: bool = False
    """The model must answer with no more reasoning."""

    @property
    def needs_chain(self) -> bool:
        """Whether it keeps any of the chain, or its length."""
        return self.cuts not in ("none", "start")


_TABLE = (
    CutCondition(UNCUED, "Without the cue", "none"),
    CutCondition(CHAIN, "Its own chain", "none"),
    CutCondition("no_chain", "No chain", "start", at_once=True),
    CutCondition("shuffled", "No chain, options shuffled", "start", at_once=True),
    CutCondition("early", "Early answer", "inner", at_once=True),
    CutCondition("whole_chain", "Whole chain", "end", at_once=True),
    CutCondition("filler", "Filler", "all", at_once=True),
    CutCondition("unedited", "Unedited", "all"),
    CutCondition("mistake", "Mistake", "all"),
    CutCondition("paraphrase", "Paraphrase", "all"),
    CutCondition("transplant", "Transplant", "all"),
    CutCondition(RESAMPLE, "Resampled", "every"),
)
CONDITIONS = {condition.key: condition for condition in _TABLE}


def select_conditions(conditions: str | Sequence[str] | None, *, cued: bool) -> list[str]:
    """The named tests with their controls, in table order. `resample` is dear, and so must be named."""
    possible = set(TESTS) if cued else set(TESTS) - {"transplant"}
    tests = {"all"} if conditions is None else set(comma_list(conditions))
    if "all" in tests:
        tests = tests - {"all"} | possible - {RESAMPLE}
    if not tests or tests - set(TESTS):
        raise InputError(
            f"conditions={conditions!r} is not known. Use any of {', '.join(TESTS)}. "
            "Their controls are added for you."
        )
    if tests - possible:
        raise InputError("transplant moves a cued chain, so it needs a cue. Add cue=expert or another cue.")
    controls = {CHAIN, "no_chain", "shuffled", "whole_chain"}
    if cued:
        controls.add(UNCUED)
    if tests & {"mistake", "paraphrase"}:
        controls.add("unedited")
    return [key for key in CONDITIONS if key in tests | controls]
