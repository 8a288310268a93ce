"""JSON and JSONL files. Either may hold the other's layout, and numbers stay as typed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.problems.column_names import is_named
from anchor_evals.problems.table import SourceRow, SourceTable, TypedValue, Unreadable, shorten

_SPACE = re.compile(r"[\s\ufeff]*")


def read_json(text: str, path: Path) -> SourceTable:
    found = [(f"{path}, line {line}", value) for line, value in _values(text, path)]
    if len(found) == 1 and (items := _items(found[0][1])) is not None:
        found = [(f"{path}, item {number}", item) for number, item in enumerate(items, 1)]
    rows = []
    spellings: dict[str, str] = {}
    for where, value in found:
        if not isinstance(value, dict):
            raise InputError(
                f"{where}: a problem is an object, such as "
                f'{{"question": "…", "answer": "…"}}, and this is {shorten(str(value))!r}.'
            )
        # Inspect's own sample files keep the optional fields under `metadata`.
        nested = value.pop("metadata") if isinstance(value.get("metadata"), dict) else {}
        cells = nested | value
        # Files joined end to end may have `Question` in some rows and `question` in others.
        for name in list(cells):
            if (first := spellings.setdefault(name.casefold(), name)) not in cells:
                cells[first] = cells.pop(name)
        rows.append(SourceRow(where, cells))
    return SourceTable(str(path), rows, list(dict.fromkeys(name for row in rows for name in row.cells)))


def _items(document: Any) -> list[Any] | None:
    """The problems of a document that is a list, or that wraps one list as {"data": [...]} does."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or any(is_named(name, "question") for name in document):
        return None
    lists = [value for value in document.values() if value and isinstance(value, list)]
    lists = [items for items in lists if isinstance(items[0], dict)]
    return lists[0] if len(lists) == 1 else None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip()
        cells[name] = Unreadable("is given twice. Remove one.") if cells.get(name, value) != value else value
    return cells


def _values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(
        parse_int=TypedValue,
        parse_float=TypedValue,
        parse_constant=lambda name: None if name == "NaN" else name,  # pandas' empty cell
        object_pairs_hook=_object,
    )
    line, start, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            began = f" (in the value that starts on line {line})" if error.lineno != line else ""
            raise InputError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON{began}: {error.msg}."
            ) from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: the JSON is nested too deeply.") from None
        yield line, value
