"""What an experiment says of the tables that it can import, and the rows that it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from inspect_ai.scorer import Scorer
from inspect_ai.viewer import ViewerConfig

from anchor_evals.asking.plans import Plan
from anchor_evals.problems.problem import Problem
from anchor_evals.problems.table import SourceRow
from anchor_evals.results.plugins import Part
from anchor_evals.transcripts.faults import Faults
from anchor_evals.transcripts.replies import ImportedReply

REPEAT_MEND = (
    "If these are repeated tries, number them in an `epoch` column, or name yours with "
    "--columns epoch=COLUMN. To keep one kind, use --where."
)


@dataclass
class TranscriptRow:
    """One row of the user's table."""

    original: SourceRow
    source: SourceRow
    """The cells that are not about the problem, under our names for them."""
    problem: Problem
    model: str
    epoch: int
    replies: dict[str, ImportedReply]
    """By field, such as `hinted_reply`."""


@dataclass(frozen=True)
class ImportedSample:
    """What one model wrote for one problem in one epoch."""

    problem: Problem
    epoch: int
    plan: Plan
    replies: dict[str, ImportedReply]
    """Each is under the name of its branch."""


@dataclass(frozen=True)
class Shape:
    """The fields of one kind of table. Those whose names end in `reply` hold replies."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    other_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By field, the names that its column may have in this kind of table alone."""


@dataclass(frozen=True)
class Layout(Part):
    """The tables from which an experiment's logs can be made."""

    shapes: tuple[Shape, ...]
    """A table has the first of these whose required fields it holds."""
    needs: str
    """What to tell a user whose table has none of the shapes."""
    marker: str
    """The field that at least one of the tables must have."""
    samples: Callable[[Sequence[Sequence[TranscriptRow]], str, Faults], list[ImportedSample]]
    """From one model's rows, grouped by problem and epoch, and the language: a sample for each group."""
    scorers: Callable[[Sequence[str]], list[Scorer]]
    """For a log of these conditions. They call no model."""
    viewer: Callable[[Sequence[Plan]], ViewerConfig]
    settings: Callable[[Sequence[Plan]], dict[str, Any]]
    """What the experiment's `plan` reads of a run's settings."""
    other_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By field, what else people call its column."""
    option_fields: tuple[str, ...] = ()
    """Those that name one of the problem's options. The rows give them as letters."""
    needs_key: bool = True
    in_file_name: Callable[[str], dict[str, str]] = lambda stem: {}
    """The fields that a file's name gives, for a table that has no column for them."""
