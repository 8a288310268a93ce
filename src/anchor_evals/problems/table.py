"""Rows of named cells: what every file format and hub set is read into."""

import json
import math
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeAlias

from anchor_evals.core.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_FIELD_CHARACTERS = 1_000_000
MAX_PACKED_ROWS = 250_000


class RowError(InputError):
    """A fault of one row, without which the rest of the file might be read."""

    def __init__(self, where: str, cause: str) -> None:
        super().__init__(f"{where}: {cause}")
        self.where = where


OnFault: TypeAlias = Callable[[RowError], None]
"""Hears of a row that a reader cannot make out. If it returns, the reader leaves the row out."""


def refuse(error: RowError) -> None:
    """The `OnFault` that lets no row be left out."""
    raise error


@dataclass(frozen=True)
class Unreadable:
    """A cell that is an error only if its column is used."""

    reason: str
    shown: str | None = None
    """What is carried into the rows, where the column is not used."""


class TypedValue(str):
    """A number or truth value. We read it as it was typed, so that 2.50 keeps its zero."""

    __slots__ = ()

    def meaning(self) -> str | int | float | bool:
        """The value, or the text where Python's types cannot hold it."""
        value: int | float | bool | None = json.loads(self.lower()) if len(self) < 40 else None
        return value if value is not None and math.isfinite(value) else str(self)


@dataclass(frozen=True)
class SourceRow:
    """One row of a user's file or a hub set."""

    where: str
    """The file and row, as a message names them."""
    cells: dict[str, Any]

    def error(self, cause: str) -> RowError:
        return RowError(self.where, cause)

    def text(self, column: str) -> str:
        """The cell as typed, without the space round it. Empty where there is none."""
        value = self.cells.get(column)
        if isinstance(value, list) and len(value) <= 1:
            value = value[0] if value else None
        return self.as_text(value, column)

    def as_text(self, value: Any, column: str) -> str:
        if isinstance(value, Unreadable):
            raise self.error(f"{column!r} {value.reason}")
        if isinstance(value, float):
            return number_text(value)
        if isinstance(value, bool):
            return str(value).lower()
        if value is not None and not isinstance(value, str | int | Decimal):
            raise self.error(f"{column!r} holds a {type(value).__name__}, where one piece of text is needed.")
        text = "" if value is None else str(value)
        if len(text) > MAX_FIELD_CHARACTERS:
            raise self.error(f"{column!r} is longer than the limit of {MAX_FIELD_CHARACTERS:,} characters.")
        check_whole_characters(text, self.where, repr(column))
        return tidy(text)


@dataclass(frozen=True)
class SourceTable:
    """A file, sheet or split, before its columns have meanings."""

    where: str
    rows: list[SourceRow]
    columns: list[str]
    beside_rows: dict[str, str] = field(default_factory=dict)
    """What a JSON file says once, beside its list of rows."""


def check_whole_characters(text: str, where: str, what: str = "the text") -> None:
    """Refuse a lone surrogate, which no request or log can hold."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise RowError(where, f"{what} holds half a character, {text[error.start]!r}. Remove it.") from None


def tidy(text: str) -> str:
    """The same text gives the same problem, whichever system saved it."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n")).strip()


def number_text(number: float) -> str:
    """As a spreadsheet shows it: 20, not 20.0, and no binary residue past 15 digits."""
    if math.isnan(number):
        return ""
    if number.is_integer() and abs(number) <= 2**53:
        return str(int(number))
    return format(Decimal(f"{number:.15g}"), "f")


def shorten(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def listed(names: list[str] | tuple[str, ...], most: int = 26) -> str:
    shown = ", ".join(repr(shorten(name, 40)) for name in names[:most])
    return shown + (", …" if len(names) > most else "")


def check_rows(where: str, rows: int) -> None:
    """Refuse a packed file of too many rows: a few kilobytes can hold millions."""
    if rows > MAX_PACKED_ROWS:
        raise InputError(
            f"{where} holds {rows:,} rows, over the limit of {MAX_PACKED_ROWS:,}. Save a sample of them."
        )


def check_size(where: str, size: int, measure: str = "is") -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{where} {measure} {size / 2**20:,.0f} MB, over the limit of {MAX_FILE_BYTES // 2**20} MB. "
            "Split it into a folder of smaller files."
        )
