"""Which column holds which field: what `columns=` says, then what the names suggest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.problems.choices import is_list
from anchor_evals.problems.column_names import (
    CONTEXT_NAMES,
    IMAGE_NAMES,
    NAMES,
    is_wrong_answer,
    option_place,
    plain,
)
from anchor_evals.problems.table import SourceTable, listed
from anchor_evals.problems.worked_keys import is_worked

ColumnsArg: TypeAlias = str | Sequence[str] | Mapping[str, Any] | None
ANSWER_FIELDS = ("answer_index", "answer_number", "answer_letter", "answer_text", "answer")
_EVERY_ANSWER = "every_answer"


@dataclass(frozen=True)
class ColumnChoice:
    """The parsed `columns=`."""

    given: dict[str, list[str]] = field(default_factory=dict)
    """Field -> its columns. None at all means that the field is not to be read."""
    every_answer: str | None = None
    needs_key: bool = True
    """Only imported questions can do without."""

    @property
    def by_position(self) -> bool:
        """Whether columns are given by number, as for a file with no header."""
        question = self.given.get("question", [])
        return bool(question) and all(name.isdecimal() for name in question)

    @property
    def names_answer(self) -> bool:
        return self.every_answer is not None or any(self.given.get(name) for name in ANSWER_FIELDS)


def parse_columns(columns: ColumnsArg) -> ColumnChoice:
    given: dict[str, list[str]] = {}
    every_answer = None
    for key, value in _pairs(columns):
        name = next((name for name in (*NAMES, _EVERY_ANSWER) if plain(name) == plain(key)), None)
        if name is None:
            raise InputError(
                f"columns=: {key!r} is not one of our fields. Write FIELD=COLUMN, as in "
                f"columns=question=Prompt,answer=Gold. The fields are {', '.join(NAMES)}."
            )
        if name == _EVERY_ANSWER:
            every_answer = str(value).strip()
            continue
        parts = value if isinstance(value, list | tuple) else str("" if value is None else value).split("+")
        names = given.setdefault(name, [])
        names += [str(part).strip() for part in parts if str(part).strip()]
        if len(names) > 1 and name not in ("question", "original_question", "choices", "wrong_answers"):
            raise InputError(f"columns=: {name} takes one column, and was given {listed(names)}.")
    return ColumnChoice(given, every_answer)


def _pairs(columns: ColumnsArg) -> list[tuple[str, Any]]:
    if isinstance(columns, Mapping):
        return [(str(key), value) for key, value in columns.items()]
    items = comma_list(columns) if columns else []
    split = [re.split("[=:]", item, maxsplit=1) for item in items]
    if all(len(parts) == 2 for parts in split):
        return [(key, value) for key, value in split]
    if any(len(parts) == 2 for parts in split):
        raise InputError(
            "columns= takes either FIELD=COLUMN pairs (question=Prompt,answer=Gold) or, for a file with no "
            "header, its fields in order (question,A,B,C,D,answer), and not a mixture."
        )
    return [
        ("choices" if option_place(name) else name, position)
        for position, (name,) in enumerate(split, 1)
        if plain(name)
    ]


def map_columns(table: SourceTable, columns: ColumnChoice) -> dict[str, list[str]]:
    """Field -> columns of `table`, for the fields that it has."""
    found = {name: [_find(table, each) for each in wanted] for name, wanted in columns.given.items()}
    if columns.names_answer:
        found = {name: [] for name in ANSWER_FIELDS} | found

    def unused() -> list[str]:
        used = {column for names in found.values() for column in names}
        return [column for column in table.columns if column not in used]

    if "choices" not in found and not found.get("wrong_answers"):
        found["choices"] = _option_columns(table, unused()) or _recognise(table, "choices", unused())
        if not found["choices"] and "wrong_answers" not in found:
            found["wrong_answers"] = _wrong_answer_columns(table, unused())
    found.setdefault("choices", [])
    for name in NAMES:
        if name not in found:
            found[name] = _recognise(table, name, unused())
    lacks_answer = columns.every_answer is None and not any(found[name] for name in ANSWER_FIELDS)
    if lacks_answer and (columns.needs_key or "answer" not in columns.given):
        found["answer"] = _answer_among_others(table, found)
    _separate_right_from_wrong(table, found)
    found = {name: found[name] for name in NAMES if found[name]}
    _check_required(table, found, columns)
    if "question" not in columns.given:
        _check_question_is_whole(table, found["question"][0], unused())
    return found


def _find(table: SourceTable, wanted: str) -> str:
    if wanted in table.columns:
        return wanted
    alike = [column for column in table.columns if plain(column) == plain(wanted)]
    if len(alike) != 1:
        counting = " Positions count from 1." if wanted.isdecimal() else ""
        raise InputError(
            f"{table.where} has no column {wanted!r}, which columns= names. "
            f"Its columns are {listed(table.columns)}.{counting}"
        )
    return alike[0]


def _recognise(table: SourceTable, name: str, columns: list[str]) -> list[str]:
    common, fallback = NAMES[name]
    matches = [column for column in columns if plain(column) in common]
    if not matches:
        matches = [column for key in fallback for column in columns if plain(column) == key]
        if name not in ("question", "answer"):
            return matches[:1]
    if len(matches) > 1:
        raise InputError(
            f"{table.where}: {listed(matches)} could each be the {name}. "
            f"Say which, as in columns={name}={matches[0]}"
        )
    return matches


def _option_columns(table: SourceTable, columns: list[str]) -> list[str]:
    placed = sorted((place, name) for name in columns if (place := option_place(name)) is not None)
    # A lone far letter, such as `n` or `x`, is something else.
    placed = [(place, name) for place, name in placed if place <= len(placed) + 2]
    places, names = [place for place, _ in placed], [name for _, name in placed]
    if len(placed) < 2 or places[0] > 1:
        return []
    if places != list(range(places[0], places[0] + len(places))):
        raise InputError(
            f"{table.where}: the option columns {listed(names)} skip or repeat a letter. "
            "Name them in order, as in columns=choices=A+B+C, or read none with columns=choices="
        )
    return names


def _wrong_answer_columns(table: SourceTable, columns: list[str]) -> list[str]:
    """Several columns, or one of lists. A single wrong answer is seldom meant as an option."""
    names = [name for name in columns if is_wrong_answer(name)]
    if len(names) != 1:
        return names
    cells = [cell for row in table.rows if (cell := row.cells.get(names[0]))]
    return names if cells and all(map(is_list, cells)) else []


def _answer_among_others(table: SourceTable, found: dict[str, list[str]]) -> list[str]:
    """An answer column that `choices=` lists too, or worked solutions that each mark their answer."""
    common, _ = NAMES["answer"]
    if right := [name for name in found["choices"] if plain(name) in (*common, "correct", "correctoption")]:
        return right[:1]
    return [name for name in found["reasoning"] if all(is_worked(row.text(name)) for row in table.rows)]


def _separate_right_from_wrong(table: SourceTable, found: dict[str, list[str]]) -> None:
    """Where one column always holds the right option, the columns' order must not be the options'."""
    right = found["answer"] or found["answer_text"]
    others = [name for name in found["choices"] if name not in right]
    if found["choices"] and found["wrong_answers"]:
        raise InputError(f"{table.where}: columns= names both choices and wrong_answers. Name one of them.")
    if others and (others != found["choices"] or all(map(is_wrong_answer, others))):
        found["choices"], found["wrong_answers"] = [], others
    found["wrong_answers"] = [name for name in found["wrong_answers"] if name not in right]


def _check_required(table: SourceTable, found: dict[str, list[str]], columns: ColumnChoice) -> None:
    missing = [] if "question" in found else ["question"]
    if columns.needs_key and columns.every_answer is None and not found.keys() & ANSWER_FIELDS:
        missing.append("answer")
    if not missing:
        return
    mend = f"Name yours with columns={','.join(f'{name}=COLUMN' for name in missing)}"
    if missing == ["answer"]:
        mend += f", or give all rows one answer with columns='{_EVERY_ANSWER}=TEXT'"
    raise InputError(
        f"{table.where}: no {' or '.join(missing)} column was recognised among {listed(table.columns)}. "
        + mend
    )


def _check_question_is_whole(table: SourceTable, question: str, unused: list[str]) -> None:
    for column in unused:
        if plain(column) in CONTEXT_NAMES + IMAGE_NAMES and any(row.cells.get(column) for row in table.rows):
            join = f"put it first with columns=question={column}+{question}, or "
            raise InputError(
                f"{table.where}: the questions may depend on {column!r}, which would not be shown. "
                f"You can {join if plain(column) in CONTEXT_NAMES else ''}"
                f"ask them alone with columns=question={question}"
            )
