"""The rows that cannot be imported. All are found in one pass, so that one does not hide the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from anchor_evals.core.errors import InputError
from anchor_evals.problems.table import RowError

_MOST_SHOWN = 5


@dataclass
class Faults:
    """What is wrong with each faulty row, in a sentence that starts with its file and line."""

    messages: list[str] = field(default_factory=list)

    def add(self, error: RowError) -> None:
        self.messages.append(error.message)

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Around the work on one row. A fault of that row ends the block, and is recorded."""
        try:
            yield
        except RowError as error:
            self.add(error)

    def __str__(self) -> str:
        lines = self.messages[:_MOST_SHOWN]
        if more := len(self.messages) - len(lines):
            lines.append(f"… and {more:,} more.")
        return "\n".join(lines)

    def refusal(self) -> InputError:
        """The error that stops an import which may leave out no row."""
        count = len(self.messages)
        rows = "this row" if count == 1 else f"these {count:,} rows"
        return InputError(f"{self}\nNothing was written. Mend {rows}, or import the rest with --skip-faulty.")
