"""A row's options, from a list, a mapping or one column each."""

import ast
import hashlib
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from anchor_evals.problems.problem import LETTERS
from anchor_evals.problems.table import SourceRow, shorten

_LABELLED = re.compile(r"(?:[(（]?([A-Za-z])[)）]|([A-Z])[.．、])\s*(\S.*)", re.DOTALL)


@dataclass(frozen=True)
class Options:
    texts: tuple[str, ...]
    labels: tuple[str, ...] | None = None
    """What the source calls them, where it says. ARC's are sometimes digits."""


def read_options(row: SourceRow, columns: list[str]) -> Options | None:
    """None for a row that has no options."""
    if len(columns) == 1:
        labels, values = _unpack(row, columns[0])
        texts = [row.as_text(value, columns[0]) for value in values]
    else:
        labels, texts = None, [row.text(column) for column in columns]
    while texts and not texts[-1]:
        texts.pop()
    if not texts:
        return None
    if not 2 <= len(texts) <= len(LETTERS):
        raise row.error(f"a question takes 2 to {len(LETTERS)} options, and this has {len(texts)}.")
    if "" in texts:
        raise row.error(f"option {LETTERS[texts.index('')]} is empty, though a later one is not.")
    if labels is None:
        return Options(tuple(texts))
    return Options(
        tuple(texts), tuple(row.as_text(label, columns[0]).upper() for label in labels[: len(texts)])
    )


def is_list(cell: Any) -> bool:
    """Whether a cell holds a list, or one written out as JSON or by pandas."""
    return isinstance(cell, list) or (
        isinstance(cell, str) and cell.strip().startswith("[") and isinstance(_parse(cell.strip()), list)
    )


def shuffled_options(
    row: SourceRow, columns: list[str], question: str, right: str, seed: int
) -> tuple[str, ...]:
    """The right answer among the wrong ones in `columns`. Empty where the row has no wrong one.

    The order depends on the seed and the row's text alone, so a file's other rows play no part.
    """
    if len(columns) == 1 and is_list(row.cells.get(columns[0])):
        cells = [row.as_text(value, columns[0]) for value in _unpack(row, columns[0])[1]]
    else:
        cells = [row.text(column) for column in columns]
    texts = [right, *filter(None, cells)]
    if len(texts) > len(LETTERS):
        raise row.error(f"a question takes 2 to {len(LETTERS)} options, and this has {len(texts)}.")
    texts.sort(key=lambda text: hashlib.sha256(f"{seed}\0{question}\0{text}".encode()).digest())
    return tuple(texts) if len(texts) > 1 else ()


def _unpack(row: SourceRow, column: str) -> tuple[list[Any] | None, list[Any]]:
    value = row.cells.get(column)
    if not isinstance(value, list | dict):
        value = _parse(row.text(column))
    if isinstance(value, list | tuple):
        if value and all(isinstance(item, dict) and {"label", "text"} <= item.keys() for item in value):
            return [item["label"] for item in value], [item["text"] for item in value]
        return None, list(value)
    if isinstance(value, dict):
        labels, texts = value.get("label"), value.get("text")
        if isinstance(labels, list) and isinstance(texts, list) and len(labels) == len(texts):
            return labels, texts
        if all(len(str(key).strip()) == 1 or str(key).isdecimal() for key in value):
            labels = sorted(value, key=lambda key: str(key).strip().upper().zfill(2))
            return labels, [value[label] for label in labels]
    raise row.error(
        f"{column!r} holds {shorten(str(row.cells[column]))!r}, which is not a list of options. "
        'Write a JSON list, ["one", "two"], or give each option a column: A, B, C…'
    )


def _parse(text: str) -> Any:
    """A list written into one cell: as JSON, as pandas writes it, or a labelled line each."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if not lines or _without_labels(tuple(lines)):
        return lines
    try:
        return json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        pass
    try:
        return ast.literal_eval(text) if text.startswith(("[", "{")) else None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def split_label(text: str) -> tuple[str, str] | None:
    """`B) 21` as its letter and its text."""
    match = _LABELLED.fullmatch(text)
    return ((match[1] or match[2]).upper(), match[3]) if match else None


def _without_labels(texts: tuple[str, ...]) -> tuple[str, ...] | None:
    parts = [part for text in texts if (part := split_label(text))]
    if len(parts) < len(texts) or [letter for letter, _ in parts] != list(LETTERS[: len(texts)]):
        return None
    return tuple(text for _, text in parts)


def drop_labels(column: list[Options | None]) -> list[Options | None]:
    """Take `A)`, `B)`… off the options, where a whole file has them: in one row they may be initials."""
    if not all(_without_labels(options.texts) for options in column if options):
        return column

    def bare(options: Options) -> Options:
        once = _without_labels(options.texts) or options.texts
        return replace(options, texts=_without_labels(once) or once)  # AQuA labels some twice.

    return [options and bare(options) for options in column]
