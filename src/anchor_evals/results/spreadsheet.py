"""CSV that a spreadsheet opens as text."""

from pathlib import Path
from typing import BinaryIO

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(frame: pd.DataFrame, file: str | Path | BinaryIO) -> None:
    """Text that would run as a formula gets a leading apostrophe. The BOM makes Excel read Chinese."""
    safe = frame.astype(object).apply(lambda column: pd.Series(map(_inert, column), column.index, object))
    safe.rename(columns=_inert).to_csv(file, index=False, encoding="utf-8-sig", errors="backslashreplace")


def _inert(cell: object) -> object:
    if isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS)):
        return "'" + cell
    return cell
