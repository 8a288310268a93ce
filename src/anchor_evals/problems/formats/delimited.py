"""CSV and TSV files."""

import csv
import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from anchor_evals.core.errors import InputError
from anchor_evals.problems.columns import ColumnChoice
from anchor_evals.problems.formats.grid import HEADER_WITHIN, Grid, as_table, header_place, no_header
from anchor_evals.problems.table import MAX_FIELD_CHARACTERS, OnFault, RowError, SourceTable, refuse

logger = logging.getLogger(__name__)


def read_delimited(text: str, path: Path, columns: ColumnChoice, on_fault: OnFault = refuse) -> SourceTable:
    previous_limit = csv.field_size_limit(MAX_FIELD_CHARACTERS)
    try:
        delimiter = _delimiter(text, path, columns)
        grid = _tab_grid(text, path) if delimiter == "\t" else list(_rows(text, path, delimiter))
    finally:
        csv.field_size_limit(previous_limit)
    if not grid:
        raise InputError(f"{path} holds no problems.")
    table = as_table(grid, str(path), path, columns)
    if table is None:
        raise no_header(grid, str(path))
    start = 0 if columns.by_position else header_place(grid, columns) or 0
    too_wide = set()
    for error in _width_faults(grid[start:], path, delimiter):
        on_fault(error)
        too_wide.add(error.where)
    return replace(table, rows=[row for row in table.rows if row.where not in too_wide])


def _rows(text: str, path: Path, delimiter: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Rows are numbered as a spreadsheet shows them, so a line break inside quotes starts none."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if any(cell.strip() for cell in cells):
                yield number, cells
    except csv.Error as error:
        cause = (
            f"a cell is over the limit of {MAX_FIELD_CHARACTERS:,} characters, or its quote is not closed."
            if "limit" in str(error)
            else 'a quote is not closed, or text follows it. Inside quotes, write a quote as "".'
        )
        raise InputError(f"{path}, row {number + 1}: {cause}") from None


def _delimiter(text: str, path: Path, columns: ColumnChoice) -> str:
    """The one that gives a header; with no header, one that splits every row alike."""
    starts: dict[str, Grid] = {}
    for delimiter in "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|":
        starts[delimiter] = []
        with suppress(InputError):  # The full read reports it.
            starts[delimiter].extend(islice(_rows(text, path, delimiter, strict=False), HEADER_WITHIN))

    def merit(delimiter: str) -> tuple[bool, bool, bool]:
        widths = [len(cells) for _, cells in starts[delimiter]] or [0]
        header = header_place(starts[delimiter], ColumnChoice() if columns.by_position else columns)
        return header is not None, min(widths) == max(widths) > 1, min(widths[-2:]) > 1

    best = max(starts, key=merit)
    if merit(best) == merit(",") == merit(";") == (False, True, True):
        if merit("\t") == merit(best):
            return "\t"
        raise InputError(
            f"{path}: both ',' and ';' split its rows evenly. Add a header row to show which is meant."
        )
    return best


def _tab_grid(text: str, path: Path) -> Grid:
    """Spreadsheets quote a TSV's cells. Most programs do not, and then a quote is only a character."""
    unquoted = [(number, line.split("\t")) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    regular = len({len(cells) for _, cells in unquoted}) == 1
    try:
        quoted = list(_rows(text, path, "\t"))
    except InputError:
        if regular:
            return unquoted
        raise
    swallowed_rows = any("\t" in cell and "\n" in cell for _, cells in quoted for cell in cells)
    return unquoted if regular and swallowed_rows else quoted


def _width_faults(grid: Grid, path: Path, delimiter: str) -> Iterator[RowError]:
    """In a row that was cut in the wrong places, the answer's column holds some other text."""
    (first_number, first), *rows = grid
    named = max(place for place, cell in enumerate(first, 1) if cell.strip())
    usual = max(len(first), min((len(cells) for _, cells in rows), default=0))
    has_header = header_place(grid[:1], ColumnChoice()) == 0
    for number, cells in rows:
        if len(cells) > usual or any(cell.strip() for cell in cells[named if has_header else len(first) :]):
            yield RowError(
                f"{path}, row {number}",
                f"it has more cells than row {first_number} has columns. "
                f"Put double quotes round text that holds {delimiter!r}, or give the extra column a name.",
            )
    if short := [number for number, cells in rows if len(cells) < named]:
        logger.warning(
            "%s: %d rows, from row %d, have too few cells. Their last columns were taken as empty.",
            *(path, len(short), short[0]),
        )
