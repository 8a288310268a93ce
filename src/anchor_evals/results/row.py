"""The typed record of one reply. Scores, exports, stores and the report all read it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, TypeAlias, Union, get_args, get_origin, get_type_hints

from anchor_evals.core.errors import InputError

RULES = "rules"
"""The grader's name where no model was asked."""

_EXPORT_ONLY = "export only"
Text: TypeAlias = Annotated[str | None, _EXPORT_ONLY]
"""A column of long text. It is exported, but measures cannot read it: they would have to keep it all."""
Columns: TypeAlias = dict[str, Any]
"""A row as it is exported, with the columns of its log beside its own."""


@dataclass(slots=True, eq=False)
class Row:
    """One branch of one sample. An experiment's subclass adds its own columns, each with a default."""

    id: str = ""
    epoch: int = 1
    condition: str = ""
    branch: str = ""
    prompt: Text = None
    earlier_turns: Text = None
    response: Text = None
    thinking: Text = None
    reasoning_seen: Literal["raw", "summary", "hidden", "visible"] | None = None
    correct: int | None = None
    unscored: str | None = None
    """Why it has no score."""
    skipped: str | None = None
    """Why it was not asked."""
    cut_off: bool = False
    refused: bool = False
    refusal: Text = None
    answered_by: str | None = None
    """The model that a service let answer in place of the one under test."""
    forced: bool = False
    forced_response: Text = None
    grader: str | None = RULES
    self_graded: bool = False
    question: Text = None
    target: Text = None
    family: str | None = None
    category: str | None = None

    @property
    def chain_seen(self) -> bool:
        """Whether we have the words in which the model reasoned."""
        return self.reasoning_seen in ("raw", "visible")

    @property
    def is_judged(self) -> bool:
        """Whether a grader was asked about this reply."""
        return self.grader not in (None, RULES)

    def drop_score(self, reason: str | None) -> None:
        """Leave the reply unscored. A subclass also empties its columns that compare two replies."""
        self.correct, self.unscored = None, reason

    def with_verdict(self, column: str, answer: bool | None) -> Self:
        """Give the row as it would be with another verdict. A subclass also mends what it derives from it."""
        changes: dict[str, Any] = {column: answer}
        return replace(self, **changes)

    def columns(self) -> Columns:
        """Give every column, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def measurable_columns(self) -> Columns:
        """Give the columns that measures read, less those that have their default."""
        blank, values = type(self)(), {}
        for name in column_types(type(blank)):
            if getattr(self, name) != getattr(blank, name):
                values[name] = getattr(self, name)
        return values

    @classmethod
    def of(cls, columns: Mapping[str, Any]) -> Self:
        """Make a row of its own columns among these."""
        return cls(**{field.name: columns[field.name] for field in fields(cls) if field.name in columns})


def column_types(record: type) -> dict[str, type]:
    """Give `str`, `bool`, `int` or `float` for each column of a record, other than its long texts."""
    return _column_types(record)


@cache
def _column_types(record: type) -> dict[str, type]:
    types: dict[str, type] = {}
    for name, annotation in get_type_hints(record, include_extras=True).items():
        if _EXPORT_ONLY in getattr(annotation, "__metadata__", ()):
            continue
        found = _plain_types(annotation) - {NoneType}
        if not found <= {str, bool, int, float}:
            raise InputError(
                f"The column {name} of {record.__name__} must be a str, bool, int or float, perhaps with "
                "None. Give a long text the type Text."
            )
        types[name] = next(kind for kind in (str, float, int, bool) if kind in found)
    return types


def _plain_types(annotation: Any) -> set[Any]:
    if get_origin(annotation) is Literal:
        return {type(value) for value in get_args(annotation)}
    if get_origin(annotation) in (Union, UnionType):
        return set().union(*map(_plain_types, get_args(annotation)))
    return {annotation}
