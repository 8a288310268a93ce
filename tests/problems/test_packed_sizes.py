"""Small files that would unpack to gigabytes are refused first."""

import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest
from problems.sources import answers, workbook
from pyarrow import parquet

pytestmark = pytest.mark.slow

LONG = "x" * 100_000
UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
from anchor_evals.core.errors import InputError
from anchor_evals.problems.load import load_problems
for path in sys.argv[1:]:
    try:
        print("loaded", load_problems(path).name)
    except InputError as error:
        print(error)
"""


def edited_workbook(folder, name, rows="", after_rows="", answer="1"):
    """Written as XML, since openpyxl would itself unpack what it is asked to save."""
    source = workbook(folder, [["question", "answer"], ["One?", answer]])
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            end = f"{rows}</sheetData>{after_rows}".encode()
            new.writestr(part, old.read(part).replace(b"</sheetData>", end))
    return folder / name


def repeated(text, count):
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), count), [text])


def saved_parquet(folder, name, question, **options):
    table = pa.table({"question": question, "answer": repeated("1", len(question))})
    parquet.write_table(table, folder / name, compression="zstd", store_schema=False, **options)
    return folder / name


def small_files(folder):
    """Each file, with what its refusal says."""
    merged = '<mergeCells><mergeCell ref="{}"/></mergeCells>'.format
    linked = '<hyperlinks><hyperlink ref="C3:Z1048576" location="A1"/></hyperlinks>'
    prefixes = pa.chunked_array([pa.array([LONG] * 100)] * 30)
    delta = {"use_dictionary": ["answer"], "column_encoding": {"question": "DELTA_BYTE_ARRAY"}}
    one_list = pa.ListArray.from_arrays([0, 100_000], repeated(LONG, 100_000))
    return {
        edited_workbook(folder, "merged.xlsx", after_rows=merged("C3:Z1048576")): "range C3:Z1048576",
        edited_workbook(folder, "slow.xlsx", after_rows=merged("C3:Z70000")): "range C3:Z70000",
        edited_workbook(folder, "linked.xlsx", after_rows=linked): "range C3:Z1048576",
        edited_workbook(folder, "cells.xlsx", f"<row>{'<c/>' * 1000}</row>" * 40_000): "2,000,000 cells",
        edited_workbook(folder, "down.xlsx", "", merged("B2:B10000"), LONG[:30_000]): "limit of 256 MB",
        saved_parquet(folder, "dictionary.parquet", repeated(LONG, 100_000)): "limit of 256 MB",
        saved_parquet(folder, "list.parquet", one_list): "limit of 256 MB",
        saved_parquet(folder, "prefixes.parquet", prefixes, **delta): "limit of 256 MB",
        saved_parquet(folder, "rows.parquet", repeated("x", 2_000_000)): "2,000,000 rows",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory holds only on Linux")
def test_each_is_refused_under_a_cap_of_2_gb(tmp_path):
    files = small_files(tmp_path)
    assert all(path.stat().st_size < 500_000 for path in files)
    command = [sys.executable, "-c", UNDER_A_CAP, *map(str, files)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    for (path, message), line in zip(files.items(), done.stdout.splitlines(), strict=True):
        assert line.startswith(str(path))
        assert message in line


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"row_group_size": 2},
        {"use_dictionary": False},
        {"use_dictionary": False, "column_encoding": {"question": "DELTA_BYTE_ARRAY"}},
    ],
)
def test_ordinary_parquet_is_read_however_it_is_packed(tmp_path, options):
    columns = {
        "question": pa.array(["a", "b", "c"], pa.large_string()),
        "choices": [{"label": ["A", "B"], "text": ["u", "v"]}] * 3,
        "answer": pa.array(["A", "B", "A"]).dictionary_encode(),
        "notes": pa.array([[("k", "v")], None, []], pa.map_(pa.string(), pa.string())),
        "empty": pa.array([None] * 3, pa.string()),
    }
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet", **options)
    assert answers(tmp_path / "a.parquet") == ["u", "v", "u"]
