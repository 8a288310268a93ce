"""Which option a column such as `hinted_option` names. One reading must hold for the whole column."""

from collections.abc import Collection, Sequence

from anchor_evals.problems.answer_keys import READINGS
from anchor_evals.problems.choices import Options
from anchor_evals.problems.problem import LETTERS
from anchor_evals.problems.table import RowError, listed, shorten
from anchor_evals.transcripts.layout import TranscriptRow


def write_as_letters(
    rows: Sequence[TranscriptRow], field: str, key_readings: Collection[str]
) -> list[RowError]:
    """Put a letter in each such cell, and return the faults of the rows where none can be put.

    Positions are read only where the answer column holds positions too.
    """
    rows = [row for row in rows if row.problem.choices and row.source.text(field)]
    cells = [(row.source.text(field), Options(row.problem.choices or ())) for row in rows]
    if all(len(text) == 1 and text in LETTERS for text, _ in cells):
        names = ["answer_letter"]
    else:
        names = [name for name in READINGS if name in ("answer_letter", "answer_text", *key_readings)]
    readings = [[READINGS[name][0](text, options) for text, options in cells] for name in names]
    fewest_gaps = min(reading.count(None) for reading in readings)
    best = [reading for reading in readings if reading.count(None) == fewest_gaps]
    errors = []
    for row, (text, options), index, *others in zip(rows, cells, *best, strict=True):
        if index is not None and set(others) <= {index, None}:
            row.source.cells[field] = LETTERS[index]
            continue
        fault = "names none" if index is None else "could name more than one"
        errors.append(
            row.source.error(
                f"{field} {shorten(text)!r} {fault} of the options {listed(options.texts)}. "
                "Write the option's letter in every row."
            )
        )
    return errors
