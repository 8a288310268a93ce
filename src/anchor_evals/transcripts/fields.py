"""Which experiment some tables are from, and which of their columns holds each of its fields."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from anchor_evals.core.arguments import comma_list
from anchor_evals.core.errors import InputError
from anchor_evals.problems.column_names import plain
from anchor_evals.problems.columns import ColumnChoice, parse_columns
from anchor_evals.problems.table import SourceTable, listed
from anchor_evals.transcripts.failures import is_missing, known_ending
from anchor_evals.transcripts.layout import Layout, Shape
from anchor_evals.transcripts.replies import REPLY_PARTS

_SHARED_FIELDS = ("model", "epoch", "reasoning_seen")
_OTHER_NAMES = {
    "model": ("model_name", "model_id"),
    "reply": ("response", "completion", "output"),
    "thinking": ("reasoning_content", "reasoning_details"),
    "cut_off": ("truncated",),
    "finish_reason": ("stop_reason", "done_reason"),
}


@dataclass(frozen=True)
class Naming:
    """What the user says of the fields."""

    columns: Mapping[str, str]
    """Each field has the name of its column. An empty name means that the field is not to be read."""
    constants: Mapping[str, str]
    of_problems: ColumnChoice


@dataclass
class TableFields:
    """Where one table has each field."""

    table: SourceTable
    shape: Shape
    columns: dict[str, str]
    """Field -> its column."""
    constants: dict[str, str]
    """Field -> its value in every row."""
    of_problems: dict[str, list[str]] = field(default_factory=dict)
    """The problem's fields, once they are read."""

    @property
    def found(self) -> set[str]:
        return {*self.columns, *self.constants}

    @property
    def carried(self) -> list[str]:
        """The columns that hold no field."""
        used = {*self.columns.values(), *self.constants}.union(*self.of_problems.values())
        return [column for column in self.table.columns if column not in used]


def all_fields(layouts: Iterable[Layout]) -> list[str]:
    """Besides those of the problem."""
    names = list(_SHARED_FIELDS)
    for layout in layouts:
        for shape in layout.shapes:
            names += [*shape.required, *shape.optional]
    return list(dict.fromkeys(names))


def parse_naming(columns: str | None, constants: Mapping[str, str], fields: Sequence[str]) -> Naming:
    """Part the pairs of `--columns` that name a transcript's fields from those that name the problem's."""
    ours, others = {}, []
    for pair in comma_list(columns) if columns else []:
        name, *column = re.split("[=:]", pair, maxsplit=1)
        if column and name.strip() in fields:
            ours[name.strip()] = column[0].strip()
        else:
            others.append(pair)
    try:
        return Naming(ours, constants, parse_columns(others))
    except InputError as error:
        raise InputError(f"{error} Those of transcripts are {', '.join(fields)}.") from None


def find_fields(
    tables: Sequence[tuple[Path, SourceTable]], layouts: Mapping[str, Layout], naming: Naming
) -> tuple[str, list[TableFields]]:
    """The experiment that reads the most of these tables, and the fields of each."""
    for column in filter(None, naming.columns.values()):
        if not any(find_column(column, table) for _, table in tables):
            raise no_column(column, tables[0][1], "--columns")
    by_layout = {
        name: [_table_fields(path, table, layout, naming) for path, table in tables]
        for name, layout in layouts.items()
    }
    whole = {}
    for name, of_tables in by_layout.items():
        read = [fields for fields in of_tables if fields]
        if len(read) == len(tables) and any(layouts[name].marker in fields.found for fields in read):
            whole[name] = read
    if not whole:
        raise _no_layout([table for _, table in tables], layouts, by_layout)

    def merit(name: str) -> tuple[int, int]:
        return -len(_unused(whole[name], naming)), sum(len(fields.found) for fields in whole[name])

    experiment = max(whole, key=merit)
    if unused := _unused(whole[experiment], naming):
        shape = whole[experiment][0].shape
        raise InputError(
            f"These {experiment} replies have no field {unused[0]!r}. "
            f"They have {', '.join((*_SHARED_FIELDS, *shape.required, *shape.optional))}."
        )
    for fields in whole[experiment]:
        if "model" not in fields.found:
            raise InputError(
                f"{fields.table.where} has no `model` column. Name the model with --set model=NAME"
            )
        _find_finish_reasons(fields, naming)
    return experiment, whole[experiment]


def find_column(wanted: str, table: SourceTable) -> str | None:
    """The column of this name, in any letter case and with any punctuation."""
    alike = [column for column in table.columns if plain(column) == plain(wanted)]
    if wanted in alike:
        return wanted
    return alike[0] if len(alike) == 1 else None


def no_column(wanted: str, table: SourceTable, option: str) -> InputError:
    return InputError(
        f"{table.where} has no column {wanted!r}, which {option} names. It has {listed(table.columns)}."
    )


def _unused(of_tables: list[TableFields], naming: Naming) -> list[str]:
    """The fields that the user gave, and that these tables have no use for."""
    given = [*naming.constants, *(name for name, column in naming.columns.items() if column)]
    return [name for name in given if not any(name in fields.found for fields in of_tables)]


def _table_fields(path: Path, table: SourceTable, layout: Layout, naming: Naming) -> TableFields | None:
    for shape in layout.shapes:
        fields = TableFields(table, shape, {}, {})
        for name in (*_SHARED_FIELDS, *shape.required, *shape.optional):
            spellings = _spellings(name, shape, layout)
            if name in naming.constants:
                fields.constants[name] = naming.constants[name]
            elif column := _column_of(name, table, spellings, naming):
                fields.columns[name] = column
            elif name not in naming.columns and (
                value := _of_whole_file(name, path, table, layout, spellings)
            ):
                fields.constants[name] = value
        if set(shape.required) <= fields.found:
            return fields
    return None


def _spellings(name: str, shape: Shape, layout: Layout) -> list[str]:
    """A side may come first or last, as in `hinted_response` and `response_hinted`."""
    names = [name, *layout.other_names.get(name, ())]
    for part in ("model", "reply", *REPLY_PARTS):
        if name.endswith(part):
            side = name.removesuffix(part)
            for word in (part, *_OTHER_NAMES.get(part, ())):
                names += [side + word, word + side]
    for other in shape.other_names.get(name, ()):
        names += [other, *_OTHER_NAMES.get(other, ())]
    return [plain(spelling) for spelling in names]


def _column_of(name: str, table: SourceTable, spellings: list[str], naming: Naming) -> str | None:
    if name in naming.columns:
        return find_column(naming.columns[name], table) if naming.columns[name] else None
    taken = set(map(plain, set(naming.columns.values()).union(*naming.of_problems.given.values())))
    for spelling in spellings:
        alike = [column for column in table.columns if plain(column) == spelling and spelling not in taken]
        if len(alike) > 1:
            raise InputError(
                f"{table.where}: {listed(alike)} could each be the {name}. Say which in --columns."
            )
        if alike:
            return alike[0]
    return None


def _of_whole_file(
    name: str, path: Path, table: SourceTable, layout: Layout, spellings: list[str]
) -> str | None:
    """What a JSON file says beside its list of rows, or else what the file's name says."""
    if name.endswith(("reply", *REPLY_PARTS)):
        return None  # A `prompt` beside the rows is a template, and not what the model was sent.
    beside = {plain(key): value for key, value in table.beside_rows.items()}
    for spelling in spellings:
        if spelling in beside:
            return beside[spelling]
    return layout.in_file_name(Path(path.name.removesuffix(".gz")).stem).get(name)


def _find_finish_reasons(fields: TableFields, naming: Naming) -> None:
    """A column of any name is read if it holds only finish reasons, and some reply hit a limit."""
    # The longest first, because "hinted" is also in "unhinted".
    names = sorted((name for name in fields.shape.optional if name.endswith("finish_reason")), key=len)[::-1]
    for column in fields.carried:
        cells = {str(row.cells.get(column) or "").strip()[:50] for row in fields.table.rows}
        endings = set()
        for cell in cells:
            if cell and not is_missing(cell):
                endings.add(known_ending(cell))
            if None in endings:
                break
        if None in endings or "token_limit" not in endings:
            continue
        sided = (name for name in names if plain(name.removesuffix("finish_reason")) in plain(column))
        name = next(sided, names[-1])
        if name not in fields.found and name not in naming.columns:
            fields.columns[name] = column


def _no_layout(
    tables: list[SourceTable],
    layouts: Mapping[str, Layout],
    by_layout: Mapping[str, list[TableFields | None]],
) -> InputError:
    fitting: dict[str, str] = {}
    unfit = []
    for place, table in enumerate(tables):
        for name, layout in layouts.items():
            fields = by_layout[name][place]
            if fields and layout.marker in fields.found:
                fitting[name] = table.where
                break
        else:
            unfit.append(table)
    if not unfit:
        holdings = ", and ".join(f"{where} holds {name} replies" for name, where in fitting.items())
        return InputError(f"{holdings}. Import each alone.")
    needs = "".join(f"\n  {name}: {layout.needs}" for name, layout in layouts.items())
    return InputError(
        f"{unfit[0].where} has the columns {listed(unfit[0].columns)}. "
        f"Each experiment needs these fields:{needs}\n"
        "Name your columns with --columns FIELD=COLUMN, or give all rows one value with --set FIELD=TEXT"
    )
