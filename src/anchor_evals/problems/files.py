"""The user's own files and folders."""

import gzip
import io
import logging
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from anchor_evals.core.errors import InputError
from anchor_evals.core.files import replacing
from anchor_evals.problems.columns import ColumnChoice
from anchor_evals.problems.formats.delimited import read_delimited
from anchor_evals.problems.formats.json_text import read_json
from anchor_evals.problems.problem import Problem
from anchor_evals.problems.table import MAX_FILE_BYTES, OnFault, SourceTable, check_size, listed, refuse

logger = logging.getLogger(__name__)

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet")
_GZIPPED = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")


def _kind(path: Path) -> str:
    """Its suffix, or that of the text inside where it is gzipped."""
    inner = Path(path.stem).suffix.lower()
    return inner if path.suffix.lower() == ".gz" and inner in _GZIPPED else path.suffix.lower()


def is_data_file(path: Path) -> bool:
    # Editors and Excel leave hidden and lock files beside the real one.
    return path.is_file() and _kind(path) in SUFFIXES and not path.name.startswith((".", "~$"))


def files_in(path: Path) -> list[Path]:
    """The file itself, or the data files directly inside a folder."""
    if not path.is_dir():
        return [path]
    entries = sorted(path.iterdir())
    files = [entry for entry in entries if is_data_file(entry)]
    folders = [entry.name for entry in entries if entry.is_dir() and not entry.name.startswith(".")]
    if not files:
        inside = f" Name one of its folders: {listed(folders)}." if folders else ""
        raise InputError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}.{inside}")
    if folders:
        logger.warning("%s: folders inside it were not read: %s", path, listed(folders))
    return files


def read_files(
    paths: Sequence[Path], columns: ColumnChoice, encoding: str, on_fault: OnFault = refuse
) -> Iterator[SourceTable]:
    for path in paths:
        suffix = _kind(path)
        if suffix not in SUFFIXES:
            raise InputError(
                f"{path} is not of a kind that we read. Save it as one of {', '.join(SUFFIXES)}."
            )
        check_size(str(path), path.stat().st_size)
        # openpyxl and pyarrow are slow to import.
        if suffix == ".xlsx":
            from anchor_evals.problems.formats.workbook import read_workbook

            yield from read_workbook(path, columns)
        elif suffix == ".parquet":
            from anchor_evals.problems.formats.arrow import read_parquet

            yield read_parquet(path)
        elif suffix in (".csv", ".tsv"):
            yield read_delimited(_decode(path, encoding), path, columns, on_fault)
        else:
            yield read_json(_decode(path, encoding), path, on_fault)


def _unpacked(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Fetch or pack it again.") from None
    check_size(str(path), len(content), "unpacks to at least")
    return content


def _decode(path: Path, encoding: str) -> str:
    mend = "Save it as UTF-8, or name its encoding, such as encoding=gb18030, cp1252 or utf-16."
    try:
        text = io.TextIOWrapper(io.BytesIO(_unpacked(path)), encoding=encoding).read()
    except LookupError:
        raise InputError(f"encoding={encoding} is not known. Try utf-8, gb18030, cp1252 or utf-16.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not {encoding}. {mend}") from None
    except UnicodeError as error:
        raise InputError(f"{path}: {error}. {mend}") from None
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes, so it is not {encoding} text. {mend}")
    return text.removeprefix("\ufeff")


def write_problems(problems: Sequence[Problem], path: Path) -> None:
    """JSONL in our fields, which reads back as the same problems."""
    lines = (problem.model_dump_json(exclude_defaults=True) + "\n" for problem in problems)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(lines)
