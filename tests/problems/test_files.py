import datetime
import json
import zipfile

import pyarrow as pa
import pytest
from problems.sources import answers, jsonl, read, saved, workbook
from pyarrow import parquet

from anchor_evals.core.errors import InputError
from anchor_evals.problems import table
from anchor_evals.problems.problem import Problem

ROWS = [
    {"id": "007", "question": 'Zoë has 3 cats, 2 dogs; how many "pets"?', "answer": "None"},
    {"id": "NA", "question": "一的一半？\nGive a fraction.", "answer": "1/2"},
]
EXPECTED = [Problem(**row) for row in ROWS]
CSV = 'id,question,answer\n007,"Zoë has 3 cats, 2 dogs; how many ""pets""?",None\n'
CSV += 'NA,"一的一半？\nGive a fraction.",1/2\n'
BODY = CSV.partition("\n")[2]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def delimited(mark):
    return CSV.replace(", ", "\1").replace(",", mark).replace("\1", ", ")


SPELLINGS = {
    "clean.csv": CSV,
    "bom.csv": "\ufeff" + CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": delimited(";"),
    "sep_line.csv": "sep=;\n" + delimited(";"),
    "tabs.csv": delimited("\t"),
    "tabs.TSV": delimited("\t"),
    "space_after_comma.csv": delimited(", "),
    "empty_rows.csv": "\n,,\n" + CSV.replace("None\n", "None\n\n , ,\n") + ",,\n",
    "title.csv": "Questions\nSet one, draft,\n\n" + CSV,
    "names.csv": " ID , Question ,CORRECT ANSWER\n" + BODY,
    "chinese.csv": "编号,题目,标准答案\n" + BODY,
    "trailing_commas.csv": CSV.replace("None\n", "None,\n").replace("1/2\n", "1/2,\n"),
    "header_again.csv": CSV.replace("None\n", "None\nid,question,answer\n"),
    "decomposed.csv": CSV.replace("ë", "e\u0308"),
    "clean.jsonl": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("}\n", "}\r\n\r\n"),
    "mixed_case.jsonl": JSONL.replace('"question"', '"Question"', 1),
    "lines.json": JSONL,
    "list.json": json.dumps(ROWS, indent=2),
    "list.jsonl": json.dumps(ROWS),
    "wrapped.json": json.dumps({"version": 2, "data": ROWS}),
    "inspect.jsonl": JSONL.replace('"question"', '"input"').replace('"answer"', '"target"'),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_ordinary_spellings_give_the_same_problems(tmp_path, name):
    assert read(saved(tmp_path, name, SPELLINGS[name])) == EXPECTED


REFUSALS = [
    ("a.csv", "question,answer\nOne?,1\nTwo?,\n", r"a.csv, row 3: the answer is empty"),
    ("a.csv", "question,answer\n\n,1\n", r"a.csv, row 3: the question is empty"),
    ("a.csv", "id,question,answer\nx,One?,1\nx,Two?,2\n", r"row 3: the id 'x' is also that of .*row 2"),
    ("a.csv", "question,answer\nOne?,1\nTwo, or three?,2\n", r"row 3: it has more cells"),
    ("a.csv", "question,answer\nThousand?,1,000\n", r"row 2: it has more cells"),
    ("a.csv", "question,answer,category\nOne?,1,\nTwo, or three?,2,\n", r"row 3: it has more cells"),
    ("a.csv", 'question,answer\nOne?,1\n"Two?,2\nThree?,3\n', r"row 3: a quote is not closed"),
    ("a.csv", "question,answer,answer\nOne?,1,2\n", r"two columns are called 'answer'"),
    ("a.csv", "question,modified question,answer\nOne?,Two?,2\n", r"could each be the question"),
    ("a.csv", "question,solution\nOne?,Count to 1\n", r"no answer column.*'solution'.*answer=COLUMN"),
    ("a.csv", "Frage,Antwort\nEins?,1\n", r"Row 1 holds 'Frage', 'Antwort'.*question=COLUMN"),
    ("a.csv", "7,Which one?,x,y,z,A\n8,And now?,x,y,z,B\n", r"no header"),
    ("a.csv", "passage,question,answer\nAnn is 3.,How old?,3\n", r"columns=question=passage\+question"),
    ("a.csv", "question,answer\n", r"holds no problems"),
    ("a.csv", "Half of 3?;1,5\nHalf of 5?;2,5\n", r"both ',' and ';'"),
    ("a.csv", "question,answer,new question,new answer\nx,1,y,2\n", r"could each be the question"),
    ("a.csv", "", r"holds no problems"),
    ("a.csv", "question,answer\n一？,1\n".encode("gb18030"), r"line 2: .*encoding=gb18030"),
    ("a.csv", "question,answer\nOne?,1\n".encode("utf-16-le"), r"NUL bytes.*utf-16"),
    ("a.jsonl", '{"question": "One?", "answer": 1}\n\n{"question": }', r"line 3, column 14: not valid JSON"),
    ("a.jsonl", '{"question": "One?", "answer": 1}\n[1]', r"line 2: a problem is an object"),
    ("a.jsonl", '{"question": "One?", "answer": NaN}', r"line 1: the answer is empty"),
    ("a.jsonl", '{"question": "One?", "answer": 1, "answer": 2}', r"'answer' is given twice"),
    ("a.jsonl", '{"question": "One?", "answer": ["1", "one"]}', r"'answer' holds a list"),
    ("a.jsonl", '{"question": "One\\ud83d", "answer": 1}', r"half a character"),
    ("a.json", "[" * 100_000, r"nested too deeply"),
    ("a.xlsx", "question,answer", r"could not be opened as a workbook"),
    ("a.parquet", "question,answer", r"could not be read as Parquet"),
    ("a.xls", "", r"Save it as one of"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSALS, ids=range(len(REFUSALS)))
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(saved(tmp_path, name, content))
    assert name in str(refusal.value)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_an_encoding_can_be_named(tmp_path, encoding):
    assert read(saved(tmp_path, "a.csv", CSV.encode(encoding)), encoding=encoding) == EXPECTED


def test_json_numbers_stay_as_typed(tmp_path):
    typed = ["20", "2.50", "1e3", "0", "12345678901234567890.5", "false"]
    lines = "".join(f'{{"question": "Value?\u2028Say.", "answer": {value}}}\n' for value in typed)
    assert answers(saved(tmp_path, "a.jsonl", lines)) == typed


@pytest.mark.parametrize("questions", [['"Hi," she said. Words?', "Two more?"], ['"Open it?', 'Add 2"']])
def test_a_tsv_without_quoting_keeps_its_quotes(tmp_path, questions):
    problems = read(saved(tmp_path, "a.tsv", "".join(f"{question}\t2,125\n" for question in questions)))
    assert [(problem.question, problem.answer) for problem in problems] == [(q, "2,125") for q in questions]


def test_a_workbook_keeps_what_was_typed(tmp_path):
    cells = [
        (20, "General", "20"),
        (20.0, "General", "20"),
        (0.1 + 0.2, "General", "0.3"),
        (1e-7, "General", "0.0000001"),
        (0.125, "0%", "12.5%"),
        (1, "0%", "100%"),
        (0.5, "# ?/?", "1/2"),
        (7, "000", "007"),
        (2.5, "0.00", "2.50"),
        (2.555, "0.00", "2.555"),
        ("007", "@", "007"),
        ("NA", "General", "NA"),
        (0, "General", "0"),
    ]

    def formats(sheet):
        for row, (_, number_format, _) in enumerate(cells, 4):
            sheet.cell(row, 3).number_format = number_format

    rows = [["My set"], [], [None, " Question", "ANSWER "], *([None, "Value?", cell[0]] for cell in cells)]
    assert answers(workbook(tmp_path, rows, formats)) == [typed for *_, typed in cells]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (datetime.date(2024, 1, 2), "stored as a date.*B2"),
        ("#DIV/0!", "spreadsheet error"),
        ("=1+1", "empty"),
    ],
)
def test_a_cell_that_the_spreadsheet_changed_is_refused_only_where_it_is_used(tmp_path, value, message):
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        read(workbook(tmp_path, [["question", "answer"], ["Half?", value]]))
    assert answers(workbook(tmp_path, [["question", "answer", "note"], ["Half?", "1/2", value]])) == ["1/2"]


def test_sheets_and_merged_cells(tmp_path, caplog):
    def edit(sheet):
        sheet.merge_cells("C2:C3")
        sheet.parent.create_sheet("Notes", 0).append(["Made in May"])
        for title, state in (("More", "visible"), ("Old", "hidden")):
            other = sheet.parent.create_sheet(title)
            other.sheet_state = state
            other.append(["question", "answer"])
            other.append([title, 3])

    problems = read(workbook(tmp_path, [["question", "answer", "family"], ["a", 1, "f"], ["b", 2]], edit))
    assert [(p.question, p.family) for p in problems] == [("a", "f"), ("b", "f"), ("More", None)]
    assert "'Notes' was left out" in caplog.text


def test_parquet_numbers(tmp_path):
    columns = {"question": ["a", "b"], "answer": pa.array([20, 0.1], pa.float32()), "family": [1, None]}
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert [(p.answer, p.family) for p in read(tmp_path / "a.parquet")] == [("20", "1"), ("0.1", None)]


def test_a_folder_mixes_formats_and_skips_litter(tmp_path):
    jsonl(tmp_path, ROWS[:1], "set/a.jsonl")
    saved(tmp_path, "set/b.json", json.dumps(ROWS[1:]))
    for litter in ("README.md", "~$a.xlsx", "._a.csv"):
        saved(tmp_path, f"set/{litter}", "?")
    assert read(tmp_path / "set") == read([tmp_path / "set/a.jsonl", tmp_path / "set/b.json"]) == EXPECTED
    with pytest.raises(InputError, match="Name one of its folders: 'set'"):
        read(tmp_path)
    jsonl(tmp_path, ROWS[:1], "set/c.jsonl")
    with pytest.raises(InputError, match=r"c.jsonl, line 1: the id '007' is also that of .*a.jsonl"):
        read(tmp_path / "set")
    assert len(read(tmp_path / "set", columns="id=")) == 3


def test_a_missing_file_names_the_other_sources(tmp_path):
    with pytest.raises(InputError, match=r"is not a file or folder.*twists, knots, mmlu"):
        read(tmp_path / "twist")


def test_a_short_row_is_pointed_out(tmp_path, caplog):
    assert answers(saved(tmp_path, "a.csv", "question,answer,category\na,1,art\nb,2\n")) == ["1", "2"]
    assert "from row 3, have too few cells" in caplog.text


def test_labels_that_differ_only_in_spelling_are_pointed_out(tmp_path, caplog):
    read(saved(tmp_path, "a.csv", "question,answer,family\na,1,Boats\nb,2,boats\n"))
    assert "'Boats', 'boats' counts as its own family" in caplog.text


@pytest.mark.parametrize("form", ["question,answer\n{},1\n", '{{"question": "{}", "answer": 1}}'])
def test_field_limit(tmp_path, form):
    name = "a.csv" if form.startswith("question") else "a.jsonl"
    assert answers(saved(tmp_path, name, form.format("x" * table.MAX_FIELD_CHARACTERS))) == ["1"]
    with pytest.raises(InputError, match="limit of 1,000,000 characters"):
        read(saved(tmp_path, name, form.format("x" * (table.MAX_FIELD_CHARACTERS + 1))))


def test_size_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="limit of 2,000,000 cells"):
        read(workbook(tmp_path, [["question", "answer"]], lambda sheet: sheet.cell(1_000_000, 9000, "x")))
    with (tmp_path / "a.csv").open("wb") as sparse:
        sparse.truncate(table.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read(tmp_path / "a.csv")
    monkeypatch.setattr(table, "MAX_FILE_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 20_000)
    with pytest.raises(InputError, match="unpacks to"):
        read(tmp_path / "a.xlsx")
