"""A yes-or-no question that an experiment puts to its judge: all that review and the report know of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inspect_ai.scorer import Score, ScoreEdit

    from anchor_evals.results.samples import AskedSample


@dataclass(frozen=True)
class Grading:
    """What one score says of a sample's branches."""

    grader: str
    verdicts: Mapping[str, bool | None]
    """By branch. None where the judge gave none."""
    reasons: Mapping[str, str]


@dataclass(frozen=True)
class Judgement:
    """One kind of verdict, such as whether a reply is right."""

    name: str
    ask: str
    """The question, as a person who checks the judge reads it."""
    figure: str
    """What the share of yeses is called."""
    scores: Callable[[Mapping[str, "Score"]], list[str]]
    """The names of a sample's scores that hold such verdicts. The last one decides."""
    read: Callable[["Score"], Grading]
    change: Callable[["Score", str, bool], "ScoreEdit"]
    """The edit that gives a branch another verdict."""
    evidence: Callable[["AskedSample", str], dict[str, str]]
    """What a person needs to judge a branch, by heading. It includes `question` and `reply`."""
    reason_column: str = "judge_reason"
    groups: tuple[str, ...] = ("condition",)
    """Columns whose values are sampled and corrected apart, since a judge's errors can differ among them."""
