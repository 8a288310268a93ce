"""A yes-or-no question that an experiment puts to its judge: all that review and the report know of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anchor_evals.results.samples import AskedSample


@dataclass(frozen=True)
class Judgement:
    """One kind of verdict, such as whether a reply is right."""

    name: str
    ask: str
    """The question, as a person who checks the judge reads it."""
    figure: str
    """What the share of yeses is called."""
    column: str
    """The column of a row that holds the answer: the reply's label where it has one, or else the verdict."""
    evidence: Callable[["AskedSample", str], dict[str, str]]
    """What a person needs to judge a branch, by heading. It includes `question` and `reply`."""
    reason_column: str = "judge_reason"
    groups: tuple[str, ...] = ("condition",)
    """Columns whose values are sampled and corrected apart, since a judge's errors can differ among them."""
