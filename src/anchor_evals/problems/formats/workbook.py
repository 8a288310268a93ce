"""Excel workbooks. A cell is read as it was typed, as far as its number format tells."""

import logging
import math
import re
import warnings
import zipfile
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any
from xml.parsers import expat

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.xml.constants import MAX_COLUMN, MAX_ROW

from anchor_evals.core.errors import InputError
from anchor_evals.problems.columns import ColumnChoice
from anchor_evals.problems.formats.grid import Grid, as_table, is_blank, no_header
from anchor_evals.problems.table import (
    SourceTable,
    TypedValue,
    Unreadable,
    check_rows,
    check_size,
    number_text,
)

logger = logging.getLogger(__name__)

MAX_CELLS = 2_000_000
# The memory that a tag takes once it is read, in cells. Styles, links and the like take the most.
_TAG_COSTS = {"c": 1.0, "row": 1.0, "si": 0.25, "is": 0.25, "t": 0.25, "v": 0.25, "f": 0.25}
_OTHER_TAG_COST = 4.0
_RANGE_TAGS = ("mergeCell", "hyperlink", "comment")
# openpyxl styles every cell of such a range: two million take over half a minute.
_RANGE_CELL_COST = 10


def read_workbook(path: Path, columns: ColumnChoice) -> list[SourceTable]:
    """Every visible sheet that holds problems."""
    sheets = [sheet for sheet in _sheets(path) if sheet.sheet_state == "visible"]
    _check_spans(path, sheets)
    grids = {f"{path}, sheet {sheet.title!r}": grid for sheet in sheets if (grid := _grid(sheet))}
    check_rows(str(path), sum(map(len, grids.values())))
    if not grids:
        raise InputError(f"{path} holds no problems.")
    tables = {where: as_table(grid, where, path, columns) for where, grid in grids.items()}
    if not any(tables.values()):
        where = max(grids, key=lambda where: len(grids[where]))
        raise no_header(grids[where], where)
    for where, table in tables.items():
        if table is None:
            logger.warning("%s was left out: it has no header with a question column.", where)
    return [table for table in tables.values() if table]


def _sheets(path: Path) -> list[Worksheet]:
    try:
        check_workbook_size(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles and extensions that we do not read.
            return list(openpyxl.load_workbook(path, data_only=True).worksheets)
    except (InputError, PermissionError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise InputError(
            f"{path} could not be opened as a workbook ({error}). Save it again as .xlsx, without a password."
        ) from error


def _check_spans(path: Path, sheets: list[Worksheet]) -> None:
    """Reading fills the gaps between cells, and writes out text that the file holds once for many cells."""
    cells = characters = 0
    for sheet in sheets:
        cells += sheet.max_row * sheet.max_column
        if cells > MAX_CELLS:
            raise too_many_cells(f"{path}, sheet {sheet.title!r} spans {sheet.dimensions}")
        characters += sum(len(value) for row in sheet.values for value in row if isinstance(value, str))
        for merged in sheet.merged_cells.ranges:
            value = sheet.cell(merged.min_row, merged.min_col).value
            characters += len(str(value)) * (merged.max_row - merged.min_row)
    check_size(str(path), characters, "unpacks to")


def _grid(sheet: Worksheet) -> Grid:
    rows = [[_typed(cell) for cell in cells] for cells in sheet.iter_rows()]
    filled = [number for number, cells in enumerate(rows, 1) if not all(map(is_blank, cells))]
    # A cell merged downwards, such as a category, belongs to each of its rows.
    for merged in sheet.merged_cells.ranges:
        for cells in rows[merged.min_row : merged.max_row]:
            cells[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return [(number, rows[number - 1]) for number in filled]


def _typed(cell: Any) -> str | Unreadable:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Unreadable(f"holds the spreadsheet error {value} (cell {cell.coordinate}).", str(value))
    if isinstance(value, str):
        return str(unescape(value))
    if isinstance(value, bool):
        return TypedValue(str(value).upper())
    if isinstance(value, int | float):
        return _formatted(value, cell.number_format)
    return Unreadable(
        f"is stored as a date or time, {value} (cell {cell.coordinate}), which is what a spreadsheet makes "
        "of 1/2 or 3:4. Format the column as Text and type the value again.",
        str(value),
    )


def _formatted(value: float, number_format: str) -> str:
    """Keep what a format says of the typing (25%, 1/2, 007, 2.50), but never its rounding."""
    text = str(value) if isinstance(value, int) else number_text(value)
    pattern = re.sub(r'"[^"]*"|\\.', "", number_format.split(";")[0])
    if "%" in pattern:
        return f"{(Decimal(text) * 100).normalize():f}%"
    if "?/" in pattern:
        fraction = Fraction(text).limit_denominator(999)
        return str(fraction) if abs(fraction - value) < 1e-12 else text
    if (digits := re.fullmatch(r"(0+)(?:\.(0+))?", pattern)) and value >= 0:
        whole, _, decimals = text.partition(".")
        decimals = decimals.ljust(len(digits[2] or ""), "0")
        return whole.zfill(len(digits[1])) + (f".{decimals}" if decimals else "")
    return TypedValue(text) if math.isfinite(value) else text


def too_many_cells(cause: str) -> InputError:
    """The refusal of a workbook that is too large, where `cause` names the file and what it holds."""
    return InputError(
        f"{cause}, which takes the workbook over the limit of {MAX_CELLS:,} cells. "
        "Copy the problems' values to a new workbook, or save their sheet as CSV."
    )


def check_workbook_size(path: Path) -> None:
    """Refuse a workbook whose bytes, cells or ranges are too many. Hidden sheets are unpacked too."""
    cost = 0.0

    def count(tag: str, attributes: dict[str, str]) -> None:
        nonlocal cost
        name = tag.rpartition(":")[2]
        cost += _TAG_COSTS.get(name, _OTHER_TAG_COST)
        if name in _RANGE_TAGS and ":" in attributes.get("ref", ""):
            cost += _RANGE_CELL_COST * _area(attributes["ref"])
            if cost > MAX_CELLS:
                raise too_many_cells(f"{path} merges or links the range {attributes['ref']}")
        if cost > MAX_CELLS:
            raise too_many_cells(f"{path} holds too many cells, values or styles")

    def refuse_entities(*declaration: object) -> None:
        raise ValueError("its XML declares entities, which can unpack to any size")

    with zipfile.ZipFile(path) as archive:
        check_size(str(path), sum(entry.file_size for entry in archive.infolist()), "unpacks to")
        for entry in archive.infolist():
            parser = expat.ParserCreate()
            parser.StartElementHandler = count
            parser.EntityDeclHandler = refuse_entities
            # Images are not XML, and openpyxl names the fault in any broken part that it needs.
            with archive.open(entry) as part, suppress(expat.ExpatError):
                while chunk := part.read(2**20):
                    parser.Parse(chunk)


def _area(reference: str) -> int:
    """The cells in a range such as `C3:Z9`, or `C:Z` for whole columns."""
    left, top, right, bottom = range_boundaries(reference)
    columns = abs((right or MAX_COLUMN) - (left or 1)) + 1
    rows = abs((bottom or MAX_ROW) - (top or 1)) + 1
    return columns * rows
