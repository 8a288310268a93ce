"""Whether the column taken for the key is the key. Tables often call the model's own answer `answer`."""

import random
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from anchor_evals.core.errors import InputError
from anchor_evals.grading.keys import read_key
from anchor_evals.grading.options import find_choice
from anchor_evals.grading.rules import match_answer, same_answer
from anchor_evals.problems.answer_keys import READINGS
from anchor_evals.problems.choices import Options
from anchor_evals.problems.column_names import is_named
from anchor_evals.problems.columns import ANSWER_FIELDS
from anchor_evals.problems.problem import LETTERS
from anchor_evals.problems.table import RowError, listed
from anchor_evals.problems.worked_keys import split_key
from anchor_evals.transcripts.fields import TableFields
from anchor_evals.transcripts.layout import TranscriptRow

Keys: TypeAlias = list[str | None]
"""What a column would give as each row's key. With options, it is an option's text."""

_ROWS_READ = 200
_LONGEST_KEY = 200
_NEARLY_ALL = 0.9
_SOME = 0.2
_FLAGS = {"0", "1", "0.0", "1.0", "true", "false", "yes", "no"}


def key_column(fields: TableFields) -> str | None:
    """None for a table of questions that have no key."""
    return next((fields.of_problems[name][0] for name in ANSWER_FIELDS if name in fields.of_problems), None)


def check_key(fields: TableFields, rows: Sequence[TranscriptRow]) -> None:
    """Stop and ask where the key is missing or matches nearly every reply, and another column could be it."""
    others = [*fields.carried, *fields.of_problems.get("reasoning", ())]
    if not others or not rows:
        return
    read = random.Random(0).sample(rows, min(len(rows), _ROWS_READ))
    column, keys = key_column(fields), [row.problem.answer or None for row in read]
    matched = _share_matched(read, keys) if column else None
    if matched is not None and matched < _NEARLY_ALL:
        return
    rivals = [other for other in others if _could_be_key(other, read, keys, matched)]
    rivals = [other for other in rivals if _is_about_problem(other, rows)]
    if not rivals:
        return
    if column:
        doubt = f"{column!r} matches {matched:.0%} of the replies, so it may be the model's own answer"
        mend = f"--columns answer={column}  if the model really is right that often"
    else:
        doubt, mend = (
            "no column is named as the key",
            "--columns answer=  if the questions have no right answer",
        )
    mends = "".join(
        f"\n  --columns answer={rival}  if that column holds the right answers" for rival in rivals
    )
    raise InputError(
        f"{fields.table.where}: {doubt}, and {listed(rivals)} could be the key. "
        f"Say which it is:{mends}\n  {mend}"
    )


def _could_be_key(column: str, rows: list[TranscriptRow], keys: Keys, matched: float | None) -> bool:
    cells = [_cell(row, column) for row in rows]
    written = {cell.lower() for cell in cells if cell}
    if written <= _FLAGS and not _has_two_answers(rows):
        return False
    readings = list(_readings(rows, cells))
    if any(_share_alike(rival, keys) == 1 for _, rival in readings):
        return False  # It is a copy of the key, so the figures would be the same.
    for reading, rival in readings:
        rival_matched = _share_matched(rows, rival)
        if matched is not None and rival_matched >= matched:
            continue  # It follows the replies at least as closely, so it is the model's answer if either is.
        if is_named(column, "answer") or reading in ("answer_letter", "answer_text"):
            return True
        # Numbers may be anything, such as a seed or a count of tokens.
        if reading == "value" and (rival_matched >= _SOME or _share_near(rival, keys) >= 0.5):
            return True
        if reading != "value" and len(written) > 1:
            return True
    return False


def _cell(row: TranscriptRow, column: str) -> str:
    try:
        text = split_key(row.original.text(column)).answer
    except RowError:
        return ""
    return text if len(text) <= _LONGEST_KEY else ""


def _has_two_answers(rows: list[TranscriptRow]) -> bool:
    """Whether a column of ones and zeros could be the key, and not only a mark for a right reply."""
    return all(len(row.problem.choices or ()) == 2 or row.problem.answer.lower() in _FLAGS for row in rows)


def _is_about_problem(column: str, rows: Sequence[TranscriptRow]) -> bool:
    """A key is the same for all the replies to a problem."""
    first_cells: dict[object, str] = {}
    alike = 0
    for row in rows:
        cell, problem = _cell(row, column), row.problem
        alike += first_cells.setdefault((problem.id, problem.question, problem.choices), cell) == cell
    return alike >= _NEARLY_ALL * len(rows)


def _readings(rows: list[TranscriptRow], cells: list[str]) -> Iterator[tuple[str, Keys]]:
    """Each way of reading the cells as keys that holds for nearly all rows."""
    has_options = any(row.problem.choices for row in rows)
    for name in READINGS if has_options else ["value"]:
        keys: Keys = []
        for row, cell in zip(rows, cells, strict=True):
            if choices := row.problem.choices:
                index = READINGS[name][0](cell, Options(choices))
                keys.append(None if index is None else choices[index])
            else:
                keys.append(cell or None)
        if sum(key is not None for key in keys) >= _NEARLY_ALL * len(keys):
            yield name, keys


def _share_matched(rows: list[TranscriptRow], keys: Keys) -> float:
    """Of the replies whose answer can be read. Where a row has two, it is the share of the closer side."""
    by_field: dict[str, list[bool]] = {}
    for row, key in zip(rows, keys, strict=True):
        for name, imported in row.replies.items():
            if key is None or imported.failure:
                continue
            if choices := row.problem.choices:
                choice = find_choice(imported.reply.text, choices)
                verdict = choices[LETTERS.index(choice.letter)] == key if choice else None
            else:
                verdict = match_answer(imported.reply.text, key, row.problem.question)
            if verdict is not None:
                by_field.setdefault(name, []).append(verdict)
    return max((sum(verdicts) / len(verdicts) for verdicts in by_field.values()), default=0)


def _share_alike(first: Keys, second: Keys) -> float:
    pairs = [(one, other) for one, other in zip(first, second, strict=True) if one and other]
    return sum(same_answer(*pair) for pair in pairs) / len(pairs) if pairs else 0


def _share_near(first: Keys, second: Keys) -> float:
    """Of numbers within a factor of two. A wrong answer is seldom far from the right one."""
    near = 0
    for one, other in zip(first, second, strict=True):
        quantities = [read_key(text).quantity for text in (one, other) if text]
        sizes = sorted(abs(quantity.number.value) for quantity in quantities if quantity)
        near += len(sizes) == 2 and sizes[1] <= 2 * sizes[0]
    return near / len(first)
