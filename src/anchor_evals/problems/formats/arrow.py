"""Parquet files, and the Arrow tables that hub sets arrive in."""

from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from anchor_evals.core.errors import InputError
from anchor_evals.problems.formats.parquet_size import check_parquet_size
from anchor_evals.problems.table import SourceRow, SourceTable


def read_parquet(path: Path) -> SourceTable:
    try:
        check_parquet_size(path)
        with parquet.ParquetFile(path) as file:
            return from_arrow(file.read(), str(path))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} could not be read as Parquet: {error}") from error


def from_arrow(table: pa.Table, where: str) -> SourceTable:
    for index, field in enumerate(table.schema):
        if field.type == pa.float32():
            # Widened directly, 0.1 would become 0.100000001490116.
            table = table.set_column(index, field.name, table[index].cast(pa.string()).cast(pa.float64()))
    rows = [SourceRow(f"{where}, row {number}", cells) for number, cells in enumerate(table.to_pylist(), 1)]
    return SourceTable(where, rows, table.column_names)
