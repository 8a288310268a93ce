"""What a workbook would unpack to, found before openpyxl builds an object for each cell in it."""

import zipfile
from contextlib import suppress
from pathlib import Path
from xml.parsers import expat

from openpyxl.utils import range_boundaries
from openpyxl.xml.constants import MAX_COLUMN, MAX_ROW

from anchor_evals.core.errors import InputError
from anchor_evals.problems.table import check_size

MAX_CELLS = 2_000_000
# The memory that a tag takes once it is read, in cells. Styles, links and the like take the most.
_TAG_COSTS = {"c": 1.0, "row": 1.0, "si": 0.25, "is": 0.25, "t": 0.25, "v": 0.25, "f": 0.25}
_OTHER_TAG_COST = 4.0
_RANGE_TAGS = ("mergeCell", "hyperlink", "comment")
# openpyxl styles every cell of such a range: two million take over half a minute.
_RANGE_CELL_COST = 10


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
