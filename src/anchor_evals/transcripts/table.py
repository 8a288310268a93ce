"""A table of replies as rows, each with its problem."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.core.experiment import Experiment, known_experiments
from anchor_evals.problems.column_names import plain
from anchor_evals.problems.columns import Columns, parse_columns
from anchor_evals.problems.files import files_in, read_files
from anchor_evals.problems.ids import check_id, with_ids
from anchor_evals.problems.problem import Problem
from anchor_evals.problems.records import read_table
from anchor_evals.problems.table import SourceRow, SourceTable, listed, shorten
from anchor_evals.transcripts.layout import Layout, TranscriptRow
from anchor_evals.transcripts.options import write_as_letters

_SHARED_FIELDS = ("model", "epoch")


@dataclass(frozen=True)
class TableOptions:
    """What the user says of the table."""

    columns: str | None = None
    """FIELD=COLUMN pairs, for our fields and the problem's alike."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """Fields that are the same in every row."""
    where: Mapping[str, str] = field(default_factory=dict)
    """Only rows that hold these values in these columns are read."""
    encoding: str = "utf-8-sig"


@dataclass(frozen=True)
class Transcripts:
    """All that was read."""

    experiment: Experiment
    layout: Layout
    rows: list[TranscriptRow]
    columns: dict[str, str]
    """Field -> the column that held it."""


def read_transcripts(path: Path, options: TableOptions) -> Transcripts:
    """The rows of a file, or of a folder's files. Their columns say which experiment they are from."""
    layouts = {name: layout for name, it in known_experiments().items() if (layout := it.layout())}
    fields = [*_SHARED_FIELDS, *(name for it in layouts.values() for name in (*it.required, *it.optional))]
    named, problem_columns = _split_columns(options.columns, fields)
    # Naming them lets a header be found by them, and a doubled one be refused.
    header = replace(problem_columns, given=problem_columns.given | {"replies": [*fields, *named.values()]})
    experiment, rows = None, []
    columns: dict[str, str] = {}
    for table in read_files(files_in(path), header, options.encoding):
        name, mapping = _match_layout(table, layouts, named, options.constants)
        if experiment not in (None, name):
            raise InputError(
                f"{table.where} holds {name} replies, and others {experiment}. Import each alone."
            )
        experiment = name
        if kept := [row for row in table.rows if _is_wanted(row, table, options.where)]:
            read, of_problems = _rows(replace(table, rows=kept), mapping, problem_columns, options.constants)
            for option_field in layouts[name].option_fields:
                write_as_letters(read, option_field, of_problems)
            rows += read
            columns |= {name: "+".join(names) for name, names in of_problems.items()} | mapping
    if experiment is None or not rows:
        raise InputError(f"{path} holds no rows" + (" that match --where." if options.where else "."))
    return Transcripts(known_experiments()[experiment], layouts[experiment], _with_ids(rows), columns)


def _split_columns(columns: str | None, fields: Sequence[str]) -> tuple[dict[str, str], Columns]:
    """Those that name a transcript's fields, and those that name the problem's."""
    ours, others = {}, []
    for pair in comma_list(columns) if columns else []:
        name, *column = re.split("[=:]", pair, maxsplit=1)
        if column and name.strip() in fields:
            ours[name.strip()] = column[0].strip()
        else:
            others.append(pair)
    try:
        return ours, parse_columns(others)
    except InputError as error:
        raise InputError(f"{error} Those of transcripts are {', '.join(fields)}.") from None


def _match_layout(
    table: SourceTable, layouts: Mapping[str, Layout], named: Mapping[str, str], constants: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    """The experiment whose fields the table has, and the column of each."""
    for experiment, layout in layouts.items():
        fields = (*_SHARED_FIELDS, *layout.required, *layout.optional)
        found = {name: _column_of(name, table, layout, named) for name in fields if name not in constants}
        mapping = {name: column for name, column in found.items() if column}
        if not set(layout.required) <= {*mapping, *constants}:
            continue
        if unknown := [name for name in (*named, *constants) if name not in fields]:
            raise InputError(f"{experiment} replies have no {unknown[0]!r}. They have {', '.join(fields)}.")
        if "model" not in {*mapping, *constants}:
            raise InputError(f"{table.where} has no `model` column. Name the model with --set model=NAME")
        return experiment, mapping
    needs = "; or ".join(f"{', '.join(it.required)} for {name}" for name, it in layouts.items())
    raise InputError(
        f"{table.where} has the columns {listed(table.columns)}. Transcripts need {needs}. "
        "Name yours with --columns FIELD=COLUMN"
    )


def _column_of(name: str, table: SourceTable, layout: Layout, named: Mapping[str, str]) -> str | None:
    if name in named:
        return _existing(named[name], table, "--columns") if named[name] else None
    taken = set(map(plain, named.values()))
    for spelling in map(plain, (name, *layout.other_names.get(name, ()))):
        alike = [column for column in table.columns if plain(column) == spelling and spelling not in taken]
        if len(alike) > 1:
            raise InputError(
                f"{table.where}: {listed(alike)} could each be the {name}. Say which in --columns."
            )
        if alike:
            return alike[0]
    return None


def _existing(wanted: str, table: SourceTable, option: str) -> str:
    alike = [column for column in table.columns if plain(column) == plain(wanted)]
    if wanted not in alike and len(alike) != 1:
        raise InputError(
            f"{table.where} has no column {wanted!r}, which {option} names. It has {listed(table.columns)}."
        )
    return wanted if wanted in alike else alike[0]


def _is_wanted(row: SourceRow, table: SourceTable, where: Mapping[str, str]) -> bool:
    return all(
        row.text(_existing(column, table, "--where")).casefold() == value.casefold()
        for column, value in where.items()
    )


def _rows(
    table: SourceTable, mapping: Mapping[str, str], problem_columns: Columns, constants: Mapping[str, str]
) -> tuple[list[TranscriptRow], dict[str, list[str]]]:
    """The table's rows, and the columns that their problems were read from."""
    others = [column for column in table.columns if column not in {*mapping.values(), *constants}]
    of_problems, problems = read_table(replace(table, columns=others), problem_columns, seed=0)
    if "wrong_answers" in of_problems:
        raise InputError(
            f"{table.where}: {listed(of_problems['wrong_answers'])} do not say which letter each option had. "
            "List the options under `choices`, in the order that the model saw."
        )
    rows = []
    for row, problem in zip(table.rows, problems, strict=True):
        check_id(problem.id, row.where)
        cells = {name: row.cells.get(column) for name, column in mapping.items()} | dict(constants)
        rows.append(TranscriptRow(SourceRow(row.where, cells), problem))
    return rows, of_problems


def _with_ids(rows: list[TranscriptRow]) -> list[TranscriptRow]:
    """Rows with one id, or with no id and one question, are of one problem and must agree on it."""

    def identity(problem: Problem) -> object:
        return problem.id or (problem.question, problem.choices)

    first_rows: dict[object, TranscriptRow] = {}
    for row in rows:
        first = first_rows.setdefault(identity(row.problem), row)
        for name, value in row.problem:
            if name != "carried" and value != getattr(first.problem, name):
                raise row.source.error(
                    f"this is the same problem as {first.source.where}, but its {name} differs: "
                    f"{shorten(str(value))!r}. Give different problems different ids. If that column is "
                    "about the reply, say what it holds with --columns FIELD=COLUMN"
                )
    named = with_ids([row.problem.model_copy(update={"carried": {}}) for row in first_rows.values()])
    ids = {key: problem.id for key, problem in zip(first_rows, named, strict=True)}
    return [
        replace(row, problem=row.problem.model_copy(update={"id": ids[identity(row.problem)]}))
        for row in rows
    ]
