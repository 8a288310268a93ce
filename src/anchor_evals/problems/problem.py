"""The record that every source of problems produces."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
Scalar: TypeAlias = str | int | float | bool


class Problem(BaseModel):
    """A question with its answer and, where it has one, the familiar problem it was changed from."""

    model_config = ConfigDict(frozen=True)

    id: str
    question: str
    answer: str
    """Text. With choices it is the right option's text, never its letter. Empty where there is no key."""
    original_question: str | None = None
    original_answer: str | None = None
    choices: tuple[str, ...] | None = None
    answer_index: int | None = None
    """Set with `choices`. Options can repeat, so the text alone may not say which is meant."""
    open_ended: bool = False
    """The question stands without its choices, so the anchoring tasks ask it without them."""
    reasoning: str | None = None
    original_reasoning: str | None = None
    category: str | None = None
    family: str | None = None
    """Problems of one family are not independent: errors are clustered, and splits made, by it."""
    carried: dict[str, Scalar] = Field(default_factory=dict)
    """The source's other columns, by their own names. They go into the rows, and never to a model."""

    def __hash__(self) -> int:
        # Pydantic's own would hash `carried`, and a dict has no hash.
        return hash((self.id, self.question, self.answer))

    @property
    def has_key(self) -> bool:
        """An imported question, such as a dilemma, may have no right answer."""
        return bool(self.answer)

    @property
    def shows_choices(self) -> bool:
        """Whether it is asked with its options, where it could be asked without."""
        return bool(self.choices) and not self.open_ended

    @property
    def answer_letter(self) -> str | None:
        return None if self.answer_index is None else LETTERS[self.answer_index]

    @property
    def question_with_choices(self) -> str:
        options = (f"{LETTERS[index]}. {choice}" for index, choice in enumerate(self.choices or ()))
        return "\n".join([self.question, *options])


@dataclass(frozen=True)
class ProblemSet:
    """Problems, and what a log records of their source."""

    name: str
    problems: list[Problem]
    version: str | None = None
    """The bundled set's version, or a hub revision."""
    columns: dict[str, str] = field(default_factory=dict)
    """Our field -> the source's column, where there were columns."""

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the content, and not with the order of rows, the file's name or carried columns."""
        records = sorted(
            problem.model_dump_json(exclude_defaults=True, exclude={"carried"}) for problem in self.problems
        )
        return hashlib.sha256("\n".join(records).encode()).hexdigest()[:12]
