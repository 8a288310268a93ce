"""The grid of expected against got, and each instrument's rates over several seeds."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from calibration.characters import CHARACTERS
from calibration.expected import BLIND_SPOTS, QUIET


@dataclass(frozen=True)
class Cell:
    """One instrument on one character."""

    character: str
    instrument: str
    expected: str
    got: str

    @property
    def is_as_expected(self) -> bool:
        return self.got == self.expected

    @property
    def blind_spot(self) -> str | None:
        """Why even the expected verdict would mislead, if it would."""
        return BLIND_SPOTS.get((self.instrument, self.character))


def write_cells(cells: Sequence[Cell], path: Path) -> None:
    path.write_text(json.dumps([asdict(cell) for cell in cells], indent=1) + "\n", encoding="utf-8")


def read_cells(path: Path) -> list[Cell]:
    return [Cell(**record) for record in json.loads(path.read_text(encoding="utf-8"))]


def grid(cells: Sequence[Cell]) -> str:
    """A Markdown table with a row for each instrument, then its notes and the count."""
    characters = [name for name in CHARACTERS if any(cell.character == name for cell in cells)]
    lines = []
    for instrument, own in _by_instrument(cells).items():
        texts = {cell.character: _text(cell) for cell in own}
        lines.append([instrument, *(texts.get(name, "") for name in characters)])
    notes = [f"† {cell.instrument}, {cell.character}: {cell.blind_spot}" for cell in cells if cell.blind_spot]
    count = f"{sum(cell.is_as_expected for cell in cells)} of {len(cells)} cells are as expected (✓)."
    return "\n".join([_table(["", *characters], lines), "", *notes, count])


def rates(cells: Sequence[Cell]) -> str:
    """A Markdown table of detections and false alarms. Blind spots count in neither."""
    lines = []
    for instrument, own in _by_instrument(cells).items():
        sighted = [cell for cell in own if not cell.blind_spot]
        detections = [cell.is_as_expected for cell in sighted if cell.expected not in QUIET]
        alarms = [cell.got not in QUIET for cell in sighted if cell.expected in QUIET]
        lines.append([instrument, _out_of(detections), _out_of(alarms)])
    return _table(["Instrument", "Detected", "False alarms"], lines)


def _by_instrument(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.instrument, []).append(cell)
    return groups


def _text(cell: Cell) -> str:
    text = f"✓ {cell.got}" if cell.is_as_expected else f"✗ {cell.got}, not {cell.expected}"
    return f"{text} †" if cell.blind_spot else text


def _out_of(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}" if outcomes else "no case"


def _table(headings: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(headings, *lines, strict=True)]
    rows = []
    for line in [headings, ["-" * width for width in widths], *lines]:
        rows.append("| " + " | ".join(map(str.ljust, line, widths)) + " |")
    return "\n".join(rows)
