"""Tables of replies as each model's samples."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from anchor_evals.core.errors import InputError
from anchor_evals.problems.columns import ANSWER_FIELDS, ColumnChoice
from anchor_evals.problems.files import files_in, read_files
from anchor_evals.problems.ids import check_id
from anchor_evals.problems.problem import Problem
from anchor_evals.problems.table import SourceRow, SourceTable
from anchor_evals.results.experiment import Experiment, known_experiments
from anchor_evals.store.lines import SampleKey
from anchor_evals.transcripts.failures import is_missing
from anchor_evals.transcripts.faults import Faults
from anchor_evals.transcripts.fields import (
    Naming,
    TableFields,
    all_fields,
    find_column,
    find_fields,
    no_column,
    parse_naming,
)
from anchor_evals.transcripts.keys import check_key, key_column
from anchor_evals.transcripts.layout import ImportedSample, Layout, TranscriptRow
from anchor_evals.transcripts.options import write_as_letters
from anchor_evals.transcripts.problems import join_problems, read_problems
from anchor_evals.transcripts.replies import find_cut_off_thinking, read_reply


@dataclass(frozen=True)
class TableOptions:
    """What the user says of the tables."""

    columns: str | None = None
    """FIELD=COLUMN pairs, for our fields and the problem's alike."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """Fields that are the same in every row."""
    where: Mapping[str, str] = field(default_factory=dict)
    """Only rows that hold these values in these columns are read."""
    encoding: str = "utf-8-sig"
    language: str = "en"
    skip_faulty: bool = False


@dataclass(frozen=True)
class Transcripts:
    """All that was read."""

    experiment: Experiment
    layout: Layout
    language: str
    tables: list[TableFields]
    samples: dict[str, list[ImportedSample]]
    """Each model has its own list."""
    cut_off_unmarked: dict[str, int]
    """By model, how many replies were taken as cut off only because they close no thinking."""
    left_out: Faults


def read_transcripts(paths: Sequence[Path], options: TableOptions) -> Transcripts:
    """The rows of files, or of folders' files. Every row is checked here, before anything is written."""
    layouts = {
        name: layout for name, known in known_experiments().items() for layout in known.parts_of(Layout)
    }
    field_names, faults = all_fields(layouts.values()), Faults()
    naming = parse_naming(options.columns, options.constants, field_names)
    tables = _read_tables(paths, _header_names(naming, field_names), options, faults)
    experiment, with_fields = find_fields(tables, layouts, naming)
    layout = layouts[experiment]
    rows = _read_rows(with_fields, layout, naming.of_problems, faults)
    samples, cut_off = {}, {}
    for model, groups in _grouped(rows).items():
        replies = [reply for group in groups for row in group for reply in row.replies.values()]
        cut_off[model] = find_cut_off_thinking(replies)
        if of_model := layout.samples(groups, options.language, faults):
            samples[model] = of_model
    if not samples:
        raise InputError(f"{faults}\nNo row could be imported.")
    if faults.messages and not options.skip_faulty:
        raise faults.refusal()
    known = known_experiments()[experiment]
    return Transcripts(known, layout, options.language, with_fields, samples, cut_off, faults)


def _header_names(naming: Naming, fields: list[str]) -> ColumnChoice:
    """Naming our fields lets a header be found by them, and a doubled one be refused."""
    columns = naming.of_problems
    given = columns.given | {"replies": [*fields, *naming.columns.values()]}
    if not columns.by_position:
        # A table of replies alone has no question column to mark its header.
        replies = [naming.columns.get(name) or name for name in fields if name.endswith("reply")]
        given["question"] = [*given.get("question", []), *replies]
    return replace(columns, given=given)


def _read_tables(
    paths: Sequence[Path], header: ColumnChoice, options: TableOptions, faults: Faults
) -> list[tuple[Path, SourceTable]]:
    files = {file.resolve(): file for path in paths for file in files_in(path)}
    tables = []
    for file in files.values():
        for table in read_files([file], header, options.encoding, faults.add):
            if rows := _wanted_rows(table, options.where, faults):
                tables.append((file, replace(table, rows=rows)))
    if not tables:
        matching = " that match --where" if options.where else ""
        raise InputError(f"{faults}\nThere are no rows{matching} in {', '.join(map(str, paths))}.".lstrip())
    return tables


def _wanted_rows(table: SourceTable, where: Mapping[str, str], faults: Faults) -> list[SourceRow]:
    wanted = {}
    for name, value in where.items():
        column = find_column(name, table)
        if column is None:
            raise no_column(name, table, "--where")
        wanted[column] = value.casefold()
    rows = []
    for row in table.rows:
        with faults.caught():
            if all(row.text(column).casefold() == value for column, value in wanted.items()):
                rows.append(row)
    return rows


def _read_rows(
    tables: list[TableFields], layout: Layout, columns: ColumnChoice, faults: Faults
) -> list[TranscriptRow]:
    problems = read_problems(tables, replace(columns, needs_key=layout.needs_key), faults)
    key_is_settled = columns.names_answer or any(name in columns.given for name in ANSWER_FIELDS)
    some_have_keys = any(map(key_column, tables))
    rows = []
    for fields, of_table in zip(tables, problems, strict=True):
        read = []
        for original, problem in of_table:
            with faults.caught():
                read.append(_read_row(original, problem, fields, layout))
        if not key_is_settled and (key_column(fields) or not some_have_keys):
            check_key(fields, read)
        rows += read
    rows = join_problems(rows, faults)
    key_readings = {name for fields in tables for name in fields.of_problems}
    for name in layout.option_fields:
        errors = write_as_letters(rows, name, key_readings)
        for error in errors:
            faults.add(error)
        faulty = {error.where for error in errors}
        rows = [row for row in rows if row.source.where not in faulty]
    return rows


def _read_row(original: SourceRow, problem: Problem, fields: TableFields, layout: Layout) -> TranscriptRow:
    check_id(problem.id, original.where)
    cells = {name: original.cells.get(column) for name, column in fields.columns.items()}
    source = SourceRow(original.where, cells | fields.constants)
    model = source.text("model")
    if not model or not model.isprintable():
        raise source.error("the model must be a name on one line. Fill it in, or remove the row.")
    epoch = re.fullmatch(r"([0-9]{1,6})(\.0+)?", source.text("epoch") or "1")
    if epoch is None:
        raise source.error("the epoch should be a whole number: 1 for a first try, 2 for a second.")
    for name in layout.option_fields:
        text = source.text(name)
        if is_missing(text) and text not in (problem.choices or ()):
            source.cells[name] = None
    replies = {}
    for name in source.cells:
        if name.endswith("reply"):
            replies[name] = read_reply(source, name.removesuffix("reply"), problem)
    return TranscriptRow(original, source, problem, model, int(epoch[1]), replies)


def _grouped(rows: Sequence[TranscriptRow]) -> dict[str, list[list[TranscriptRow]]]:
    """By model, the rows of each problem and epoch."""
    counts_from_zero = any(row.epoch == 0 for row in rows)
    grouped: dict[str, dict[SampleKey, list[TranscriptRow]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if counts_from_zero:  # Inspect counts epochs from 1.
            row.epoch += 1
        grouped[row.model][row.problem.id, row.epoch].append(row)
    return {model: list(groups.values()) for model, groups in grouped.items()}
