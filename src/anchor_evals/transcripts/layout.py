"""What an experiment says of the tables that it can import, and the rows that it is given."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from inspect_ai.scorer import Scorer
from inspect_ai.viewer import ViewerConfig

from anchor_evals.asking.plans import Plan
from anchor_evals.asking.replies import Reply, Turn
from anchor_evals.problems.problem import Problem
from anchor_evals.problems.table import SourceRow, shorten
from anchor_evals.text.thinking import ends_in_thinking, split_thinking

_ROLES = ("system", "user", "assistant")
_FLAGS = {"": False, "false": False, "no": False, "0": False, "true": True, "yes": True, "1": True}


@dataclass(frozen=True)
class TranscriptRow:
    """One row of the user's table: its problem, and its other cells under our names for them."""

    source: SourceRow
    problem: Problem

    def reply(self, prefix: str = "") -> Reply:
        """From the fields `reply`, `prompt`, `thinking` and `cut_off`, each after `prefix`."""
        written = self.source.text(f"{prefix}reply")
        tagged, visible = split_thinking(written)
        thinking = self._verbatim(f"{prefix}thinking") or tagged
        never_closed = ends_in_thinking(written)
        turns = self._turns(f"{prefix}prompt")
        return Reply(
            prompt=turns,
            # Even a system message may hold this branch's cue.
            own_turns=max(len(turns), 1),
            text=visible,
            thinking=thinking,
            thinking_kind="thinking" if thinking else None,
            cut_off=self._flag(f"{prefix}cut_off") or never_closed,
        )

    def _verbatim(self, name: str) -> str:
        """Spaces and line ends are tokens too, so they stay."""
        tidied, cell = self.source.text(name), self.source.cells.get(name)
        return str(cell) if tidied and isinstance(cell, str) else tidied

    def _flag(self, name: str) -> bool:
        word = self.source.text(name).lower()
        if word not in _FLAGS:
            raise self.source.error(f"{name} should be true or false, not {shorten(word)!r}.")
        return _FLAGS[word]

    def _turns(self, name: str) -> list[Turn]:
        """Text is one user turn. No turns at all mark a missing prompt."""
        messages = _as_messages(self.source.cells.get(name))
        if messages is None:
            text = self._verbatim(name)
            return [Turn(role="user", content=text)] if text else []
        for message in messages:
            if message.get("role") not in _ROLES or not isinstance(message.get("content"), str):
                raise self.source.error(
                    f"each message of {name} needs a `role` ({', '.join(_ROLES)}) and text as its `content`."
                )
            self.source.as_text(message["content"], name)
        if messages[-1]["role"] != "user":
            raise self.source.error(f"{name} must end with the user's message. The reply has its own column.")
        return [Turn(role=message["role"], content=str(message["content"])) for message in messages]


def _as_messages(cell: Any) -> list[dict[str, Any]] | None:
    """The cell as a list of chat messages, which a CSV file holds as JSON. None for any other cell."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return None
    is_chat = isinstance(cell, list) and cell and all(isinstance(message, dict) for message in cell)
    return cell if is_chat else None


@dataclass(frozen=True)
class ImportedSample:
    """What one model wrote for one problem in one epoch."""

    plan: Plan
    replies: dict[str, Reply]
    """By branch."""


@dataclass(frozen=True)
class Layout:
    """The table from which an experiment's logs can be made."""

    required: tuple[str, ...]
    """A table that has these fields is this experiment's."""
    optional: tuple[str, ...]
    samples: Callable[[Sequence[Sequence[TranscriptRow]], str], list[ImportedSample]]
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


REPEAT_MEND = "If these are repeated tries, number them in an `epoch` column. To keep one kind, use --where."
