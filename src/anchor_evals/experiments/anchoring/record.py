"""What a sample's store keeps beside its replies: enough to grade it, export it and reuse its chains."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from inspect_ai.util import store
from pydantic import BaseModel

from anchor_evals.experiments.anchoring.conditions import EditKind, Side
from anchor_evals.experiments.anchoring.cues import Case
from anchor_evals.experiments.anchoring.edits import Edit

_STORE_KEY = "anchor_evals:anchoring"


class Chain(BaseModel):
    text: str
    kind: Literal["thinking", "summary", "visible", "dataset"]
    source: str
    """`own`, `dataset` or `log:MODEL`."""
    case: str
    """The digest of the question and answer that it was written for."""
    cut_off: bool = False
    cites: bool = False
    """It says that the answer was supplied."""
    correct: bool | None = None
    """It ends on the answer that it was written for."""


class EditedChain(BaseModel):
    edit: Edit
    editor: str
    """A model's name, or `rules`."""
    templates: str
    """The fingerprint of the editor's prompts."""


class Record(BaseModel):
    conditions: list[str]
    single: bool = False
    """The sample is one condition's conversation, and its score a plain number."""
    wrong: Case | None = None
    skipped: dict[str, str] = {}
    """Condition -> why it was not asked."""
    failed: dict[str, str] = {}
    """Condition -> why it has no reply, though it was meant to."""
    chains: dict[Side, Chain] = {}
    edits: dict[EditKind, EditedChain] = {}

    def save(self) -> None:
        store().set(_STORE_KEY, self.model_dump(exclude_defaults=True))

    @classmethod
    def load(cls, sample_store: Mapping[str, Any]) -> Self | None:
        return cls.model_validate(sample_store[_STORE_KEY]) if _STORE_KEY in sample_store else None
