"""Find the header in rows of cells, for CSV files and spreadsheets alike."""

import logging
import re
from pathlib import Path
from typing import Any, TypeAlias

from anchor_evals.core.errors import InputError
from anchor_evals.problems.column_names import NAMES, is_named, plain
from anchor_evals.problems.columns import ColumnChoice
from anchor_evals.problems.table import SourceRow, SourceTable, listed

logger = logging.getLogger(__name__)

Grid: TypeAlias = list[tuple[int, list[Any]]]
"""The rows that are not blank, each with its number."""

HEADER_WITHIN = 50
_NUMBER = re.compile(r"-?\d[\d,.]*")


def is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and not cell.strip()


def _filled(cells: list[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def header_place(grid: Grid, columns: ColumnChoice) -> int | None:
    """The first row that names a question column and another of ours; failing that, any other."""
    given = {plain(name) for names in columns.given.values() for name in names}
    question = {plain(name) for name in columns.given.get("question", [])}
    weak = None
    for place, (_, cells) in enumerate(grid[:HEADER_WITHIN]):
        names = [cell for cell in cells if isinstance(cell, str) and cell.strip() and len(cell) < 200]
        if len(names) < (1 if columns.every_answer else 2):
            continue
        if any(plain(name) in question or is_named(name, "question") for name in names):
            if sum(plain(name) in given or any(is_named(name, f) for f in NAMES) for name in names) > 1:
                return place
            if weak is None and len(cells) >= len(grid[-1][1]) and place < 5:
                weak = place
    return weak


def as_table(grid: Grid, where: str, path: Path, columns: ColumnChoice) -> SourceTable | None:
    """None where the grid has neither a header nor a layout that we know."""
    if columns.by_position:
        names = [str(position) for position in range(1, len(grid[0][1]) + 1)]
        first = dict(zip(names, grid[0][1], strict=True))
        has_header = any(is_named(str(first.get(name)), "question") for name in columns.given["question"])
        return _table(grid[1:] if has_header else grid, where, names)
    if known := _known_layout(grid, where, path):
        return known
    place = header_place(grid, columns)
    if place is None:
        return None
    number, header = grid[place]
    if any(_filled(cells) >= _filled(header) for _, cells in grid[:place]):
        logger.warning(
            "%s: row %d was taken as the header, and full rows above it were left out.", where, number
        )
    names = [cell.strip() if isinstance(cell, str) else "" for cell in header]
    for name in names:
        wanted = any(name in given for given in columns.given.values())
        used = wanted or len(name) == 1 or any(is_named(name, field) for field in NAMES)
        if used and names.count(name) > 1:
            raise InputError(f"{where}, row {number}: two columns are called {name!r}. Rename one.")
    # Files joined end to end repeat their header.
    rows = [(n, cells) for n, cells in grid[place + 1 :] if _spelling(cells) != _spelling(header)]
    return _table(rows, where, names)


def _spelling(cells: list[Any]) -> list[str]:
    return [str(cell).strip("\ufeff \t").casefold() for cell in cells]


def _known_layout(grid: Grid, where: str, path: Path) -> SourceTable | None:
    """The headerless layouts whose first row cannot be a header: MMLU's and MGSM's."""
    rows = [[str(cell).strip() for cell in cells] for _, cells in grid]
    if is_named(rows[0][0], "question") or is_named(rows[0][0], "id"):
        return None
    if all(row[0].isascii() and " " not in row[0] for row in rows):  # Ids, not questions.
        return None
    if all(len(row) == 6 and row[5] in ("A", "B", "C", "D") for row in rows):
        table = _table(grid, where, ["question", "A", "B", "C", "D", "answer_letter"])
        subject = re.sub(r"_(test|dev|val)$", "", path.stem)
        for row in table.rows:
            row.cells["subject"] = subject
        return SourceTable(where, table.rows, [*table.columns, "subject"])
    if all(len(row) == 2 and _NUMBER.fullmatch(row[1]) for row in rows):
        return _table(grid, where, ["question", "answer"])
    return None


def _table(grid: Grid, where: str, names: list[str]) -> SourceTable:
    rows = [
        SourceRow(f"{where}, row {number}", dict(zip(names, cells, strict=False))) for number, cells in grid
    ]
    return SourceTable(where, rows, [name for name in dict.fromkeys(names) if name])


def no_header(grid: Grid, where: str) -> InputError:
    number, cells = max(grid[:HEADER_WITHIN], key=lambda row: _filled(row[1]))
    return InputError(
        f"{where}: no header with a question and an answer column was found. Row {number} holds "
        f"{listed([str(cell) for cell in cells])}. If that is the header, name your columns: "
        "columns=question=COLUMN,answer=COLUMN. If there is none, give the fields in order, "
        "as in columns=question,answer or columns=question,A,B,C,D,answer"
    )
