"""The spreadsheet that a person fills in, written and read back."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import openpyxl
import pandas as pd
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from anchor_evals.core.errors import InputError
from anchor_evals.core.files import replacing
from anchor_evals.problems.columns import ColumnChoice
from anchor_evals.problems.formats.delimited import read_delimited
from anchor_evals.problems.formats.workbook import read_workbook
from anchor_evals.problems.table import SourceRow, SourceTable, check_size, shorten
from anchor_evals.results.spreadsheet import write_csv

_ITEM, _LABEL = "item", "label"
# The word also keeps a spreadsheet from taking a code such as 12e45 for a number.
_SAMPLED, _DISPUTED = "sample-", "dispute-"
_VALUES = {
    **dict.fromkeys(("yes", "y", "true", "是"), True),
    **dict.fromkeys(("no", "n", "false", "否"), False),
}
# A column of numbers that has gaps comes back as 1.0 and 0.0, and a number format can make that 1,00.
_ONE_OR_ZERO = re.compile(r"([01])(?:[.,]0+)?(?:e\+00)?")
_UNDECODED = "\ufffd"
# Excel's limit is 32,767 UTF-16 units, and a character can take two.
_CELL_CHARACTERS = 16_000
_UNSTORABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NARROW = {_ITEM: 9, _LABEL: 8, "ask": 30, "key": 16, "judge": 18, "verdict": 9}
_WIDE = 60


@dataclass(frozen=True)
class FilledRow:
    """One row of a sheet that came back."""

    where: str
    code: str
    sampled: bool
    value: bool | None
    """None where it was left blank."""


def check_new_sheet(path: Path) -> None:
    """Refuse a path before any log is read."""
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"--out {path} must end in .xlsx or .csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's labels. Name another file, or remove it.")


def write_sheet(
    path: Path, codes: Sequence[str], evidence: Sequence[dict[str, str]], *, sampled: bool
) -> None:
    """A row for each code, with an empty label. Long text goes on in further columns, and is never cut."""
    prefix = _SAMPLED if sampled else _DISPUTED
    columns = {_ITEM: [prefix + code for code in codes], _LABEL: [""] * len(codes)}
    for heading in dict.fromkeys(heading for cells in evidence for heading in cells):
        texts = [_UNSTORABLE.sub("\ufffd", cells.get(heading, "")) for cells in evidence]
        for part, start in enumerate(range(0, max(map(len, texts)), _CELL_CHARACTERS), 1):
            name = f"{heading} (part {part})" if start else heading
            columns[name] = [text[start : start + _CELL_CHARACTERS] for text in texts]
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial, partial.open("wb") as file:
        if path.suffix.lower() == ".csv":
            write_csv(pd.DataFrame(columns), file)
        else:
            _write_workbook(columns, file)


def _write_workbook(columns: dict[str, list[str]], file: BinaryIO) -> None:
    workbook = openpyxl.Workbook()
    sheet = workbook.worksheets[0]
    for place, (heading, texts) in enumerate(columns.items(), 1):
        sheet.cell(1, place, heading).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(place)].width = _NARROW.get(heading, _WIDE)
        for number, text in enumerate(texts, 2):
            cell = sheet.cell(number, place, text or None)
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            if text:
                cell.data_type = "s"  # Else a reply that starts with = would be a formula.
    choices = DataValidation(type="list", formula1='"yes,no"', allow_blank=True)
    choices.add(f"B2:B{sheet.max_row}")
    sheet.add_data_validation(choices)
    sheet.freeze_panes = "C2"
    workbook.save(file)


def read_sheet(path: Path) -> list[FilledRow]:
    """Only `item` and `label` are read, so rows may be sorted and other columns added or removed."""
    rows: dict[str, FilledRow] = {}
    for source in (row for table in _tables(path) for row in table.rows):
        if not (row := _filled(source)):
            continue
        earlier = rows.setdefault(row.code, row)
        if earlier.value != row.value:
            raise source.error(f"its item is also in {earlier.where}, with another label. Keep one of them.")
    if all(row.value is None for row in rows.values()):
        raise InputError(f"{path} holds no label. Write yes or no in its `{_LABEL}` column, and save it.")
    return list(rows.values())


def _tables(path: Path) -> Iterator[SourceTable]:
    suffix = path.suffix.lower()
    if suffix not in (".xlsx", ".csv", ".tsv"):
        raise InputError(f"{path} is not of a kind that we read. Save it as .xlsx or .csv.")
    check_size(str(path), path.stat().st_size)
    # The readers of problems find a header by its question and answer.
    header = ColumnChoice({"question": [_ITEM], "answer": [_LABEL]})
    mend = (
        f"Keep the columns `{_ITEM}` and `{_LABEL}` with their headings, and save it as .xlsx or CSV UTF-8."
    )
    try:
        tables = (
            read_workbook(path, header) if suffix == ".xlsx" else [read_delimited(_text(path), path, header)]
        )
    except InputError as error:
        if "no header" in error.message or "no problems" in error.message:
            raise InputError(f"{path} is not a review sheet. {mend}") from None
        raise
    for table in tables:
        if not {_ITEM, _LABEL} <= {name.lower() for name in table.columns}:
            raise InputError(f"{table.where} is not a review sheet. {mend}")
        yield table


def _text(path: Path) -> str:
    """Excel saves CSV in the system's code page. Codes, yes and no are the same in all of them."""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _filled(row: SourceRow) -> FilledRow | None:
    headings = {name.lower(): name for name in row.cells}
    item, label = (row.text(headings.get(name, name)) for name in (_ITEM, _LABEL))
    if not item and not label:
        return None
    if not item.startswith((_SAMPLED, _DISPUTED)):
        raise row.error(f"{shorten(item)!r} is not an item's code. Leave the `{_ITEM}` column as it was.")
    value = _label_value(row, label) if label else None
    return FilledRow(row.where, item.partition("-")[2], item.startswith(_SAMPLED), value)


def _label_value(row: SourceRow, label: str) -> bool:
    # A Chinese keyboard types full-width letters and digits.
    word = unicodedata.normalize("NFKC", label).lower()
    if number := _ONE_OR_ZERO.fullmatch(word):
        return number[1] == "1"
    if word in _VALUES:
        return _VALUES[word]
    if _UNDECODED in label:
        raise row.error(
            "the label cannot be read, since the file is not in UTF-8. Save it as .xlsx or as CSV UTF-8."
        )
    raise row.error(f"the label is {shorten(label)!r}. Write yes or no, or leave it empty.")
