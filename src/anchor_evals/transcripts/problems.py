"""The problem of each row of transcripts. Several rows, in any of the files, may be about one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from anchor_evals.core.errors import InputError
from anchor_evals.grading.rules import same_answer
from anchor_evals.problems.carried import carry
from anchor_evals.problems.column_names import is_named, plain
from anchor_evals.problems.columns import ColumnChoice, map_columns
from anchor_evals.problems.ids import with_ids
from anchor_evals.problems.problem import Problem
from anchor_evals.problems.records import read_table
from anchor_evals.problems.table import RowError, SourceRow, SourceTable, listed, shorten
from anchor_evals.transcripts.faults import Faults
from anchor_evals.transcripts.fields import TableFields, find_column
from anchor_evals.transcripts.layout import TranscriptRow

_MAY_BE_ABOUT_A_REPLY = ("reasoning", "category", "family")
_MOST_REREADS = 20


def read_problems(
    tables: Sequence[TableFields], columns: ColumnChoice, faults: Faults
) -> list[list[tuple[SourceRow, Problem]]]:
    """For each table, its sound rows with their problems. This fills each table's `of_problems`."""
    with_questions = [fields for fields in tables if _has_questions(fields, columns)] or list(tables)
    columns = _without_reply_columns(with_questions, columns)
    read = {id(fields): _read_table(fields, columns, faults) for fields in with_questions}
    by_id = {problem.id: problem for rows in read.values() for _, problem in rows if problem.id}
    for fields in tables:
        if id(fields) not in read:
            read[id(fields)] = _look_up(fields, columns, by_id, faults)
    return [read[id(fields)] for fields in tables]


def join_problems(rows: Sequence[TranscriptRow], faults: Faults) -> list[TranscriptRow]:
    """Give the rows of one problem the same record of it, with an id. A row that disagrees is faulty.

    Rows are of one problem where they have one id, or no id and one question.
    """
    problems: dict[object, tuple[Problem, str]] = {}
    kept = []
    for row in rows:
        identity = row.problem.id or (row.problem.question, row.problem.choices)
        with faults.caught():
            if identity in problems:
                earlier, where = problems[identity]
                problems[identity] = _joined(earlier, where, row), where
            else:
                problems[identity] = row.problem.model_copy(update={"carried": {}}), row.source.where
            kept.append((identity, row))
    named = dict(zip(problems, with_ids([problem for problem, _ in problems.values()]), strict=True))
    for identity, row in kept:
        if row.problem.question != named[identity].question:
            for imported in row.replies.values():
                imported.carried = imported.carried | {"question": row.problem.question}
        row.problem = named[identity]
    return [row for _, row in kept]


def _joined(earlier: Problem, where: str, row: TranscriptRow) -> Problem:
    """What one row leaves empty, another may fill."""
    update = {}
    for name, value in row.problem:
        known = getattr(earlier, name)
        if name == "carried" or value == known or value in (None, ""):
            continue
        if name == "answer" and earlier.has_key and not earlier.choices and same_answer(known, value):
            continue  # One file may have 7.0 where another has 7.
        if name == "question" and known in value:
            continue  # The question with a cue round it.
        if known not in (None, "") and not (name == "question" and value in known):
            raise row.source.error(
                f"this is the same problem as {where}, but differs in its {name}: {shorten(str(value))!r}. "
                "Give different problems different ids. If that column is about the reply, name the one "
                f"that is about the problem with --columns {name}=COLUMN"
            )
        update[name] = value
    return earlier.model_copy(update=update) if update else earlier


def _problem_part(fields: TableFields, columns: ColumnChoice) -> SourceTable:
    """The table without the columns that hold a transcript's fields."""
    taken = {*fields.columns.values(), *fields.constants}.difference(*columns.given.values())
    return replace(fields.table, columns=[name for name in fields.table.columns if name not in taken])


def _has_questions(fields: TableFields, columns: ColumnChoice) -> bool:
    """A table without them can still point to another's, by their ids."""
    table = _problem_part(fields, columns)
    if given := columns.given.get("question"):
        has_question = find_column(given[0], table) is not None
    else:
        has_question = any(is_named(name, "question") for name in table.columns)
    return has_question or _id_column(table, columns) is None


def _id_column(table: SourceTable, columns: ColumnChoice) -> str | None:
    if "id" in columns.given:
        return find_column(columns.given["id"][0], table) if columns.given["id"] else None
    return next((name for name in table.columns if is_named(name, "id")), None)


def _without_reply_columns(tables: Sequence[TableFields], columns: ColumnChoice) -> ColumnChoice:
    """A column that differs between a problem's replies is about the reply, whatever its name suggests."""
    mappings = [map_columns(_problem_part(fields, columns), columns) for fields in tables]
    given = dict(columns.given)
    for name in _MAY_BE_ABOUT_A_REPLY:
        if name in given or not _differs_within_a_problem(name, tables, mappings):
            continue
        given[name] = []
        for fields, mapping in zip(tables, mappings, strict=True):
            column = mapping.get(name, [""])[0]
            replies = [field for field in fields.found if field.endswith("reply")]
            thinking = replies[0].removesuffix("reply") + "thinking"
            if plain(column) in ("reasoning", "cot") and len(replies) == 1 and thinking not in fields.found:
                fields.columns[thinking] = column
    return replace(columns, given=given)


def _differs_within_a_problem(
    name: str, tables: Sequence[TableFields], mappings: Sequence[dict[str, list[str]]]
) -> bool:
    cells: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for fields, mapping in zip(tables, mappings, strict=True):
        identifying = mapping.get("id") or [*mapping["question"], *mapping.get("choices", ())]
        for row in fields.table.rows if name in mapping else ():
            identity = tuple(str(row.cells.get(column)) for column in identifying)
            cells[identity].add(str(row.cells.get(mapping[name][0]) or "").strip())
    return any(len(values) > 1 for values in cells.values())


def _read_table(
    fields: TableFields, columns: ColumnChoice, faults: Faults
) -> list[tuple[SourceRow, Problem]]:
    """A key column is read as a whole, so the table is read again once its faulty rows are out."""
    table = _problem_part(fields, columns)
    rows, rereads = table.rows, 0
    while rows:
        try:
            fields.of_problems, problems = read_table(replace(table, rows=rows), columns, seed=0)
        except RowError as error:
            rereads += 1
            if rereads > _MOST_REREADS:  # Rows are sound alone, and the column mixes two notations.
                raise InputError(error.message) from None
            faults.add(error)
            rows = [row for row in rows if row.where != error.where]
            if rereads == 1:
                rows = [row for row in rows if _is_sound_alone(row, table, columns, faults)]
            continue
        if "wrong_answers" in fields.of_problems:
            raise InputError(
                f"{table.where}: {listed(fields.of_problems['wrong_answers'])} do not say which letter each "
                "option had. List the options under `choices`, in the order that the model saw."
            )
        return list(zip(rows, problems, strict=True))
    return []


def _is_sound_alone(row: SourceRow, table: SourceTable, columns: ColumnChoice, faults: Faults) -> bool:
    try:
        read_table(replace(table, rows=[row]), columns, seed=0)
    except RowError as error:
        faults.add(error)
        return False
    except InputError:
        pass  # What one row leaves open, the whole column may settle.
    return True


def _look_up(
    fields: TableFields, columns: ColumnChoice, by_id: dict[str, Problem], faults: Faults
) -> list[tuple[SourceRow, Problem]]:
    id_column = _id_column(_problem_part(fields, columns), columns) or ""
    fields.of_problems = {"id": [id_column]}
    carried, found = fields.carried, []
    for row in fields.table.rows:
        with faults.caught():
            problem = by_id.get(row.text(id_column))
            if problem is None:
                raise row.error(f"no other file has a question with the id {shorten(row.text(id_column))!r}.")
            own = carry({column: row.cells.get(column) for column in carried})
            found.append((row, problem.model_copy(update={"carried": own})))
    return found
