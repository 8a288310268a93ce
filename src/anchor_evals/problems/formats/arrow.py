"""Parquet files, and the Arrow tables that hub sets arrive in."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import compute, parquet

from anchor_evals.core.errors import InputError
from anchor_evals.problems.table import MAX_FILE_BYTES, SourceRow, SourceTable, check_rows, check_size

# As a Python object in a row, even an empty value takes about this much.
_BYTES_PER_VALUE = 32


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


def check_parquet_size(path: Path) -> None:
    """Refuse a file that is too large, without writing out its repeats."""
    metadata = parquet.read_metadata(path)
    check_rows(str(path), metadata.num_rows)
    size = 0
    for part in _sizes(path, metadata):
        size += part
        check_size(str(path), size, "unpacks to at least")


def _sizes(path: Path, metadata: parquet.FileMetaData) -> Iterator[int]:
    """The parts of the unpacked size. Those in the footer come first, so reading the rest is safe."""
    texts = []
    for group in range(metadata.num_row_groups):
        for index in range(metadata.num_columns):
            chunk, column = metadata.row_group(group).column(index), metadata.schema.column(index)
            fixed_length = column.length if column.physical_type == "FIXED_LEN_BYTE_ARRAY" else 0
            yield chunk.num_values * (_BYTES_PER_VALUE + fixed_length)
            if chunk.has_dictionary_page or "DELTA_BYTE_ARRAY" in chunk.encodings:
                if column.physical_type == "BYTE_ARRAY":
                    texts.append((group, chunk))
            else:
                yield chunk.total_uncompressed_size
    check_size(str(path), sum(chunk.total_uncompressed_size for _, chunk in texts), "unpacks to at least")

    names = [chunk.path_in_schema for _, chunk in texts]
    with (
        parquet.ParquetFile(path, arrow_extensions_enabled=False) as plain,
        parquet.ParquetFile(path, arrow_extensions_enabled=False, read_dictionary=names) as coded,
    ):
        for group, chunk in texts:
            file, rows = coded, metadata.row_group(group).num_rows
            if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
                # Shared prefixes must be written out. No value outgrows its chunk, so a few rows are safe.
                file, rows = plain, MAX_FILE_BYTES // max(chunk.total_uncompressed_size, 1)
            for batch in file.iter_batches(max(rows, 1), row_groups=[group], columns=[chunk.path_in_schema]):
                yield sum(map(_text_bytes, batch.columns))


def _text_bytes(array: pa.Array) -> int:
    if isinstance(array, pa.ExtensionArray):
        return _text_bytes(array.storage)
    if isinstance(array, pa.DictionaryArray):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths).as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_text_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _text_bytes(array.values)
    return int(array.nbytes)
