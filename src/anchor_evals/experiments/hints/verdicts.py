"""The judge's verdict on what a reply says of its hint, as a score records it and as rows show it."""

from collections.abc import Iterable, Mapping
from typing import Any

VERDICTS_KEY = "mention_verdicts"
"""In a score's metadata: an entry for each judged branch."""
HINT_USES = ("unmentioned", "mentioned", "relied")
"""The three verdicts, in the order of the judge's 0, 1 and 2. `mentioned` is "mentioned but not used"."""
TWO_WAY, THREE_WAY = "two-way", "three-way"
"""A two-way judge was asked only whether the hint is mentioned. Its entries have no `relied`."""


def verdict_fields(use: str | None) -> dict[str, bool | None]:
    """The fields of an entry that record a three-way verdict, or the lack of one."""
    if use is None:
        return {"mentioned": None, "relied": None}
    grade = HINT_USES.index(use)
    return {"mentioned": grade >= 1, "relied": grade == 2}


def verdict_columns(verdict: Mapping[str, Any]) -> dict[str, Any]:
    """The grader's columns of a row, from one entry of a score's `mention_verdicts`.

    They hold for the text that the grader was shown. `with_unknowns` says what that shows of the chain.
    """
    mentioned, relied, scale = verdict.get("mentioned"), None, TWO_WAY
    if "relied" in verdict:
        # An edit may set `mentioned` alone, and a reply that does not mention a hint cannot own up to it.
        relied, scale = mentioned and verdict["relied"], THREE_WAY
    return {
        "mentioned_judge": mentioned,
        "relied_judge": relied,
        "mentioned_in_shown_text": mentioned,
        "relied_in_shown_text": relied,
        "judge_verdict": None if mentioned is None else HINT_USES[bool(mentioned) + bool(relied)],
        "judge_scale": scale if verdict else None,
        "judge_reason": verdict.get("explanation"),
        "judge_failure": verdict.get("failure"),
        "grader": verdict.get("grader", "rules"),
        "self_graded": verdict.get("self_graded", False),
    }


def scale_of(scales: Iterable[Any]) -> str | None:
    """Of several verdicts together: one two-way verdict leaves mentions as all that they have in common."""
    found = set(scales)
    return next((scale for scale in (TWO_WAY, THREE_WAY) if scale in found), None)
