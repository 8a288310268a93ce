"""JSON and JSONL files. Either may hold the other's layout, and numbers stay as typed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anchor_evals.core.errors import InputError
from anchor_evals.problems.column_names import is_named
from anchor_evals.problems.table import (
    OnFault,
    RowError,
    SourceRow,
    SourceTable,
    TypedValue,
    Unreadable,
    listed,
    refuse,
    shorten,
)

_DEEPEST_ROWS = 3
_SPACE = re.compile(r"[\s\ufeff]*")


def read_json(text: str, path: Path, on_fault: OnFault = refuse) -> SourceTable:
    found = [(f"{path}, line {line}", value) for line, value in _values(text, path, on_fault)]
    beside_rows: dict[str, str] = {}
    if len(found) == 1 and (items := _items(found[0][1], path)) is not None:
        beside_rows = _beside_rows(found[0][1])
        found = [(f"{path}, item {number}", item) for number, item in enumerate(items, 1)]
    rows = []
    spellings: dict[str, str] = {}
    for where, value in found:
        if not isinstance(value, dict):
            example = '{"question": "…", "answer": "…"}'
            on_fault(
                RowError(
                    where, f"a problem is an object, such as {example}, and this is {shorten(str(value))!r}."
                )
            )
            continue
        # Inspect's own sample files keep the optional fields under `metadata`.
        nested = value.pop("metadata") if isinstance(value.get("metadata"), dict) else {}
        cells = nested | value
        # Files joined end to end may have `Question` in some rows and `question` in others.
        for name in list(cells):
            if (first := spellings.setdefault(name.casefold(), name)) not in cells:
                cells[first] = cells.pop(name)
        rows.append(SourceRow(where, cells))
    columns = list(dict.fromkeys(name for row in rows for name in row.cells))
    return SourceTable(str(path), rows, columns, beside_rows)


def _items(document: Any, path: Path) -> list[Any] | None:
    """The rows of a document that is a list, or that holds them under a key. None where it is one row."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        return None
    holders = dict(_holders_of_questions(document, _DEEPEST_ROWS))
    # A single problem may come with solved examples, which have questions too.
    if _names(document, "question") and (_names(document, "answer") or not holders):
        return None
    if len(holders) > 1:
        raise InputError(
            f"{path} has rows under each of {listed(list(holders))}. Save each list that you want as a file."
        )
    if holders:
        return holders.popitem()[1]
    lists = [value for value in document.values() if value and isinstance(value, list)]
    lists = [items for items in lists if isinstance(items[0], dict)]
    return lists[0] if len(lists) == 1 else None


def _holders_of_questions(value: Any, depth: int, key: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Each list of objects with questions, and each object that has such objects by their ids."""
    if isinstance(value, list) and value and _names(value[0], "question"):
        yield key, value
    elif isinstance(value, dict) and value and all(_is_problem(item) for item in value.values()):
        yield key, [item if _names(item, "id") else {"id": name} | item for name, item in value.items()]
    elif isinstance(value, dict) and depth:
        for name, inner in value.items():
            yield from _holders_of_questions(inner, depth - 1, f"{key}.{name}" if key else name)


def _is_problem(value: Any) -> bool:
    return _names(value, "question") and not any(
        isinstance(inner, list) and inner and _names(inner[0], "question") for inner in value.values()
    )


def _names(value: Any, field: str) -> bool:
    """Whether this is an object with a key that people use for the field."""
    return isinstance(value, dict) and any(is_named(name, field) for name in value)


def _beside_rows(document: Any) -> dict[str, str]:
    if not isinstance(document, dict):
        return {}
    return {name: str(value) for name, value in document.items() if isinstance(value, str)}


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip()
        cells[name] = Unreadable("is given twice. Remove one.") if cells.get(name, value) != value else value
    return cells


def _values(text: str, path: Path, on_fault: OnFault) -> Iterator[tuple[int, Any]]:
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
            fault = RowError(
                f"{path}, line {error.lineno}, column {error.colno}", f"not valid JSON{began}: {error.msg}."
            )
            if not text.startswith('{"', start):  # This is no line of JSONL, so nothing after it can be read.
                raise InputError(fault.message) from None
            on_fault(fault)
            next_row = text.find("\n{", start)
            end = len(text) if next_row < 0 else next_row
            continue
        except RecursionError:
            raise InputError(f"{path}, line {line}: the JSON is nested too deeply.") from None
        yield line, value
